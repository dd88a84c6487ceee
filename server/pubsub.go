package server

import (
	"runtime"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/pubsub"
	"github.com/redkit/redkit/resp"
)

// channels gives the handlers for one kind of name.
type channels struct{ kind pubsub.Kind }

func pubsubCommands() []spec {
	const (
		subscribing = own | dispatch.PubSub
		asking      = anytime | dispatch.PubSub
	)
	plain, patterns, shard := channels{pubsub.Channel}, channels{pubsub.Pattern}, channels{pubsub.Shard}
	return []spec{
		{Name: "subscribe", Arity: -2, Flags: subscribing, Run: on(plain.subscribe)},
		{Name: "psubscribe", Arity: -2, Flags: subscribing, Run: on(patterns.subscribe)},
		{Name: "ssubscribe", Arity: -2, Flags: subscribing, Run: on(shard.subscribe)},
		{Name: "unsubscribe", Arity: -1, Flags: subscribing, Run: on(plain.unsubscribe)},
		{Name: "punsubscribe", Arity: -1, Flags: subscribing, Run: on(patterns.unsubscribe)},
		{Name: "sunsubscribe", Arity: -1, Flags: subscribing, Run: on(shard.unsubscribe)},
		{Name: "publish", Arity: 3, Flags: asking | dispatch.Fast, Run: on(plain.publish)},
		{Name: "spublish", Arity: 3, Flags: asking | dispatch.Fast, Run: on(shard.publish)},
		{Name: "pubsub", Arity: -2, Subcommands: []spec{
			{Name: "channels", Arity: -2, Flags: asking, Run: on(plain.active)},
			{Name: "shardchannels", Arity: -2, Flags: asking, Run: on(shard.active)},
			{Name: "numsub", Arity: -2, Flags: asking, Run: on(plain.subscribers)},
			{Name: "shardnumsub", Arity: -2, Flags: asking, Run: on(shard.subscribers)},
			{Name: "numpat", Arity: 2, Flags: asking, Run: on(patterns.count)},
			help("PUBSUB <subcommand> describes the subscriptions of all clients, and of the application.",
				"CHANNELS|SHARDCHANNELS [<pattern>]", "    The channels that have a subscriber.",
				"NUMSUB|SHARDNUMSUB [<channel> ...]", "    How many subscribers each has.",
				"NUMPAT", "    How many patterns have a subscriber."),
		}},
	}
}

func changesSubscriptions(s *spec) bool {
	return s.Flags.Has(dispatch.PubSub) && s.Flags.Has(dispatch.NoScript)
}

func (c *conn) deliver(d pubsub.Delivery) {
	c.push(func(w *resp.Writer) {
		switch d.Via {
		case pubsub.Pattern:
			w.Push(4)
			w.Bulk("pmessage")
			w.Bulk(d.Pattern)
		case pubsub.Shard:
			w.Push(3)
			w.Bulk("smessage")
		default:
			w.Push(3)
			w.Bulk("message")
		}
		w.Bulk(d.Channel)
		w.Bulk(d.Payload)
	})
}

func (c *conn) subscriptions() *pubsub.Subscription {
	if c.subscription == nil {
		c.subscription = c.server.broker.SubscribeInto(c.deliver)
	}
	return c.subscription
}

// confirm answers for one name, or for none.
func (ch channels) confirm(c *conn, r *call, name string, named bool) {
	s := c.subscriptions()
	plain, patterns, shard := s.Count(pubsub.Channel), s.Count(pubsub.Pattern), s.Count(pubsub.Shard)
	c.subscribed.Store(plain+patterns+shard > 0)
	c.mu.Lock()
	c.profile.channels, c.profile.patterns, c.profile.shardChannels = plain, patterns, shard
	c.mu.Unlock()
	c.Out.Push(3)
	c.Out.Bulk(r.Spec.Name)
	_ = r.ReplyBulk(name, named, nil)
	if ch.kind == pubsub.Shard {
		c.Out.Int(int64(shard))
	} else {
		c.Out.Int(int64(plain + patterns))
	}
}

func (ch channels) subscribe(c *conn, r *call) error {
	if ch.kind == pubsub.Shard {
		if err := r.Handle().CheckSlots("SSUBSCRIBE", r.Args[1:]...); err != nil {
			return err
		}
	}
	for _, name := range r.Args[1:] {
		if err := c.subscriptions().Add(ch.kind, name); err != nil {
			return err
		}
		ch.confirm(c, r, name, true)
	}
	return nil
}

func (ch channels) unsubscribe(c *conn, r *call) error {
	names := r.Args[1:]
	if len(names) == 0 {
		if names = c.subscriptions().Names(ch.kind); len(names) == 0 {
			ch.confirm(c, r, "", false)
		}
	}
	for _, name := range names {
		c.subscriptions().Remove(ch.kind, name)
		if !c.InTransaction() {
			c.takePushes() // after the last confirmation, a client would take a message for a reply
		}
		ch.confirm(c, r, name, true)
	}
	return nil
}

func (ch channels) publish(c *conn, r *call) error {
	// Clients send SUBSCRIBE on one connection and, without waiting for its reply, publish on another.
	// Redis keeps the order of arrival, whereas Go wakes the later connection first. Giving way mostly restores it.
	if len(c.Out.Buf) == 0 && !c.InTransaction() && c.replies == repliesOn {
		runtime.Gosched()
	}
	h := c.Handle()
	return r.ReplyInt(c.server.broker.Publish(&h, ch.kind, r.Args[1], r.Args[2]))
}

func (ch channels) active(c *conn, r *call) error {
	if len(r.Args) > 3 {
		return r.WrongArity()
	}
	pattern := "*"
	if len(r.Args) == 3 {
		pattern = r.Args[2]
	}
	return r.ReplyBulks(c.server.broker.Active(ch.kind, pattern), nil)
}

func (ch channels) subscribers(c *conn, r *call) error {
	c.Out.Array(2 * len(r.Args[2:]))
	for _, name := range r.Args[2:] {
		c.Out.Bulk(name)
		c.Out.Int(int64(c.server.broker.Subscribers(ch.kind, name)))
	}
	return nil
}

func (ch channels) count(c *conn, r *call) error {
	return r.ReplyInt(c.server.broker.Count(ch.kind), nil)
}
