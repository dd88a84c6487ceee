package command

import (
	"context"
	"math"
	"time"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/stream"
)

// XReader is who reads in a consumer group, and how.
type XReader struct {
	Group, Consumer string
	// Count is the most entries from each stream. If it is not positive, there is no bound.
	Count int
	// NoAck leaves new entries off the pending list, so they are lost if the consumer dies.
	NoAck bool
}

// XReadGroup reads as a consumer of a group, which it joins if it is new.
//
// With [XNew] it takes entries that no consumer has been given, and they are pending until
// [Commands.XAck]. A stream with none has no batch. With [XAfter] it reads its own
// pending entries again. That always gives a batch, where an entry that is gone has no fields.
//
// A missing key is [ErrNoSuchKey], and a missing group [ErrNoGroup]. O(streams × log n + entries returned).
func (c *Commands) XReadGroup(r XReader, cursors ...XCursor) (batches []XBatch, err error) {
	var op keyspace.Op
	if len(cursors) == 1 {
		err = c.handle().Write(&op, "XREADGROUP", cursors[0].key)
	} else {
		err = c.handle().WriteWide(&op, "XREADGROUP")
	}
	if err != nil {
		return nil, err
	}
	defer op.Close(&err)
	if err = keyspace.ConfineEach(&op, cursors, keyOfCursor); err != nil {
		return nil, err
	}
	return r.read(&op, cursors)
}

// XReadGroupBlock is [Commands.XReadGroup] that waits until there is a batch, the context ends or the
// store closes. It fails as soon as a key or its group is gone. Consumers who wait are served in their order
// of arrival. A call returns entries or an error, never both, so cancelling leaves nothing pending.
func (c *Blocking) XReadGroupBlock(ctx context.Context, r XReader, cursors ...XCursor) ([]XBatch, error) {
	if batches, err := c.XReadGroup(r, cursors...); batches != nil || err != nil {
		return batches, err
	}
	return c.streamWaitInGroup(ctx, r, append([]XCursor(nil), cursors...))
}

func (c *Blocking) streamWaitInGroup(ctx context.Context, r XReader, cursors []XCursor) ([]XBatch, error) {
	return c.streamWait(ctx, keyspace.Wait{Name: "XREADGROUP", OnLoss: true}, cursors, func(op *keyspace.Op) ([]XBatch, error) {
		// An entry wakes every waiter, and those who come too late must not write.
		for _, at := range cursors {
			s, g, err := r.find(op, at)
			if err != nil {
				return nil, err
			}
			if len(r.entries(s, g, at, 1)) > 0 {
				return r.read(op, cursors)
			}
		}
		return nil, nil
	})
}

func (r *XReader) find(op *keyspace.Op, at XCursor) (*stream.Stream, *stream.Group, error) {
	s, err := keyspace.Get[*stream.Stream](op, at.key)
	if err != nil {
		return nil, nil, err
	}
	if at.from == streamLast {
		return nil, nil, ErrOptions
	}
	g, err := streamGroup(s, r.Group)
	return s, g, err
}

// entries returns up to n of the entries that a cursor reads.
func (r *XReader) entries(s *stream.Stream, g *stream.Group, at XCursor, n int) []stream.Entry {
	if at.from == streamNew {
		return streamAfter(s, g.Position().LastID, n)
	}
	entries := []stream.Entry{}
	next, ok := at.after.Next()
	if c := g.Consumer(r.Consumer); c != nil && ok {
		for id := range g.PendingFor(c, next, stream.MaxID()) {
			e, _ := s.Get(id)
			if entries = append(entries, e); len(entries) == n {
				break
			}
		}
	}
	return entries
}

// admit checks every stream, and reserves for it, before any changes.
func (r *XReader) admit(op *keyspace.Op, cursors []XCursor) error {
	var takes map[string]int // a key that comes twice is read twice
	if op.Capped() && !r.NoAck {
		takes = make(map[string]int)
		for _, at := range cursors {
			if n := takes[at.key]; at.from == streamNew {
				takes[at.key] = n + min(streamCount(r.Count), math.MaxInt-n)
			}
		}
	}
	for _, at := range cursors {
		s, g, err := r.find(op, at)
		if err != nil {
			return err
		}
		growth := 0
		if op.Capped() {
			growth = g.Growth(r.Consumer, streamAfter(s, g.Position().LastID, takes[at.key]))
			delete(takes, at.key)
		}
		if err := streamReserve(op, at.key, r.Consumer, growth); err != nil {
			return err
		}
	}
	return nil
}

