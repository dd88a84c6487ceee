package command

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/stream"
)

// XLen returns the number of entries in a stream, or 0 for a missing key. O(1).
func (c *Reads) XLen(key string) (n int, err error) {
	err = readCollection(c, "XLEN", key, func(s *stream.Stream) { n = s.Len() })
	return n, err
}

// XRange returns the entries from low to high, both included, oldest first. All of them lie from the
// zero ID to stream.MaxID. The result is nil only for a missing key. O(log n + entries returned).
//
// No entry is copied: each keeps the few KiB of its node alive, as its strings do.
func (c *Reads) XRange(key string, low, high stream.ID) ([]stream.Entry, error) {
	return c.XRangeN(key, low, high, math.MaxInt)
}

// XRangeN is [Reads.XRange] for the first count entries at most.
func (c *Reads) XRangeN(key string, low, high stream.ID, count int) (entries []stream.Entry, err error) {
	err = readCollection(c, "XRANGE", key, func(s *stream.Stream) { entries = streamTake(s, low, high, count, false) })
	return entries, err
}

// XRevRange is [Reads.XRange], newest first.
func (c *Reads) XRevRange(key string, high, low stream.ID) ([]stream.Entry, error) {
	return c.XRevRangeN(key, high, low, math.MaxInt)
}

// XRevRangeN is [Reads.XRevRange] for the first count entries at most.
func (c *Reads) XRevRangeN(key string, high, low stream.ID, count int) (entries []stream.Entry, err error) {
	err = readCollection(c, "XREVRANGE", key, func(s *stream.Stream) { entries = streamTake(s, low, high, count, true) })
	return entries, err
}

// streamTake returns up to n entries, and never nil. A count that is a page's size is trusted to be filled.
func streamTake(s *stream.Stream, lo, hi stream.ID, n int, backward bool) []stream.Entry {
	const page = 1000
	entries := []stream.Entry{}
	take := func(e stream.Entry) bool {
		if len(entries) == 1 && n <= page {
			entries = slices.Grow(entries, min(n, s.Len())-1)
		}
		entries = append(entries, e)
		return len(entries) < n
	}
	switch {
	case n <= 0:
	case backward:
		s.Backward(lo, hi)(take)
	default:
		s.Range(lo, hi)(take)
	}
	return entries
}

// streamAfter is streamTake for the entries after an ID.
func streamAfter(s *stream.Stream, id stream.ID, n int) []stream.Entry {
	if !id.Less(s.LastID()) {
		return nil
	}
	next, _ := id.Next()
	return streamTake(s, next, stream.MaxID(), n, false)
}

// streamCount turns a count that is optional into a bound.
func streamCount(count int) int {
	if count <= 0 {
		return math.MaxInt
	}
	return count
}

// XCursor says where to read a stream. Make one with [XAfter], [XNew] or [XLast].
type XCursor struct {
	key   string
	after stream.ID
	from  streamOrigin
}

type streamOrigin uint8

const (
	streamAfterID streamOrigin = iota
	streamNew
	streamLast
)

// XAfter reads the entries after an ID. In a group, it reads again those that the consumer has not acknowledged.
func XAfter(key string, id stream.ID) XCursor { return XCursor{key, id, streamAfterID} }

// XNew reads the entries that are yet to be added, which is Redis's "$".
// In a group, it reads those that no consumer has been given, which is ">".
func XNew(key string) XCursor { return XCursor{key: key, from: streamNew} }

// XLast reads the newest entry, which is Redis's "+". A group cannot.
func XLast(key string) XCursor { return XCursor{key: key, from: streamLast} }

// XBatch is the Entries that were read from the stream at a Key.
type XBatch struct {
	Key     string
	Entries []stream.Entry
}

// Next returns the cursor that reads on after the batch.
func (b XBatch) Next() XCursor {
	if len(b.Entries) == 0 {
		return XNew(b.Key)
	}
	return XAfter(b.Key, b.Entries[len(b.Entries)-1].ID)
}

