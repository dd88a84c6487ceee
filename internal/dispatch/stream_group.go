package dispatch

import (
	"cmp"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/stream"
)

// streamSubKey is where a subcommand has its key.
var streamSubKey = KeyRange{2, 2, 1}

func init() {
	register(
		Spec{Name: "xgroup", Arity: -2, Subcommands: []Spec{
			{Name: "create", Arity: -5, Flags: Write | DenyOOM, Keys: streamSubKey, Run: xgroupCreate},
			{Name: "setid", Arity: -5, Flags: Write, Keys: streamSubKey, Run: xgroupSetID},
			{Name: "destroy", Arity: 4, Flags: Write, Keys: streamSubKey, Run: xgroupDestroy},
			{Name: "createconsumer", Arity: 5, Flags: Write | DenyOOM, Keys: streamSubKey, Run: xgroupCreateConsumer},
			{Name: "delconsumer", Arity: 5, Flags: Write, Keys: streamSubKey, Run: xgroupDelConsumer},
			{Name: "help", Arity: 2, Flags: Loading | Stale, Run: xgroupHelp},
		}},
		Spec{Name: "xack", Arity: -4, Flags: Write | Fast, Keys: FirstKey, Run: xack},
		Spec{Name: "xclaim", Arity: -6, Flags: Write | Fast, Keys: FirstKey, Run: xclaim},
		Spec{Name: "xautoclaim", Arity: -6, Flags: Write | Fast, Keys: FirstKey, Run: xautoclaim},
	)
	registerErrors(ErrorText{command.ErrGroupExists, "BUSYGROUP Consumer Group name already exists"})
}

// streamFindGroup returns the error of any command on a group. Redis gives that before it reads the other arguments.
func streamFindGroup(c *Call, key, group string) error {
	_, err := c.DB.XPendingRange(key, group, stream.ID{}, stream.ID{}, 0, command.XPendingOptions{})
	return err
}

func streamLacksGroup(err error) bool {
	return errors.Is(err, command.ErrNoGroup) || errors.Is(err, command.ErrNoSuchKey)
}

// streamQuoted returns a name as C would print it.
func streamQuoted(name string) string { return "'" + quoted(name, len(name)) + "'" }

func streamNoGroup(key, group string) ReplyError {
	return ReplyError("NOGROUP No such key " + streamQuoted(key) + " or consumer group " + streamQuoted(group))
}

// streamGroupError words the error of a command that starts with a key and a group.
func streamGroupError(c *Call, err error) error {
	if err != nil && streamLacksGroup(err) {
		return streamNoGroup(c.Args[1], c.Args[2])
	}
	return err
}

// streamSubError is streamGroupError for a subcommand.
func streamSubError(c *Call, err error) error {
	if errors.Is(err, command.ErrNoGroup) {
		return ReplyError("NOGROUP No such consumer group " + streamQuoted(c.Args[3]) + " for key name " + streamQuoted(c.Args[2]))
	}
	return err
}

func xgroupError(c *Call, err error) error {
	if errors.Is(err, command.ErrNoSuchKey) {
		return ReplyError("ERR The XGROUP subcommand requires the key to exist. " +
			"Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically.")
	}
	return streamSubError(c, err)
}

func streamSubSyntax(c *Call) error {
	return Errorf("unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", c.Args[1], strings.ToUpper(c.Args[0]))
}

// xgroupOptions reads what follows the ID of CREATE or SETID.
// unlessNegative makes an option of a count that Redis takes as absent if it is negative.
func unlessNegative(n int64) *int64 {
	if n < 0 {
		return nil
	}
	return &n
}

func xgroupOptions(c *Call, create bool) (at command.XPosition, mkStream bool, err error) {
	at.New = c.Args[4] == "$"
	for i := 5; i < len(c.Args) && err == nil; i++ {
		switch {
		case create && c.Is(i, "MKSTREAM"):
			mkStream = true
		case c.Is(i, "ENTRIESREAD") && i+1 < len(c.Args):
			i++
			var read int64
			if read, err = c.Int(i); read < stream.Unknown {
				err = ReplyError("ERR value for ENTRIESREAD must be positive or -1")
			}
			at.EntriesRead = unlessNegative(read)
		default:
			err = streamSubSyntax(c)
		}
	}
	return at, mkStream, err
}

func xgroupCreate(c *Call) error {
	at, mkStream, err := xgroupOptions(c, true)
	if err != nil {
		return err
	}
	var invalid error
	if len(c.Args) > 8 {
		invalid = streamSubSyntax(c)
	} else if !at.New {
		at.After, invalid = streamID(c.Args[4], 0)
	}
	switch key, group := c.Args[2], c.Args[3]; {
	case invalid != nil:
		if err = streamFindGroup(c, key, group); err == nil || errors.Is(err, command.ErrNoGroup) || mkStream && streamLacksGroup(err) {
			return invalid
		}
	default:
		err = c.DB.XGroupCreateWith(key, group, at, command.XGroupCreateOptions{MkStream: mkStream})
	}
	return xgroupError(c, c.ReplyOK(err))
}

func xgroupSetID(c *Call) error {
	at, _, err := xgroupOptions(c, false)
	if err != nil {
		return err
	}
	if len(c.Args) > 7 {
		err = streamSubSyntax(c)
	} else if !at.New {
		at.After, err = streamEdge(c.Args[4], 0)
	}
	if err != nil {
		return xgroupError(c, cmp.Or(streamFindGroup(c, c.Args[2], c.Args[3]), err))
	}
	return xgroupError(c, c.ReplyOK(c.DB.XGroupSetID(c.Args[2], c.Args[3], at)))
}

func xgroupDestroy(c *Call) error {
	return xgroupError(c, c.ReplyBool(c.DB.XGroupDestroy(c.Args[2], c.Args[3])))
}