func (r *XReader) read(op *keyspace.Op, cursors []XCursor) (batches []XBatch, err error) {
	if err := r.admit(op, cursors); err != nil {
		return nil, err
	}
	for _, at := range cursors {
		found, _ := keyspace.Get[*stream.Stream](op, at.key)
		t := streamBegin(op, at.key, found, r.Group, r.Consumer)
		entries := r.entries(t.stream, t.group, at, streamCount(r.Count))
		switch {
		case at.from != streamNew:
			t.end(op, t.redeliver(entries, op.Now()))
		case r.NoAck:
			t.stream.Deliver(t.group, nil, entries, op.Now())
			t.end(op, nil)
		default:
			t.stream.Deliver(t.group, t.consumer, entries, op.Now())
			t.end(op, entries)
		}
		op.EndEdits()
		if len(entries) > 0 || at.from != streamNew {
			batches = append(batches, XBatch{at.key, entries})
		}
	}
	return batches, nil
}

// redeliver counts another delivery of each pending entry that is not gone, and returns those.
func (t *streamTurn) redeliver(entries []stream.Entry, now int64) []stream.Entry {
	live := make([]stream.Entry, 0, len(entries))
	for _, e := range entries {
		if e.Len() > 0 {
			d, _ := t.group.Delivery(e.ID)
			t.stream.SetPending(t.group, e.ID, d.Again(t.consumer, now))
			live = append(live, e)
		}
	}
	return live
}

// XClaimOptions are the flags of XClaimWith.
type XClaimOptions struct {
	// MinIdle leaves an entry that was delivered less long ago with its consumer.
	MinIdle time.Duration
	// Time, or else Idle, makes the new delivery count as made earlier. A time before 1970 or in the future means now.
	Time time.Time
	Idle time.Duration
	// RetryCount, unless it is nil, becomes the number of deliveries.
	RetryCount *int64
	// JustID does not count a delivery. The entries still come with their fields, which cost nothing.
	JustID bool
	// Force also claims an entry that is not pending.
	Force bool
	// LastID moves the group forward to this ID.
	LastID stream.ID
}

// XClaim gives a consumer those of some pending entries that have been idle for minIdle, and returns them.
// An ID whose entry is gone leaves the pending list. O(log n + node) each.
func (c *Commands) XClaim(key, group, consumer string, minIdle time.Duration, ids ...stream.ID) ([]stream.Entry, error) {
	return c.XClaimWith(key, group, consumer, XClaimOptions{MinIdle: minIdle}, ids...)
}

// XClaimWith is [Commands.XClaim] with flags.
func (c *Commands) XClaimWith(key, group, consumer string, options XClaimOptions, ids ...stream.ID) (claimed []stream.Entry, err error) {
	var op keyspace.Op
	err = c.streamWrite(&op, "XCLAIM", key, func(found *stream.Stream) error {
		g, err := streamGroup(found, group)
		if err != nil {
			return err
		}
		if options.RetryCount != nil && *options.RetryCount < 0 {
			return ErrOutOfRange
		}
		plan := c.streamPlan(&op, &options)
		for _, id := range ids {
			d, pending := g.Delivery(id)
			plan.consider(found, id, d, pending)
		}
		claimed, err = plan.apply(&op, key, found, g, consumer)
		return err
	})
	return claimed, err
}

// streamClaim is what a claim is going to do, worked out before anything changes.
type streamClaim struct {
	*XClaimOptions
	now, at int64

	entries []stream.Entry
	gone    []stream.ID
}

func (c *Commands) streamPlan(op *keyspace.Op, options *XClaimOptions) streamClaim {
	now := op.Now()
	at := now - options.Idle.Milliseconds()
	if !options.Time.IsZero() {
		at = options.Time.UnixMilli()
	}
	if at < 0 || at > now && !c.handle().AppliesHistory() {
		at = now
	}
	return streamClaim{XClaimOptions: options, now: now, at: at}
}

