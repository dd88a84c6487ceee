package codec

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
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

	minTextBlock = 256
	maxTextBlock = 1 << 20

	longAgo = 1 // the earliest deadline, as 0 means none
)

// Decoder turns a file's keys into records. It is for one goroutine at a time.
type Decoder struct {
	Limits *keyspace.Limits

	// A sorted set is built at once, from members that wait here.
	pairs []zset.Pair
	texts []byte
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
	from, err := persist.ParseDump(view.Bytes(payload))
	if err == nil {
		d := Decoder{Limits: limits}
		err = d.Decode(&r, from)
	}
	return r, err
}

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
	h.Reserve(trustedCount(from), limits)
	return h, eachElement(from, func(field string, e persist.Element) error {
		if !h.Set(field, view.String(e.Value), limits) {
			return repeated(field)
		}
		if e.ExpireAt != 0 {
			h.SetDeadline(field, e.ExpireAt)
		}
		return nil
	})
}

func (d *Decoder) set(from *persist.Record) (*set.Set, error) {
	limits := d.Limits.Set
	if ints, ok := from.Intset(); ok {
		s, err := set.FromIntset(ints.Bytes(), limits)
		return &s, corrupt(err)
	}
	s := new(set.Set)
	return s, eachElement(from, func(member string, _ persist.Element) error {
		switch {
		case s.Len() > 0:
		case from.Encoding == persist.Plain:
			s.Reserve(trustedCount(from), member, limits)
		default:
			s.Reserve(1, "text", limits) // a packed set keeps its order, even if it holds only integers
		}
		if !s.Add(member, limits) {
			return repeated(member)
		}
		return nil
	})
}

func (d *Decoder) zset(from *persist.Record) (*zset.Set, error) {
	z, limits := new(zset.Set), d.Limits.ZSet
	if from.Encoding == persist.Ziplist {
		return z, eachZiplist(from, func(encoded []byte) (err error) {
			*z, err = zset.FromZiplist(encoded, limits)
			return err
		})
	}
	clear(d.pairs)
	d.pairs, d.texts = slices.Grow(d.pairs[:0], trustedCount(from)), d.texts[:0]
	err := eachElement(from, func(member string, e persist.Element) error {
		d.pairs = append(d.pairs, zset.Pair{Member: d.keep(member), Score: e.Score})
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

// keep returns a copy of text that is valid until the next sorted set.
func (d *Decoder) keep(text string) string {
	if len(text) > cap(d.texts)-len(d.texts) {
		d.texts = make([]byte, 0, max(len(text), minTextBlock, 2*min(cap(d.texts), maxTextBlock/2)))
	}
	d.texts = append(d.texts, text...)
	return view.String(d.texts[len(d.texts)-len(text):])
}