func xgroupCreateConsumer(c *Call) error {
	return xgroupError(c, c.ReplyBool(c.DB.XGroupCreateConsumer(c.Args[2], c.Args[3], c.Args[4])))
}

func xgroupDelConsumer(c *Call) error {
	return xgroupError(c, c.ReplyInt(c.DB.XGroupDelConsumer(c.Args[2], c.Args[3], c.Args[4])))
}

func xgroupHelp(c *Call) error {
	return c.ReplyHelp(
		"XGROUP <subcommand> manages the consumer groups of a stream:",
		"CREATE <key> <group> <id|$> [MKSTREAM] [ENTRIESREAD <n>]",
		"    Adds a group that reads on after an ID. MKSTREAM makes a missing key an empty stream.",
		"SETID <key> <group> <id|$> [ENTRIESREAD <n>]",
		"    Moves a group.",
		"DESTROY <key> <group>",
		"    Removes a group with its pending entries.",
		"CREATECONSUMER <key> <group> <consumer>",
		"    Adds a consumer.",
		"DELCONSUMER <key> <group> <consumer>",
		"    Removes a consumer with its pending entries.",
	)
}

func xack(c *Call) error {
	ids, invalid := streamIDs(make([]stream.ID, 0, streamFewIDs), c.Args[3:])
	if invalid == nil {
		return c.ReplyInt(c.DB.XAck(c.Args[1], c.Args[2], ids...))
	}
	err := streamFindGroup(c, c.Args[1], c.Args[2])
	if streamLacksGroup(err) {
		return c.ReplyInt(0, nil)
	}
	return cmp.Or(err, invalid)
}

// streamClaimInt reads a number of XCLAIM or XAUTOCLAIM, whose error names it.
func streamClaimInt(c *Call, i int, what string) (int64, error) {
	n, err := c.Int(i)
	if err != nil {
		err = Errorf("Invalid %s argument for %s", what, strings.ToUpper(c.Spec.Name))
	}
	return n, err
}

// xclaimOptions reads the options from argument i on. It also appends the value of each TIME to times.
func xclaimOptions(c *Call, i int, times []int64) (o command.XClaimOptions, _ []int64, err error) {
	n, err := streamClaimInt(c, 4, "min-idle-time")
	o.MinIdle = streamMillis(n)
	for ; i < len(c.Args) && err == nil; i += 2 {
		switch hasValue := i+1 < len(c.Args); {
		case c.Is(i, "FORCE"):
			o.Force = true
			i--
		case c.Is(i, "JUSTID"):
			o.JustID = true
			i--
		case hasValue && c.Is(i, "IDLE"):
			n, err = streamClaimInt(c, i+1, "IDLE option")
			o.Idle, o.Time = streamMillis(n), time.Time{}
		case hasValue && c.Is(i, "TIME"):
			n, err = streamClaimInt(c, i+1, "TIME option")
			o.Idle, o.Time, times = 0, time.UnixMilli(n), append(times, n)
		case hasValue && c.Is(i, "RETRYCOUNT"):
			n, err = streamClaimInt(c, i+1, "RETRYCOUNT option")
			o.RetryCount = unlessNegative(n)
		case hasValue && c.Is(i, "LASTID"):
			o.LastID, err = streamID(c.Args[i+1], 0)
		default:
			err = Errorf("Unrecognized XCLAIM option %s", streamQuoted(c.Args[i]))
		}
	}
	return o, times, err
}

func xclaim(c *Call) error {
	const firstID = 5
	ids, _ := streamIDs(make([]stream.ID, 0, streamFewIDs), c.Args[firstID:]) // the options start at what is not an ID
	options, times, err := xclaimOptions(c, firstID+len(ids), make([]int64, 0, loggedTimes))
	if err != nil {
		return streamGroupError(c, cmp.Or(streamFindGroup(c, c.Args[1], c.Args[2]), err))
	}
	claimed, err := c.DB.XClaimWith(c.Args[1], c.Args[2], c.Args[3], options, ids...)
	if err == nil && len(times) == loggedTimes && c.handle.AppliesHistory() {
		err = loggedConsumerTimes(c, stream.Times{Seen: times[0], Active: times[1]})
	}
	c.streamReplyClaimed(claimed, options.JustID)
	return streamGroupError(c, err)
}

func (c *Call) streamReplyClaimed(entries []stream.Entry, justID bool) {
	if !justID {
		c.streamReplyEntries(entries)
		return
	}
	c.Out.Array(len(entries))
	for _, e := range entries {
		c.streamReplyID(e.ID)
	}
}

func xautoclaim(c *Call) error {
	minIdle, err := streamClaimInt(c, 4, "min-idle-time")
	o := command.XAutoClaimOptions{MinIdle: streamMillis(minIdle)}
	if err == nil {
		o.Start, err = streamStart(c.Args[5])
	}
	for i := 6; i < len(c.Args) && err == nil; i++ {
		switch {
		case c.Is(i, "COUNT") && i+1 < len(c.Args):
			i++
			if o.Count, err = c.Between(i, 1, math.MaxInt64/16); err != nil {
				err = ReplyError("ERR COUNT must be > 0")
			}
		case c.Is(i, "JUSTID"):
			o.JustID = true
		default:
			err = ErrSyntax
		}
	}
	if err != nil {
		return err
	}
	result, err := c.DB.XAutoClaim(c.Args[1], c.Args[2], c.Args[3], o)
	c.Out.Array(3)
	c.streamReplyID(result.Next)
	c.streamReplyClaimed(result.Entries, o.JustID)
	c.Out.Array(len(result.Gone))
	for _, id := range result.Gone {
		c.streamReplyID(id)
	}
	return streamGroupError(c, err)
}