// streamIdle reports whether a delivery was made at least this long ago.
func streamIdle(d stream.Delivery, minIdle time.Duration, now int64) bool {
	return minIdle <= 0 || d.Time <= now-ceilMillis(minIdle)
}

func (p *streamClaim) consider(s *stream.Stream, id stream.ID, d stream.Delivery, pending bool) {
	switch e, exists := s.Get(id); {
	case !exists && pending:
		p.gone = append(p.gone, id)
	case exists && pending && streamIdle(d, p.MinIdle, p.now), exists && !pending && p.Force:
		p.entries = append(p.entries, e)
	}
}

func (p *streamClaim) apply(op *keyspace.Op, key string, found *stream.Stream, g *stream.Group, consumer string) ([]stream.Entry, error) {
	growth := 0
	if op.Capped() {
		growth = g.Growth(consumer, p.entries)
	}
	if err := streamReserve(op, key, consumer, growth); err != nil {
		return nil, err
	}
	t := streamBegin(op, key, found, g.Name(), consumer)
	if t.start.LastID.Less(p.LastID) {
		t.stream.SetPosition(t.group, stream.Position{LastID: p.LastID, EntriesRead: t.start.EntriesRead})
	}
	claimed := p.entries[:0]
	for _, e := range p.entries {
		d, pending := t.group.Delivery(e.ID)
		if !pending {
			d.Count = 1
		} else if !streamIdle(d, p.MinIdle, p.now) {
			continue // the ID came twice
		}
		next := d.Again(t.consumer, p.at)
		if p.RetryCount != nil {
			next.Count = *p.RetryCount
		} else if p.JustID {
			next.Count = d.Count
		}
		t.stream.SetPending(t.group, e.ID, next)
		claimed = append(claimed, e)
	}
	if len(claimed) > 0 {
		t.stream.SetTimes(t.consumer, stream.Times{Seen: p.now, Active: p.now})
	}
	streamAck(op, key, t.stream, t.group, p.gone) // last, so that no page shrinks only to grow again
	t.end(op, claimed)
	return claimed, nil
}

// XAutoClaimOptions are the arguments of XAutoClaim.
type XAutoClaimOptions struct {
	// MinIdle leaves an entry that was delivered less long ago with its consumer.
	MinIdle time.Duration
	// Start is the first ID to look at: zero, or the Next of an earlier call.
	Start stream.ID
	// Count is the most entries to claim or find gone: 100 if it is zero. Ten times as many are looked at.
	Count int
	// JustID does not count a delivery.
	JustID bool
}

// XAutoClaimResult is what XAutoClaim has done.
type XAutoClaimResult struct {
	Entries []stream.Entry // claimed
	Gone    []stream.ID    // taken off the pending list, as their entries are gone
	Next    stream.ID      // where to go on, or zero at the end of the list
}

// XAutoClaim is [Commands.XClaim] that finds the idle entries itself, in one step through the pending list. O(Count × (log n + node)).
func (c *Commands) XAutoClaim(key, group, consumer string, options XAutoClaimOptions) (result XAutoClaimResult, err error) {
	const defaultCount, looksEach = 100, 10
	var op keyspace.Op
	err = c.streamWrite(&op, "XAUTOCLAIM", key, func(found *stream.Stream) error {
		g, err := streamGroup(found, group)
		count := min(options.Count, math.MaxInt/looksEach)
		switch {
		case err != nil:
			return err
		case count < 0:
			return ErrOutOfRange
		case count == 0:
			count = defaultCount
		}
		plan := c.streamPlan(&op, &XClaimOptions{MinIdle: options.MinIdle, JustID: options.JustID})
		looks, next := looksEach*count, stream.ID{}
		for id, d := range g.Pending(options.Start, stream.MaxID()) {
			if looks--; looks < 0 || len(plan.entries)+len(plan.gone) == count {
				next = id
				break
			}
			plan.consider(found, id, d, true)
		}
		claimed, err := plan.apply(&op, key, found, g, consumer)
		if err == nil {
			result = XAutoClaimResult{claimed, plan.gone, next}
		}
		return err
	})
	return result, err
}
