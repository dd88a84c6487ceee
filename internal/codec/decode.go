package codec

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/set"
	"github.com/redkit/redkit/internal/str"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/quicklist"
	"github.com/redkit/redkit/zset"
)

const (
	// maxTrustedCount is the most elements that room is made for before they have arrived.
	maxTrustedCount = 1 << 16

	longAgo = 1 // the earliest deadline, as 0 means none
)

// Decoder turns a file's keys into records. It is for one goroutine at a time.
type Decoder struct {
	Limits *keyspace.Limits
	scratch
}

// Decode reads the rest of a [persist.KindKey] record into r. The key and the
// text are valid as long as from is. The error for a damaged value wraps [persist.ErrCorrupt].
func (d *Decoder) Decode(r *keyspace.Record, from *persist.Record) (err error) {
	DecodeKey(r, from)
	switch from.Type {
	case persist.String:
		r.Text = view.String(from.Value)
	case persist.List:
		r.Value, err = d.list(from)
	case persist.Hash:
		r.Value, err = d.hash(from)
	case persist.Set:
		r.Value, err = d.set(from)
	case persist.SortedSet:
		r.Value, err = d.zset(from)
	case persist.Stream:
		r.Value, err = d.stream(from)
	default:
		err = &persist.UnsupportedError{Type: from.Type.String(), HasKey: true, Key: string(from.Key), DB: from.DB}
	}
	return err
}

// DecodeKey is [Decoder.Decode] for all but the value, which it leaves empty.
func DecodeKey(r *keyspace.Record, from *persist.Record) {
	meta := &from.Meta
	r.Key, r.Text, r.Value, r.Deadline = view.String(from.Key), "", nil, expire.None
	if meta.HasExpiry {
		r.Deadline = max(meta.ExpireAt, longAgo)
	}
	r.Usage = keyspace.Usage{Idle: Seconds(meta.Idle), HasIdle: meta.HasIdle, Frequency: meta.Frequency, HasFrequency: meta.HasFrequency}
}

// Seconds returns an idle time, or the longest that there is.
func Seconds(n uint64) time.Duration {
	return time.Duration(min(n, uint64(math.MaxInt64/time.Second))) * time.Second
}

// Restore returns the value in a DUMP payload, as a record with no key. Its text may be a part of payload.
func Restore(payload string, limits *keyspace.Limits) (r keyspace.Record, err error) {
	s := restorers.Get().(*restorer) //nolint:forcetypeassert // it holds nothing else
	if len(payload) <= draftSize {
		defer restorers.Put(s)
	}
	from, err := s.Parse(view.Bytes(payload))
	if err == nil {
		s.Limits = limits
		err = s.Decode(&r, from)
	}
	return r, err
}

// restorer is the memory for reading a payload, which takes longer to allocate than a small value does to read.
type restorer struct {
	persist.DumpParser
	Decoder
}

var restorers = sync.Pool{New: func() any { return new(restorer) }}

func corrupt(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", persist.ErrCorrupt, cause)
}

func repeated(member string) error { return corrupt(fmt.Errorf("%.64q is repeated", member)) }

// eachZiplist passes on the bytes of a value's nodes. An error from adopt means that they are damaged.
func eachZiplist(from *persist.Record, adopt func(encoded []byte) error) error {
	for node, err := range from.Ziplists() {
		if err == nil {
			err = corrupt(adopt(node.Bytes()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// eachElement passes on a value's elements, with a view of each one's member. They are valid until add returns.
func eachElement(from *persist.Record, add func(member string, e persist.Element) error) error {
	for e, err := range from.Elements() {
		if err != nil {
			return err
		}
		if max(len(e.Member), len(e.Value)) > str.MaxLen {
			return keyspace.ErrTooLong
		}
		if err = add(view.String(e.Member), e); err != nil {
			return err
		}
	}
	return nil
}

func trustedCount(from *persist.Record) int { return int(min(from.Count, maxTrustedCount)) }

func (d *Decoder) list(from *persist.Record) (*quicklist.List, error) {
	l := new(quicklist.New(d.Limits.List))
	if from.Encoding == persist.Ziplist {
		return l, eachZiplist(from, l.AppendZiplist)
	}
	return l, eachElement(from, func(element string, _ persist.Element) error {
		l.Push(quicklist.Back, element)
		return nil
	})
}

func (d *Decoder) hash(from *persist.Record) (*hash.Hash, error) {
	h, limits := new(hash.Hash), d.Limits.Hash
	if from.Encoding == persist.Ziplist {
		return h, eachZiplist(from, func(encoded []byte) (err error) {
			*h, err = hash.FromZiplist(encoded, limits)
			return err
		})
	}
	fill := func(entries []string) error { return h.Fill(entries, limits) }
	h.Reserve(trustedCount(from), limits)
	d.reset(trustedCount(from) <= limits.Entries)
	err := eachElement(from, func(field string, e persist.Element) error {
		if e.ExpireAt != 0 {
			d.pairs = append(d.pairs, zset.Pair{Member: d.texts.Keep(field), Score: float64(e.ExpireAt)})
		}
		value := view.String(e.Value)
		if d.gather(field, value) {
			return nil
		}
		err := d.pack(fill)
		if err == nil && !h.Set(field, value, limits) {
			err = repeated(field)
		}
		return err
	})
	if err == nil {
		err = d.pack(fill)
	}
	if err != nil {
		return nil, err
	}
	return h, corrupt(h.AdoptDeadlines(d.pairs))
}

func (d *Decoder) set(from *persist.Record) (*set.Set, error) {
	limits := d.Limits.Set
	if ints, ok := from.Intset(); ok {
		s, err := set.FromIntset(ints.Bytes(), limits)
		return &s, corrupt(err)
	}
	s, first := new(set.Set), true
	fill := func(members []string) error { return s.Fill(members, limits) }
	err := eachElement(from, func(member string, _ persist.Element) error {
		if first {
			// A packed set keeps its order, even if it holds only integers.
			_, isInt := number.ParseInt(member)
			d.reset(from.Encoding != persist.Plain || !isInt && trustedCount(from) <= limits.Entries)
			if first = false; d.room == 0 {
				s.Reserve(trustedCount(from), member, limits)
			}
		}
		if d.gather(member) {
			return nil
		}
		err := d.pack(fill)
		if err == nil && !s.Add(member, limits) {
			err = repeated(member)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return s, d.pack(fill)
}

func (d *Decoder) zset(from *persist.Record) (*zset.Set, error) {
	z, limits := new(zset.Set), d.Limits.ZSet
	if from.Encoding == persist.Ziplist {
		return z, eachZiplist(from, func(encoded []byte) (err error) {
			*z, err = zset.FromZiplist(encoded, limits)
			return err
		})
	}
	d.reset(false)
	d.pairs = slices.Grow(d.pairs, trustedCount(from))
	err := eachElement(from, func(member string, e persist.Element) error {
		d.pairs = append(d.pairs, zset.Pair{Member: d.texts.Keep(member), Score: e.Score})
		return nil
	})
	if err != nil {
		return nil, err
	}
	if from.Encoding != persist.Plain && !slices.IsSortedFunc(d.pairs, zset.Compare) {
		return nil, corrupt(errors.New("the members are out of order"))
	}
	*z, err = zset.Build(d.pairs, limits)
	return z, corrupt(err)
}
