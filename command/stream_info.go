package command

import (
	"iter"
	"time"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/stream"
)

// streamInspect runs a command that describes a stream. A missing key is ErrNoSuchKey.
func (c *Reads) streamInspect(name, key string, inspect func(s *stream.Stream, now int64) error) (err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, name, key); err != nil {
		return err
	}
	defer op.Close(&err)
	s, err := keyspace.Get[*stream.Stream](&op, key)
	if err != nil {
		return err
	}
	if s == nil {
		return ErrNoSuchKey
	}
	return inspect(s, op.Now())
}

func (c *Reads) streamInspectGroup(name, key, group string, inspect func(g *stream.Group, now int64)) error {
	return c.streamInspect(name, key, func(s *stream.Stream, now int64) error {
		g, err := streamGroup(s, group)
		if err == nil {
			inspect(g, now)
		}
		return err
	})
}

// streamSince returns a time, and how long ago it was, which is never negative.
func streamSince(then, now int64) (time.Time, time.Duration) {
	at := time.UnixMilli(then)
	return at, max(0, time.UnixMilli(now).Sub(at))
}

// XPendingSummary describes a group's pending list.
type XPendingSummary struct {
	Count       int
	First, Last stream.ID       // zero if Count is
	Consumers   []XConsumerInfo // those that have something pending, in order of name
}

// XPending summarizes a group's pending list. A missing key is [ErrNoSuchKey], and a missing group [ErrNoGroup]. O(consumers).
func (c *Reads) XPending(key, group string) (summary XPendingSummary, err error) {
	err = c.streamInspectGroup("XPENDING", key, group, func(g *stream.Group, now int64) {
		summary = XPendingSummary{Count: g.PendingCount(), Last: g.LastPending()}
		for summary.First = range g.Pending(stream.ID{}, stream.MaxID()) {
			break
		}
		for member := range g.Consumers() {
			if member.PendingCount() > 0 {
				summary.Consumers = append(summary.Consumers, streamConsumerInfo(member, now))
			}
		}
	})
	return summary, err
}

// XPendingEntry is an entry that has been delivered and not acknowledged.
type XPendingEntry struct {
	ID         stream.ID
	Consumer   string
	Delivered  time.Time     // last
	Idle       time.Duration // since then
	Deliveries int64
}

// XPendingOptions narrow XPendingRange.
type XPendingOptions struct {
	// MinIdle leaves out the entries that were delivered less long ago.
	MinIdle time.Duration
	// Consumer, unless it is nil, leaves out the entries of others.
	Consumer *string
}

// XPendingRange is [Reads.XPending] that lists up to count pending entries from low to high, both included. O(log pending + entries looked at).
func (c *Reads) XPendingRange(key, group string, low, high stream.ID, count int, options XPendingOptions) (entries []XPendingEntry, err error) {
	err = c.streamInspectGroup("XPENDING", key, group, func(g *stream.Group, now int64) {
		if options.Consumer == nil {
			entries = streamPending(g.Pending(low, high), count, options.MinIdle, now)
		} else if member := g.Consumer(*options.Consumer); member != nil {
			entries = streamPending(g.PendingFor(member, low, high), count, options.MinIdle, now)
		}
	})
	return entries, err
}

func streamPending(pending iter.Seq2[stream.ID, stream.Delivery], n int, minIdle time.Duration, now int64) (entries []XPendingEntry) {
	for id, d := range pending {
		if len(entries) >= n {
			break
		}
		if streamIdle(d, minIdle, now) {
			delivered, idle := streamSince(d.Time, now)
			entries = append(entries, XPendingEntry{id, d.Consumer.Name(), delivered, idle, d.Count})
		}
	}
	return entries
}

// XConsumerInfo describes a consumer.
type XConsumerInfo struct {
	Name    string
	Pending int

	Seen time.Time     // when it last tried to read or claim
	Idle time.Duration // since then

	Active   time.Time     // when it was last given an entry to acknowledge; zero if it never was
	Inactive time.Duration // since then
}

func streamConsumerInfo(c *stream.Consumer, now int64) XConsumerInfo {
	info, times := XConsumerInfo{Name: c.Name(), Pending: c.PendingCount()}, c.Times()
	info.Seen, info.Idle = streamSince(times.Seen, now)
	if times.Active != stream.Unknown {
		info.Active, info.Inactive = streamSince(times.Active, now)
	}
	return info
}

