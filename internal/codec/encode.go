package codec

import (
	"strings"
	"sync"
	"time"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/set"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/lzf"
	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/quicklist"
	"github.com/redkit/redkit/stream"
	"github.com/redkit/redkit/ziplist"
	"github.com/redkit/redkit/zset"
)

// Encode writes a key with its deadline, usage and value. The encoder keeps any error.
func Encode(e *persist.Encoder, r *keyspace.Record) {
	e.Key(r.Key, persist.Meta{
		ExpireAt: r.Deadline, HasExpiry: r.Deadline != expire.None,
		Idle: uint64(r.Usage.Idle / time.Second), HasIdle: r.Usage.HasIdle,
		Frequency: r.Usage.Frequency, HasFrequency: r.Usage.HasFrequency,
	})
	encodeValue(e, r)
}

// Dump returns a record's value as the DUMP command does.
func Dump(r *keyspace.Record) (payload string, err error) { return DumpFor(persist.AnyTarget, r) }

// DumpFor is [Dump] in the format of a chosen server.
func DumpFor(target persist.Target, r *keyspace.Record) (payload string, err error) {
	d := drafts.Get().(*draft) //nolint:forcetypeassert // it holds nothing else
	b, err := d.Append(d.bytes[:0], persist.WriterOptions{Target: target}, func(e *persist.Encoder) { encodeValue(e, r) })
	defer drafts.Put(d)
	if cap(b) > draftSize {
		d.DumpWriter = persist.DumpWriter{} // which has grown too
		return view.String(b), err
	}
	return string(b), err
}

// A payload that fits a draft is copied out once, and so skips the steps by which a buffer grows.
const draftSize = 32 << 10

type draft struct {
	persist.DumpWriter
	bytes [draftSize]byte
}

var drafts = sync.Pool{New: func() any { return new(draft) }}

// DumpPortable is [Dump] in the version that every server reads. That leaves
// out the deadlines of a hash's fields, so it returns the fields that have one.
func DumpPortable(r *keyspace.Record) (payload string, timed []hash.Field, err error) {
	h, ok := r.Value.(*hash.Hash)
	if !ok || !h.Timed() {
		payload, err = Dump(r)
		return payload, nil, err
	}
	for f := range h.Fields() {
		if f.Deadline != expire.None {
			timed = append(timed, hash.Field{Name: strings.Clone(f.Name), Deadline: f.Deadline})
		}
	}
	b, err := persist.AppendDump(nil, persist.WriterOptions{}, func(e *persist.Encoder) { encodeFields(e, h) })
	return view.String(b), timed, err
}

func encodeValue(e *persist.Encoder, r *keyspace.Record) {
	switch v := r.Value.(type) {
	case *quicklist.List:
		encodeList(e, v)
	case *hash.Hash:
		encodeHash(e, v)
	case *set.Set:
		encodeSet(e, v)
	case *zset.Set:
		encodeZSet(e, v)
	case *stream.Stream:
		encodeStream(e, v)
	default:
		e.String(r.String())
	}
}

func encodeList(e *persist.Encoder, l *quicklist.List) {
	e.BeginNodes(l.NodeCount())
	for node := range l.Nodes() {
		switch {
		case e.Err() != nil:
			return
		case node.Plain:
			e.Node(wrapPlain(node))
		case node.Compressed:
			e.CompressedNode(node.Data, node.Size)
		default:
			e.Node(node.Data)
		}
	}
}

// wrapPlain puts a lone element in a ziplist, the only kind of node that the format has.
func wrapPlain(node quicklist.Node) []byte {
	element := node.Data
	if node.Compressed {
		element = make([]byte, node.Size)
		if err := lzf.Decompress(element, node.Data); err != nil {
			panic(err) // the list has compressed it itself
		}
	}
	var wrapper ziplist.List
	wrapper.PushBack(view.String(element))
	return wrapper.Bytes()
}

func encodeHash(e *persist.Encoder, h *hash.Hash) {
	if soonest := h.Soonest(); soonest != expire.None {
		e.BeginExpiring(h.Len(), soonest)
		for f := range h.Fields() {
			if e.ExpiringField(f.Name, f.Value, f.Deadline); e.Err() != nil {
				return
			}
		}
		return
	}
	encodeFields(e, h)
}

// encodeFields writes a hash without its deadlines.
func encodeFields(e *persist.Encoder, h *hash.Hash) {
	if packed := h.Ziplist(); packed != nil {
		e.Ziplist(persist.Hash, packed.Bytes())
		return
	}
	e.Begin(persist.Hash, h.Len())
	for field, value := range h.All() {
		if e.Field(field, value); e.Err() != nil {
			return
		}
	}
}

func encodeSet(e *persist.Encoder, s *set.Set) {
	if ints := s.Intset(); ints != nil {
		e.Intset(ints.Bytes())
		return
	}
	e.Begin(persist.Set, s.Len())
	for member := range s.All() {
		if e.Member(member); e.Err() != nil {
			return
		}
	}
}

func encodeZSet(e *persist.Encoder, z *zset.Set) {
	if packed, ok := z.Ziplist(); ok {
		e.Ziplist(persist.SortedSet, packed)
		return
	}
	e.Begin(persist.SortedSet, z.Len())
	for member, score := range z.Descend(0, z.Len()) {
		if e.Scored(member, score); e.Err() != nil {
			return
		}
	}
}
