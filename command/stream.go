package command

import (
	"cmp"
	"errors"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/stream"
)

// The causes that stream commands can have, besides those of package stream.
var (
	ErrNoGroup     = errors.New("the stream has no such consumer group")
	ErrGroupExists = errors.New("the stream has a consumer group of that name")
)

// XAddOptions are the flags of XAddWith.
type XAddOptions struct {
	// ID is the entry's ID. If it is zero, and AutoSeq is not set, the clock gives one.
	ID stream.ID
	// AutoSeq takes only ID.Ms, and the next sequence number of that millisecond.
	AutoSeq bool
	// NoMkStream adds nothing to a missing key.
	NoMkStream bool
	// Trim applies after the entry is added, as in XTrim.
	Trim stream.Trim
}

func (o *XAddOptions) id(s *stream.Stream, now int64) (stream.ID, error) {
	switch last := s.LastID(); {
	case !o.AutoSeq && o.ID.IsZero():
		return s.NextID(now)
	case !o.AutoSeq:
		return o.ID, nil
	case o.ID.Ms == last.Ms:
		return stream.ID{Ms: last.Ms, Seq: last.Seq + 1}, nil // one that wraps around is refused as too small
	}
	return stream.ID{Ms: o.ID.Ms}, nil
}

// XAdd appends an entry to a stream, and returns its ID. Fields are names and values
// in turn. A missing key becomes a stream, which stays when it is empty. O(fields).
func (c *Commands) XAdd(key string, fields ...string) (stream.ID, error) {
	id, _, err := c.XAddWith(key, XAddOptions{}, fields...)
	return id, err
}

// XAddWith is [Commands.XAdd] with flags. It adds nothing only with NoMkStream.
// An ID that is not past the stream's last is stream.ErrIDTooSmall.
func (c *Commands) XAddWith(key string, options XAddOptions, fields ...string) (id stream.ID, added bool, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "XADD", key); err != nil {
		return stream.ID{}, false, err
	}
	defer op.Close(&err)
	limits := op.Limits().Stream
	trim, err := streamTrim(options.Trim, limits)
	if err == nil {
		_, err = totalLen(fields...)
	}
	if err != nil {
		return stream.ID{}, false, err
	}
	found, err := keyspace.Get[*stream.Stream](&op, key)
	if err != nil || found == nil && options.NoMkStream {
		return stream.ID{}, false, err
	}
	before, growth := cmp.Or(found, &stream.Stream{}), 0
	if id, err = options.id(before, op.Now()); err == nil && (found == nil || op.Capped()) {
		growth, err = before.CheckAdd(id, fields, limits)
	}
	if err == nil {
		err = op.Reserve(key, growth)
	}
	if err != nil {
		return stream.ID{}, false, err
	}

	s := streamEdit(&op, key, found)
	defer s.Record(nil)
	if err = s.Add(id, fields, limits); err != nil {
		return stream.ID{}, false, err // the stream is not new, and has not changed
	}
	trimmed := s.Trim(trim)
	if op.Logging() {
		op.Log("XADD", key)
		if trimmed > 0 {
			streamLogLength(&op, s)
		}
		streamLogID(&op, id)
		op.LogMore(fields...)
	}
	op.Changed(key, "xadd")
	if trimmed > 0 {
		op.ChangedToo(key, "xtrim")
	}
	return id, true, nil
}

// streamEdit is editOrCreate that has the stream record its changes for a rollback. The caller ends that with Record(nil).
func streamEdit(op *keyspace.Op, key string, found *stream.Stream) *stream.Stream {
	s := editOrCreate(op, key, found)
	if op.Undoing(key) {
		undo := new(stream.Undo)
		s.Record(undo)
		op.Undo(key, func() { s.Revert(undo) })
	}
	return s
}

// streamWrite runs a command that may change one stream. Write gets nil for a missing key.
func (c *Commands) streamWrite(op *keyspace.Op, name, key string, write func(found *stream.Stream) error) (err error) {
	if err = c.handle().Write(op, name, key); err != nil {
		return err
	}
	defer op.Close(&err)
	found, err := keyspace.Get[*stream.Stream](op, key)
	if err != nil {
		return err
	}
	return write(found)
}

func streamLogID(op *keyspace.Op, id stream.ID) {
	if op.Logging() {
		var text [stream.MaxIDLen]byte
		op.LogMore(view.String(id.AppendTo(text[:0])))
	}
}

