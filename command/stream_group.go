package command

import (
	"cmp"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/stream"
)

// XPosition is where a consumer group stands. The zero value is before the first entry.
type XPosition struct {
	// After is the ID that the group's next entry comes after.
	After stream.ID
	// New puts the group at the end of the stream instead, which is Redis's "$".
	New bool
	// EntriesRead, unless it is nil, is how many entries were ever added up to there. It only serves to report the lag.
	EntriesRead *int64
}

func (p *XPosition) in(s *stream.Stream) (stream.Position, error) {
	at := stream.Position{LastID: p.After, EntriesRead: stream.Unknown}
	if p.New {
		at.LastID = s.LastID()
	}
	if p.EntriesRead != nil {
		if *p.EntriesRead < 0 {
			return at, ErrOutOfRange
		}
		at.EntriesRead = min(*p.EntriesRead, s.Counters().EntriesAdded)
	}
	return at, nil
}

func streamLogPosition(op *keyspace.Op, verb, key string, g *stream.Group) {
	op.Log("XGROUP", verb, key, g.Name())
	streamLogID(op, g.Position().LastID)
	op.LogMore("ENTRIESREAD")
	op.LogInt(g.Position().EntriesRead)
}

// streamGroup returns a group of a stream, which is nil for a missing key.
func streamGroup(s *stream.Stream, name string) (*stream.Group, error) {
	if s == nil {
		return nil, ErrNoSuchKey
	}
	if g := s.Group(name); g != nil {
		return g, nil
	}
	return nil, ErrNoGroup
}

// XGroupCreate adds a consumer group to a stream. A missing key is
// [ErrNoSuchKey], and a name that is taken [ErrGroupExists]. O(log groups).
func (c *Commands) XGroupCreate(key, group string, at XPosition) error {
	return c.XGroupCreateWith(key, group, at, XGroupCreateOptions{})
}

// XGroupCreateOptions are the flags of XGroupCreateWith.
type XGroupCreateOptions struct {
	MkStream bool // make a missing key an empty stream
}

// XGroupCreateWith is [Commands.XGroupCreate] with flags.
func (c *Commands) XGroupCreateWith(key, group string, at XPosition, options XGroupCreateOptions) error {
	var op keyspace.Op
	return c.streamWrite(&op, "XGROUP CREATE", key, func(found *stream.Stream) error {
		before := cmp.Or(found, &stream.Stream{})
		position, err := at.in(before)
		switch {
		case err != nil:
			return err
		case found == nil && !options.MkStream:
			return ErrNoSuchKey
		case before.Group(group) != nil:
			return ErrGroupExists
		}
		if err := streamReserve(&op, key, group, before.GroupGrowth(group)); err != nil {
			return err
		}
		s := streamEdit(&op, key, found)
		defer s.Record(nil)
		g, _ := s.AddGroup(group, position)
		streamLogPosition(&op, "CREATE", key, g)
		if found == nil {
			op.LogMore("MKSTREAM")
		}
		op.Changed(key, "xgroup-create")
		return nil
	})
}

// streamReserve is Reserve for a command that may keep a name.
func streamReserve(op *keyspace.Op, key, name string, growth int) error {
	if _, err := totalLen(name); err != nil {
		return err
	}
	return op.Reserve(key, growth)
}

// streamEditGroup runs a command that changes a group, or its stream, without adding to either.
func (c *Commands) streamEditGroup(op *keyspace.Op, name, key, group string, edit func(*stream.Stream, *stream.Group) error) error {
	return c.streamWrite(op, name, key, func(found *stream.Stream) error {
		if _, err := streamGroup(found, group); err != nil {
			return err
		}
		s := streamEdit(op, key, found)
		defer s.Record(nil)
		return edit(s, s.Group(group))
	})
}

// XGroupSetID moves a group, and leaves its pending list alone. A missing key is
// [ErrNoSuchKey] and a missing group [ErrNoGroup], as for every command on a group that does not say otherwise. O(log groups).
func (c *Commands) XGroupSetID(key, group string, at XPosition) error {
	var op keyspace.Op
	return c.streamEditGroup(&op, "XGROUP SETID", key, group, func(s *stream.Stream, g *stream.Group) error {
		position, err := at.in(s)
		if err != nil {
			return err
		}
		if at.EntriesRead != nil && c.handle().AppliesHistory() {
			position.EntriesRead = *at.EntriesRead // reading can take a group past the entries that were added
		}
		s.SetPosition(g, position)
		streamLogPosition(&op, "SETID", key, g)
		op.Changed(key, "xgroup-setid")
		return nil
	})
}

// XGroupDestroy removes a group with its consumers and its pending list, and reports
// whether it was there. Those who wait to read from it get [ErrNoGroup]. O(log groups).
func (c *Commands) XGroupDestroy(key, group string) (removed bool, err error) {
	var op keyspace.Op
	err = c.streamWrite(&op, "XGROUP DESTROY", key, func(found *stream.Stream) error {
		if found == nil {
			return ErrNoSuchKey
		}
		if removed = found.Group(group) != nil; removed {
			s := streamEdit(&op, key, found)
			defer s.Record(nil)
			s.RemoveGroup(s.Group(group))
			op.Log("XGROUP", "DESTROY", key, group)
			op.Changed(key, "xgroup-destroy")
		}
		return nil
	})
	return removed, err
}

