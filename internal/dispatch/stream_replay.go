package dispatch

import (
	"slices"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/stream"
)

// This file has the stream commands that only a log may hold. A replay is never
// rolled back or short of memory, so they change the stream directly.

// loggedStream runs edit on the stream at the command's key, unless that is missing.
func loggedStream(c *Call, edit func(*keyspace.Op, *stream.Stream) error) (err error) {
	var op keyspace.Op
	if err = c.handle.Write(&op, c.Spec.Name, c.Args[1]); err != nil {
		return err
	}
	defer op.Close(&err)
	if found, err := keyspace.Get[*stream.Stream](&op, c.Args[1]); found == nil {
		return err
	}
	return edit(&op, keyspace.Edit[*stream.Stream](&op, c.Args[1]))
}

// loggedTimes is how often TIME comes in an XCLAIM that redkit has logged: for when
// the consumer was seen, when it was active, and the delivery. Redis logs only the last.
const loggedTimes = 3

func loggedConsumerTimes(c *Call, times stream.Times) error {
	return loggedStream(c, func(op *keyspace.Op, s *stream.Stream) error {
		if g := s.Group(c.Args[2]); g != nil {
			if consumer := g.Consumer(c.Args[3]); consumer != nil && consumer.Times() != times {
				s.SetTimes(consumer, times)
				op.Log(c.Args...)
			}
		}
		return nil
	})
}

// streamRefs is the option of Redis 8.2 that says what removing an entry does to the groups.
type streamRefs string

const (
	streamKeepRef streamRefs = "KEEPREF" // nothing, as without the option
	streamDelRef  streamRefs = "DELREF"  // it leaves every pending list
	streamAcked   streamRefs = "ACKED"   // it stays until every group has read and acknowledged it
)

// parse takes argument i, if it is the option.
func (r *streamRefs) parse(c *Call, i int) bool {
	for _, option := range [...]streamRefs{streamKeepRef, streamDelRef, streamAcked} {
		if c.Is(i, string(option)) {
			*r = option
			return true
		}
	}
	return false
}

func (r *streamRefs) matter() bool { return *r != "" && *r != streamKeepRef }

// release prepares the groups for an entry's removal, and reports whether it may go.
func (r *streamRefs) release(s *stream.Stream, id stream.ID) bool {
	for g := range s.Groups() {
		if *r == streamDelRef {
			s.Ack(g, id)
		} else if _, pending := g.Delivery(id); *r == streamAcked && (pending || g.Position().LastID.Less(id)) {
			return false
		}
	}
	return true
}

func loggedXAdd(c *Call, options command.XAddOptions, trim streamTrimming, fields []string) error {
	return c.Transact(c.ctx, "XADD", keyspace.NoRollback, nil, func() error {
		if _, _, err := c.DB.XAddWith(c.Args[1], options, fields...); err != nil {
			return err
		}
		return loggedTrim(c, trim)
	})
}

func loggedTrim(c *Call, trim streamTrimming) error {
	return loggedStream(c, func(op *keyspace.Op, s *stream.Stream) error {
		var last stream.ID
		removed := s.TrimFunc(trim.Trim, func(id stream.ID) bool {
			last = id
			return trim.refs.release(s, id)
		})
		if removed > 0 {
			// Every entry up to the last has been judged, wherever another server's nodes end.
			if next, ok := last.Next(); ok {
				op.Log("XTRIM", c.Args[1], string(trim.refs), "MINID", next.String())
			} else {
				op.Log("XTRIM", c.Args[1], string(trim.refs), "MAXLEN", "0")
			}
			op.Changed(c.Args[1], "xtrim")
		}
		return nil
	})
}

// loggedIDs reads "IDS count id..." and the option, in either order, from argument i on.
func loggedIDs(c *Call, i int) (refs streamRefs, ids []stream.ID, err error) {
	for ; i < len(c.Args) && err == nil; i++ {
		if refs.parse(c, i) {
			continue
		}
		if !c.Is(i, "IDS") || i+1 == len(c.Args) {
			return refs, nil, ErrSyntax
		}
		var count int
		if count, err = c.Between(i+1, 1, int64(len(c.Args)-i-2)); err == nil {
			ids, err = streamIDs(nil, c.Args[i+2:i+2+count])
		}
		i += 1 + count
	}
	return refs, ids, err
}

// loggedXDelEx reads XDELEX key [option] IDS count id...
func loggedXDelEx(c *Call) error {
	return loggedDelete(c, 2, func(*stream.Stream, stream.ID) bool { return true })
}

// loggedXAckDel reads XACKDEL key group [option] IDS count id..., which deletes only what it acknowledges.
func loggedXAckDel(c *Call) error {
	return loggedDelete(c, 3, func(s *stream.Stream, id stream.ID) bool {
		g := s.Group(c.Args[2])
		return g != nil && s.Ack(g, id)
	})
}

func loggedDelete(c *Call, first int, chosen func(*stream.Stream, stream.ID) bool) error {
	refs, ids, err := loggedIDs(c, first)
	if err != nil {
		return err
	}
	return loggedStream(c, func(op *keyspace.Op, s *stream.Stream) error {
		kept := slices.DeleteFunc(ids, func(id stream.ID) bool { return chosen(s, id) && refs.release(s, id) && s.Delete(id) })
		if op.Log(c.Args...); len(kept) < len(ids) {
			op.Changed(c.Args[1], "xdel")
		} else {
			op.Amended(c.Args[1])
		}
		return nil
	})
}