// streamLogLength logs any trim by the length that it has left, which does not depend on where nodes end.
func streamLogLength(op *keyspace.Op, s *stream.Stream) {
	op.LogMore("MAXLEN")
	op.LogInt(int64(s.Len()))
}

// streamTrim gives an approximate trim Redis's default limit.
func streamTrim(t stream.Trim, limits stream.Limits) (stream.Trim, error) {
	if !t.Approx && t.Limit != 0 {
		return t, ErrOptions
	}
	if t.Approx && t.Limit == 0 {
		const nodes, mostEntries = 100, 10_000
		t.Limit = nodes * min(cmp.Or(limits.NodeEntries, stream.DefaultLimits().NodeEntries), mostEntries)
	}
	return t, nil
}

// XTrim removes a stream's oldest entries, and returns how many. A missing key has none.
//
// Only an approximate trim may have a Limit. Zero then means the entries of 100 nodes,
// and a negative one no limit. O(1) for each node and for each other entry that goes.
func (c *Commands) XTrim(key string, trim stream.Trim) (removed int, err error) {
	var op keyspace.Op
	err = c.streamWrite(&op, "XTRIM", key, func(found *stream.Stream) error {
		trim, err := streamTrim(trim, op.Limits().Stream)
		if err != nil || found == nil {
			return err
		}
		s := streamEdit(&op, key, found)
		defer s.Record(nil)
		if removed = s.Trim(trim); removed > 0 {
			op.Log("XTRIM", key)
			streamLogLength(&op, s)
			op.Changed(key, "xtrim")
		}
		return nil
	})
	return removed, err
}

// XDel removes entries, and returns how many were there. Pending lists go on naming them. O(node) each.
func (c *Commands) XDel(key string, ids ...stream.ID) (removed int, err error) {
	var op keyspace.Op
	err = c.streamWrite(&op, "XDEL", key, func(found *stream.Stream) error {
		if found == nil {
			return nil
		}
		s := streamEdit(&op, key, found)
		defer s.Record(nil)
		if removed = streamEach(&op, ids, s.Delete, "XDEL", key); removed > 0 {
			op.Changed(key, "xdel")
		}
		return nil
	})
	return removed, err
}

// streamEach applies a change to each ID. It counts those that it does change, and logs them as one command.
func streamEach(op *keyspace.Op, ids []stream.ID, change func(stream.ID) bool, command ...string) (n int) {
	for _, id := range ids {
		if change(id) {
			if n++; n == 1 {
				op.Log(command...)
			}
			streamLogID(op, id)
		}
	}
	return n
}

// XSetIDOptions are the other counters that XSetIDWith sets.
type XSetIDOptions struct {
	EntriesAdded *int64    // unless it is nil
	MaxDeletedID stream.ID // unless it is zero
}

// XSetID sets the ID that a stream's next entry must come after. It cannot be before the newest entry
// (stream.ErrBelowTop) or a deleted one (stream.ErrBelowDeleted). A missing key is [ErrNoSuchKey]. O(node).
func (c *Commands) XSetID(key string, last stream.ID) error {
	return c.XSetIDWith(key, last, XSetIDOptions{})
}

// XSetIDWith is [Commands.XSetID] for all of a stream's counters.
func (c *Commands) XSetIDWith(key string, last stream.ID, options XSetIDOptions) error {
	var op keyspace.Op
	return c.streamWrite(&op, "XSETID", key, func(found *stream.Stream) error {
		if found == nil {
			return ErrNoSuchKey
		}
		next := found.Counters()
		if last.Less(next.MaxDeletedID) {
			return stream.ErrBelowDeleted
		}
		next.LastID, next.MaxDeletedID = last, cmp.Or(options.MaxDeletedID, next.MaxDeletedID)
		if options.EntriesAdded != nil {
			next.EntriesAdded = *options.EntriesAdded
		}
		s := streamEdit(&op, key, found)
		defer s.Record(nil)
		if err := s.SetCounters(next); err != nil {
			return err
		}
		op.Log("XSETID", key)
		streamLogID(&op, last)
		op.LogMore("ENTRIESADDED")
		op.LogInt(next.EntriesAdded)
		op.LogMore("MAXDELETEDID")
		streamLogID(&op, next.MaxDeletedID)
		op.Changed(key, "xsetid")
		return nil
	})
}