// XRead returns up to count entries from each of some streams, or all if count
// is not positive. A stream with none, or a missing key, has no batch. O(streams × log n + entries returned).
func (c *Reads) XRead(count int, cursors ...XCursor) ([]XBatch, error) {
	return c.streamRead(count, cursors, nil)
}

// streamRead also sets pinned, if that is not nil, to the cursors with their IDs as they are now.
func (c *Reads) streamRead(count int, cursors, pinned []XCursor) (batches []XBatch, err error) {
	var op keyspace.Op
	if len(cursors) == 1 {
		err = c.handle().Read(&op, "XREAD", cursors[0].key)
	} else {
		err = c.handle().ReadWide(&op, "XREAD")
	}
	if err != nil {
		return nil, err
	}
	defer op.Close(&err)
	if err = keyspace.ConfineEach(&op, cursors, keyOfCursor); err != nil {
		return nil, err
	}
	return streamReadAll(&op, count, cursors, pinned)
}

func keyOfCursor(at XCursor) string { return at.key }

func streamReadAll(op *keyspace.Op, count int, cursors, pinned []XCursor) (batches []XBatch, err error) {
	for i, at := range cursors {
		s, err := keyspace.Get[*stream.Stream](op, at.key)
		if err != nil {
			return nil, err
		}
		if s != nil {
			at.pin(s)
			if entries := streamAfter(s, at.after, streamCount(count)); len(entries) > 0 {
				batches = append(batches, XBatch{at.key, entries})
			}
		}
		if pinned != nil {
			pinned[i] = XAfter(at.key, at.after)
		}
	}
	return batches, nil
}

// pin sets the ID that the cursor stands for now.
func (at *XCursor) pin(s *stream.Stream) {
	switch at.from {
	case streamNew:
		at.after = s.LastID()
	case streamLast:
		if last, ok := s.Last(); ok {
			at.after, _ = last.ID.Prev()
		}
	case streamAfterID:
	}
}

// XReadBlock is [Reads.XRead] that waits until there is an entry, the context ends or the
// store closes. It does not wait for a full count. Every waiter gets each entry.
func (c *Blocking) XReadBlock(ctx context.Context, count int, cursors ...XCursor) ([]XBatch, error) {
	pinned := make([]XCursor, len(cursors))
	if batches, err := c.streamRead(count, cursors, pinned); batches != nil || err != nil {
		return batches, err
	}
	return c.streamWait(ctx, keyspace.Wait{Name: "XREAD", ReadOnly: true}, pinned, func(op *keyspace.Op) ([]XBatch, error) {
		return streamReadAll(op, count, pinned, nil)
	})
}

// XFollow yields the entries of a stream from a cursor on, and waits for more. It ends after an
// error, which is the context's once that is done. The loop body may use the store.
func (c *Blocking) XFollow(ctx context.Context, from XCursor) iter.Seq2[stream.Entry, error] {
	const batchSize = 100
	return func(yield func(stream.Entry, error) bool) {
		for at := from; ; {
			batches, err := c.XReadBlock(ctx, batchSize, at)
			if err == nil && ctx.Err() != nil { // a reader that never catches up never waits
				err = &Error{Command: "XREAD", Key: at.key, Err: ctx.Err()}
			}
			if err != nil {
				yield(stream.Entry{}, err)
			}
			if err != nil || batches == nil {
				return
			}
			for _, e := range batches[0].Entries {
				if !yield(e, nil) {
					return
				}
			}
			at = batches[0].Next()
		}
	}
}

// streamWait returns the first batches that read finds.
func (c *Blocking) streamWait(ctx context.Context, wait keyspace.Wait, cursors []XCursor, read func(*keyspace.Op) ([]XBatch, error)) ([]XBatch, error) {
	wait.Kind, wait.Together = keyspace.TypeStream, true
	for _, at := range cursors {
		wait.Keys = append(wait.Keys, at.key)
	}
	var batches []XBatch
	served, err := c.handle().Await(ctx, wait, func(op *keyspace.Op, _ string) (served bool, err error) {
		batches, err = read(op)
		return batches != nil, err
	})
	if !served {
		return nil, err
	}
	return batches, nil
}
