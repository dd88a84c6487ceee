package dispatch

import (
	"cmp"
	"time"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/stream"
)

func init() {
	register(
		Spec{Name: "xpending", Arity: -3, Flags: ReadOnly, Keys: FirstKey, Run: xpending},
		Spec{Name: "xinfo", Arity: -2, Subcommands: []Spec{
			{Name: "stream", Arity: -3, Flags: ReadOnly, Keys: streamSubKey, Run: xinfoStream},
			{Name: "groups", Arity: 3, Flags: ReadOnly, Keys: streamSubKey, Run: xinfoGroups},
			{Name: "consumers", Arity: 4, Flags: ReadOnly, Keys: streamSubKey, Run: xinfoConsumers},
			{Name: "help", Arity: 2, Flags: Loading | Stale, Run: xinfoHelp},
		}},
	)
}

func xinfoHelp(c *Call) error {
	return c.ReplyHelp(
		"XINFO <subcommand> describes a stream:",
		"STREAM <key> [FULL [COUNT <n>]]",
		"    Its counters and its ends or, with FULL, the first n entries of each of its lists.",
		"GROUPS <key>",
		"    Its consumer groups.",
		"CONSUMERS <key> <group>",
		"    The consumers of one group.",
	)
}

func xpending(c *Call) error {
	if len(c.Args) == 3 {
		return xpendingSummary(c)
	}
	var options command.XPendingOptions
	start := 3
	if len(c.Args) < 6 || len(c.Args) > 9 {
		return ErrSyntax
	}
	if c.Is(3, "IDLE") {
		minIdle, err := c.Int(4)
		if err != nil || len(c.Args) < 8 {
			return cmp.Or[error](err, ErrSyntax)
		}
		options.MinIdle, start = streamMillis(minIdle), 5
	}
	count, countErr := c.Index(start + 2)
	lo, hi, err := streamInterval(c.Args[start], c.Args[start+1])
	if err = cmp.Or(countErr, err); err != nil {
		return err
	}
	if start+3 < len(c.Args) {
		options.Consumer = &c.Args[start+3]
	}
	entries, err := c.DB.XPendingRange(c.Args[1], c.Args[2], lo, hi, count, options)
	c.streamReplyPending(entries, true, func(e *command.XPendingEntry) int64 { return e.Idle.Milliseconds() })
	return streamGroupError(c, err)
}

func (c *Call) streamReplyPending(entries []command.XPendingEntry, withConsumer bool, when func(*command.XPendingEntry) int64) {
	c.Out.Array(len(entries))
	for i := range entries {
		e := &entries[i]
		if withConsumer {
			c.Out.Array(4)
			c.streamReplyID(e.ID)
			c.Out.Bulk(e.Consumer)
		} else {
			c.Out.Array(3)
			c.streamReplyID(e.ID)
		}
		c.Out.Int(when(e))
		c.Out.Int(e.Deliveries)
	}
}

func xpendingSummary(c *Call) error {
	summary, err := c.DB.XPending(c.Args[1], c.Args[2])
	c.Out.Array(4)
	c.Out.Int(int64(summary.Count))
	if summary.Count == 0 {
		c.Out.Null()
		c.Out.Null()
		c.Out.NullArray()
		return streamGroupError(c, err)
	}
	c.streamReplyID(summary.First)
	c.streamReplyID(summary.Last)
	c.Out.Array(len(summary.Consumers))
	for _, consumer := range summary.Consumers {
		c.Out.Array(2)
		c.Out.Bulk(consumer.Name)
		c.Out.BulkUint(uint64(consumer.Pending))
	}
	return nil
}

// streamIfActive returns n, or -1 for a consumer that has never been active.
func streamIfActive(active time.Time, n int64) int64 {
	if active.IsZero() {
		return stream.Unknown
	}
	return n
}

func xinfoConsumers(c *Call) error {
	consumers, err := c.DB.XInfoConsumers(c.Args[2], c.Args[3])
	c.Out.Array(len(consumers))
	for _, info := range consumers {
		f := c.StartFields()
		f.Text("name", info.Name)
		f.Int("pending", int64(info.Pending))
		f.Int("idle", info.Idle.Milliseconds())
		f.Int("inactive", streamIfActive(info.Active, info.Inactive.Milliseconds()))
		f.End()
	}
	return streamSubError(c, err)
}