// XInfoConsumers describes a group's consumers, in order of name. A missing key
// is [ErrNoSuchKey], and a missing group [ErrNoGroup]. O(consumers).
func (c *Reads) XInfoConsumers(key, group string) (consumers []XConsumerInfo, err error) {
	err = c.streamInspectGroup("XINFO CONSUMERS", key, group, func(g *stream.Group, now int64) {
		for member := range g.Consumers() {
			consumers = append(consumers, streamConsumerInfo(member, now))
		}
	})
	return consumers, err
}

// XGroupInfo describes a consumer group.
type XGroupInfo struct {
	Name               string
	Consumers, Pending int
	Position           XPosition // After is the last ID that was delivered

	// Lag is how many entries are yet to be delivered. Deleting one of those can make it unknown.
	Lag OptionalInt
}

func streamGroupInfo(s *stream.Stream, g *stream.Group) XGroupInfo {
	info, at := XGroupInfo{Name: g.Name(), Consumers: g.ConsumerCount(), Pending: g.PendingCount()}, g.Position()
	info.Position = XPosition{After: at.LastID}
	if at.EntriesRead != stream.Unknown {
		info.Position.EntriesRead = new(at.EntriesRead)
	}
	info.Lag.Value, info.Lag.OK = s.Lag(g)
	return info
}

// XInfoGroups describes a stream's groups, in order of name. A missing key is [ErrNoSuchKey]. O(groups).
func (c *Reads) XInfoGroups(key string) (groups []XGroupInfo, err error) {
	err = c.streamInspect("XINFO GROUPS", key, func(s *stream.Stream, _ int64) error {
		for g := range s.Groups() {
			groups = append(groups, streamGroupInfo(s, g))
		}
		return nil
	})
	return groups, err
}

// XStreamInfo describes a stream.
type XStreamInfo struct {
	stream.Counters
	Len, Nodes, Groups int
	First, Last        stream.Entry // zero if Len is
}

func streamInfo(s *stream.Stream) XStreamInfo {
	info := XStreamInfo{Counters: s.Counters(), Len: s.Len(), Nodes: s.NodeCount(), Groups: s.GroupCount()}
	info.First, _ = s.Get(s.FirstID())
	info.Last, _ = s.Last()
	return info
}

// XInfoStream describes a stream. A missing key is [ErrNoSuchKey]. O(log n + node).
func (c *Reads) XInfoStream(key string) (info XStreamInfo, err error) {
	err = c.streamInspect("XINFO STREAM", key, func(s *stream.Stream, _ int64) error {
		info = streamInfo(s)
		return nil
	})
	return info, err
}

// XStreamDetail is a stream with the start of each of its lists.
type XStreamDetail struct {
	Info    XStreamInfo
	Entries []stream.Entry
	Groups  []XGroupDetail
}

// XGroupDetail is a group in an [XStreamDetail].
type XGroupDetail struct {
	Info      XGroupInfo
	Pending   []XPendingEntry
	Consumers []XConsumerDetail
}

// XConsumerDetail is a consumer in an [XGroupDetail].
type XConsumerDetail struct {
	Info    XConsumerInfo
	Pending []XPendingEntry
}

// XInfoStreamFull is [Reads.XInfoStream] with every group and consumer, and the first count of
// the entries and of each pending list: all of them if count is not positive. O(size of the result).
func (c *Reads) XInfoStreamFull(key string, count int) (detail XStreamDetail, err error) {
	n, lo, hi := streamCount(count), stream.ID{}, stream.MaxID()
	err = c.streamInspect("XINFO STREAM", key, func(s *stream.Stream, now int64) error {
		detail = XStreamDetail{Info: streamInfo(s), Entries: streamTake(s, lo, hi, n, false)}
		for g := range s.Groups() {
			group := XGroupDetail{Info: streamGroupInfo(s, g), Pending: streamPending(g.Pending(lo, hi), n, 0, now)}
			for member := range g.Consumers() {
				pending := streamPending(g.PendingFor(member, lo, hi), n, 0, now)
				group.Consumers = append(group.Consumers, XConsumerDetail{streamConsumerInfo(member, now), pending})
			}
			detail.Groups = append(detail.Groups, group)
		}
		return nil
	})
	return detail, err
}