// XGroupCreateConsumer adds a consumer to a group, and reports whether it is new.
// Reading and claiming add theirs by themselves. O(log consumers).
func (c *Commands) XGroupCreateConsumer(key, group, consumer string) (added bool, err error) {
	var op keyspace.Op
	err = c.streamWrite(&op, "XGROUP CREATECONSUMER", key, func(found *stream.Stream) error {
		g, err := streamGroup(found, group)
		if err != nil || g.Consumer(consumer) != nil {
			return err
		}
		if err := streamReserve(&op, key, consumer, g.Growth(consumer, nil)); err != nil {
			return err
		}
		turn := streamBegin(&op, key, found, group, consumer)
		turn.end(&op, nil)
		added = true
		return nil
	})
	return added, err
}

// XGroupDelConsumer removes a consumer from a group, and returns how many entries
// were pending for it. Nobody can claim those afterwards. O(those entries).
func (c *Commands) XGroupDelConsumer(key, group, consumer string) (pending int, err error) {
	var op keyspace.Op
	err = c.streamEditGroup(&op, "XGROUP DELCONSUMER", key, group, func(s *stream.Stream, g *stream.Group) error {
		if member := g.Consumer(consumer); member != nil {
			pending = member.PendingCount()
			s.RemoveConsumer(g, member)
			op.Log("XGROUP", "DELCONSUMER", key, group, consumer)
			op.Changed(key, "xgroup-delconsumer")
		}
		return nil
	})
	return pending, err
}

// XAck takes entries off a group's pending list, and returns how many were
// on it. A missing key or group has none. O(log pending) each.
func (c *Commands) XAck(key, group string, ids ...stream.ID) (acked int, err error) {
	var op keyspace.Op
	err = c.streamWrite(&op, "XACK", key, func(found *stream.Stream) error {
		if found == nil {
			return nil
		}
		if g := found.Group(group); g != nil {
			s := streamEdit(&op, key, found)
			defer s.Record(nil)
			if s != found {
				g = s.Group(group)
			}
			acked = streamAck(&op, key, s, g, ids)
		}
		return nil
	})
	return acked, err
}

func streamAck(op *keyspace.Op, key string, s *stream.Stream, g *stream.Group, ids []stream.ID) int {
	acked := streamEach(op, ids, func(id stream.ID) bool { return s.Ack(g, id) }, "XACK", key, g.Name())
	if acked > 0 {
		op.Amended(key)
	}
	return acked
}

// seenPeriod is the milliseconds in which a consumer that finds nothing is logged once. So polling neither fills the log nor waits for the disk.
const seenPeriod = 10_000

// streamTurn is one command of a consumer.
type streamTurn struct {
	key      string
	stream   *stream.Stream
	group    *stream.Group
	consumer *stream.Consumer

	start  stream.Position
	logged bool // the log has the consumer's times already, or nearly
}

// streamBegin edits a stream that has the group, adds the consumer if it is new, and notes that it has been seen.
func streamBegin(op *keyspace.Op, key string, found *stream.Stream, group, consumer string) streamTurn {
	s := streamEdit(op, key, found)
	g := s.Group(group)
	c, added := s.AddConsumer(g, consumer, stream.Times{Seen: op.Now(), Active: stream.Unknown})
	times := c.Times()
	t := streamTurn{key, s, g, c, g.Position(), !added && times.Seen/seenPeriod == op.Now()/seenPeriod}
	if added {
		op.Log("XGROUP", "CREATECONSUMER", key, group, consumer)
		op.Changed(key, "xgroup-createconsumer")
	} else if times.Seen != op.Now() {
		s.SetTimes(c, stream.Times{Seen: op.Now(), Active: times.Active})
	}
	return t
}

// end logs the turn, in which these entries became pending, or were delivered again.
func (t *streamTurn) end(op *keyspace.Op, delivered []stream.Entry) {
	t.stream.Record(nil)
	moved := t.group.Position() != t.start
	if op.Logging() {
		if len(delivered) > 0 || !t.logged {
			t.logClaims(op, delivered)
		}
		if moved {
			streamLogPosition(op, "SETID", t.key, t.group)
		}
	}
	if moved || len(delivered) > 0 {
		op.Amended(t.key)
	}
}

// logClaims logs one XCLAIM, or one for each run of entries with the same delivery.
//
// No command sets a consumer's times. So TIME comes three times: for when it was
// seen, when it was active, and the delivery. Redis takes only the last.
func (t *streamTurn) logClaims(op *keyspace.Op, entries []stream.Entry) {
	for more := true; more; more = len(entries) > 0 {
		op.Log("XCLAIM", t.key, t.group.Name(), t.consumer.Name(), "0")
		var run stream.Delivery
		for ; len(entries) > 0; entries = entries[1:] {
			d, _ := t.group.Delivery(entries[0].ID)
			if run = cmp.Or(run, d); d != run {
				break
			}
			streamLogID(op, entries[0].ID)
		}
		for _, time := range [...]int64{t.consumer.Times().Seen, t.consumer.Times().Active, run.Time} {
			op.LogMore("TIME")
			op.LogInt(time)
		}
		op.LogMore("RETRYCOUNT")
		op.LogInt(run.Count)
		op.LogMore("FORCE", "JUSTID")
	}
}
