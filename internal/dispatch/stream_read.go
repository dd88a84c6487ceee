package dispatch

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/stream"
)

func init() {
	register(
		Spec{Name: "xread", Arity: -4, Flags: ReadOnly | Blocking, FindKeys: streamKeys, Run: xread},
		Spec{Name: "xreadgroup", Arity: -7, Flags: Write | Blocking, FindKeys: streamKeys, Run: xreadgroup},
	)
}

// streamKeys finds the first half of what follows STREAMS.
func streamKeys(args []string) []int {
	for i := 1; i < len(args); i++ {
		switch rest := len(args) - 1 - i; {
		case equalFold(args[i], "COUNT"), equalFold(args[i], "BLOCK"):
			i++
		case equalFold(args[i], "GROUP"):
			i += 2
		case equalFold(args[i], "STREAMS") && rest%2 == 0:
			return KeyRange{i + 1, i + rest/2, 1}.appendTo(nil, len(args))
		}
	}
	return nil
}

// streamReading is the arguments of XREAD and XREADGROUP.
type streamReading struct {
	command.XReader
	inGroup, hasGroup bool
	block             bool
	timeout           time.Duration
	keys, ids         []string
}

func xread(c *Call) error      { return streamRead(c, false) }
func xreadgroup(c *Call) error { return streamRead(c, true) }

func streamRead(c *Call, inGroup bool) error {
	r := streamReading{inGroup: inGroup}
	if err := r.parse(c); err != nil {
		return err
	}
	cursors := make([]command.XCursor, 0, 4)
	for i, key := range r.keys {
		cursor, err := r.cursor(key, r.ids[i])
		if err != nil {
			return r.explain(c, r.keys[:i+1], err)
		}
		cursors = append(cursors, cursor)
	}
	if r.block && !c.InTransaction() {
		return r.wait(c, append([]command.XCursor(nil), cursors...))
	}
	if inGroup {
		batches, err := c.DB.XReadGroup(r.XReader, cursors...)
		return r.reply(c, batches, err)
	}
	batches, err := c.DB.XRead(r.Count, cursors...)
	return r.reply(c, batches, err)
}

func (r *streamReading) wait(c *Call, cursors []command.XCursor) error {
	return c.BlockFor(r.timeout, func(ctx context.Context) (served bool, err error) {
		var batches []command.XBatch
		if r.inGroup {
			batches, err = c.DB.XReadGroupBlock(ctx, r.XReader, cursors...)
		} else {
			batches, err = c.DB.XReadBlock(ctx, r.Count, cursors...)
		}
		return batches != nil, r.reply(c, batches, err)
	})
}

func (r *streamReading) parse(c *Call) (err error) {
	for i := 1; r.keys == nil && err == nil; i++ {
		switch more := len(c.Args) - 1 - i; {
		case more > 0 && c.Is(i, "STREAMS"):
			r.keys, r.ids = c.Args[i+1:i+1+more/2], c.Args[i+1+more/2:]
		case more > 0 && c.Is(i, "COUNT"):
			i++
			r.Count, err = c.Index(i)
		case more > 0 && c.Is(i, "BLOCK"):
			i++
			r.block = true
			r.timeout, err = streamTimeout(c, i)
		case more > 1 && c.Is(i, "GROUP"):
			r.Group, r.Consumer, r.hasGroup, err = c.Args[i+1], c.Args[i+2], true, r.groupOnly("GROUP")
			i += 2
		case c.Is(i, "NOACK"):
			r.NoAck, err = true, r.groupOnly("NOACK")
		default:
			err = ErrSyntax
		}
	}
	switch {
	case err != nil:
		return err
	case len(r.keys) != len(r.ids) && r.inGroup:
		return ReplyError("ERR Unbalanced 'xreadgroup' list of streams: for each stream key an ID or '>' must be specified.")
	case len(r.keys) != len(r.ids):
		return ReplyError("ERR Unbalanced 'xread' list of streams: for each stream key an ID or '$' must be specified.")
	case r.inGroup && !r.hasGroup:
		return ReplyError("ERR Missing GROUP option for XREADGROUP")
	}
	return nil
}

func (r *streamReading) groupOnly(option string) error {
	if r.inGroup {
		return nil
	}
	return Errorf("The %s option is only supported by XREADGROUP. You called XREAD instead.", option)
}

// streamTimeout reads argument i as milliseconds.
func streamTimeout(c *Call, i int) (time.Duration, error) {
	switch millis, ok := number.ParseInt(c.Args[i]); {
	case !ok:
		return 0, ReplyError("ERR timeout is not an integer or out of range")
	case millis < 0:
		return 0, ReplyError("ERR timeout is negative")
	case millis > math.MaxInt64-c.handle.Store().Now():
		return 0, ReplyError("ERR timeout is out of range")
	default:
		return streamMillis(millis), nil
	}
}

// streamMillis returns the nearest Duration that is not negative.
func streamMillis(n int64) time.Duration {
	return time.Duration(min(max(n, 0), math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
}

func (r *streamReading) cursor(key, text string) (command.XCursor, error) {
	switch {
	case r.inGroup && (text == "$" || text == "+"):
		return command.XCursor{}, Errorf("The %s ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer "+
			"by specifying a proper ID, or use the > ID to get new messages. The %[1]s ID would just return an empty result set.", text)
	case !r.inGroup && text == ">":
		return command.XCursor{}, ReplyError("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.")
	case text == "$" || text == ">":
		return command.XNew(key), nil
	case text == "+":
		return command.XLast(key), nil
	}
	id, err := streamID(text, 0)
	if r.inGroup && id == stream.MaxID() { // it is how Redis stores ">"
		return command.XNew(key), nil
	}
	return command.XAfter(key, id), err
}

// explain returns the error of the first of keys that has one, as Redis looks at a key before its ID, or else invalid.
func (r *streamReading) explain(c *Call, keys []string, invalid error) error {
	for _, key := range keys {
		err := streamFindGroup(c, key, r.Group)
		if err != nil && (r.inGroup || !streamLacksGroup(err)) {
			return r.failure(err)
		}
	}
	return invalid
}

func (r *streamReading) failure(err error) error {
	if failed, ok := errors.AsType[*command.Error](err); ok && streamLacksGroup(err) {
		return streamNoGroup(failed.Key, r.Group) + " in XREADGROUP with GROUP option"
	}
	return err
}

func (r *streamReading) reply(c *Call, batches []command.XBatch, err error) error {
	switch {
	case err != nil:
		return r.failure(err)
	case batches == nil:
		c.Out.NullArray()
	case c.Out.RESP3:
		c.Out.Map(len(batches))
	default:
		c.Out.Array(len(batches))
	}
	for _, batch := range batches {
		if !c.Out.RESP3 {
			c.Out.Array(2)
		}
		c.Out.Bulk(batch.Key)
		c.streamReplyEntries(batch.Entries)
	}
	return nil
}