func xinfoGroups(c *Call) error {
	groups, err := c.DB.XInfoGroups(c.Args[2])
	c.Out.Array(len(groups))
	for i := range groups {
		f := c.StartFields()
		f.Text("name", groups[i].Name)
		f.Int("consumers", int64(groups[i].Consumers))
		f.Int("pending", int64(groups[i].Pending))
		streamPositionFields(&f, &groups[i])
		f.End()
	}
	return err
}

func streamPositionFields(f *Fields, g *command.XGroupInfo) {
	optional := func(name string, n int64, ok bool) {
		if ok {
			f.Int(name, n)
		} else {
			f.Name(name).Null()
		}
	}
	f.Text("last-delivered-id", g.Position.After.String())
	read := g.Position.EntriesRead
	optional("entries-read", *cmp.Or(read, new(int64)), read != nil)
	optional("lag", g.Lag.Value, g.Lag.OK)
}

func xinfoStream(c *Call) error {
	const defaultCount = 10
	count, invalid := defaultCount, error(nil)
	switch n := len(c.Args); {
	case n == 6 && c.Is(3, "FULL") && c.Is(4, "COUNT"):
		if count, invalid = c.Index(5); count < 0 {
			count = defaultCount
		}
	case n > 4 || n == 4 && !c.Is(3, "FULL"):
		invalid = streamSubSyntax(c)
	}
	if len(c.Args) > 3 && invalid == nil {
		return xinfoStreamFull(c, count)
	}
	info, err := c.DB.XInfoStream(c.Args[2])
	f := streamInfoFields(c, &info)
	f.Int("groups", int64(info.Groups))
	edge := func(name string, e *stream.Entry) {
		if out := f.Name(name); info.Len == 0 {
			out.Null()
		} else {
			c.streamReplyEntry(e)
		}
	}
	edge("first-entry", &info.First)
	edge("last-entry", &info.Last)
	f.End()
	return cmp.Or(err, invalid)
}

func streamInfoFields(c *Call, info *command.XStreamInfo) Fields {
	f := c.StartFields()
	f.Int("length", int64(info.Len))
	f.Int("radix-tree-keys", int64(info.Nodes))
	f.Int("radix-tree-nodes", int64(info.Nodes)+1) // there is no such tree: this is a root with a leaf for each node
	f.Text("last-generated-id", info.LastID.String())
	f.Text("max-deleted-entry-id", info.MaxDeletedID.String())
	f.Int("entries-added", info.EntriesAdded)
	f.Text("recorded-first-entry-id", info.First.ID.String())
	return f
}

func streamDelivered(e *command.XPendingEntry) int64 { return e.Delivered.UnixMilli() }

func xinfoStreamFull(c *Call, count int) error {
	detail, err := c.DB.XInfoStreamFull(c.Args[2], count)
	f := streamInfoFields(c, &detail.Info)
	f.Name("entries")
	c.streamReplyEntries(detail.Entries)
	f.Name("groups").Array(len(detail.Groups))
	for i := range detail.Groups {
		c.streamReplyGroup(&detail.Groups[i])
	}
	f.End()
	return err
}

func (c *Call) streamReplyGroup(g *command.XGroupDetail) {
	f := c.StartFields()
	f.Text("name", g.Info.Name)
	streamPositionFields(&f, &g.Info)
	f.Int("pel-count", int64(g.Info.Pending))
	f.Name("pending")
	c.streamReplyPending(g.Pending, true, streamDelivered)
	f.Name("consumers").Array(len(g.Consumers))
	for _, consumer := range g.Consumers {
		info, member := &consumer.Info, c.StartFields()
		member.Text("name", info.Name)
		member.Int("seen-time", info.Seen.UnixMilli())
		member.Int("active-time", streamIfActive(info.Active, info.Active.UnixMilli()))
		member.Int("pel-count", int64(info.Pending))
		member.Name("pending")
		c.streamReplyPending(consumer.Pending, false, streamDelivered)
		member.End()
	}
	f.End()
}
