package dispatch

import (
	"math"
	"strconv"
	"strings"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/stream"
)

func init() {
	register(
		Spec{Name: "xadd", Arity: -5, Flags: Write | DenyOOM | Fast, Keys: FirstKey, Run: xadd},
		Spec{Name: "xtrim", Arity: -4, Flags: Write, Keys: FirstKey, Run: xtrim},
		Spec{Name: "xdel", Arity: -3, Flags: Write | Fast, Keys: FirstKey, Run: xdel},
		Spec{Name: "xsetid", Arity: -3, Flags: Write | DenyOOM | Fast, Keys: FirstKey, Run: xsetid},
		Spec{Name: "xlen", Arity: 2, Flags: ReadOnly | Fast, Keys: FirstKey, Run: xlen},
		Spec{Name: "xrange", Arity: -4, Flags: ReadOnly, Keys: FirstKey, Run: xrange},
		Spec{Name: "xrevrange", Arity: -4, Flags: ReadOnly, Keys: FirstKey, Run: xrevrange},
	)
	registerErrors(
		ErrorText{stream.ErrIDTooSmall, "ERR The ID specified in XADD is equal or smaller than the target stream top item"},
		ErrorText{stream.ErrExhausted, "ERR The stream has exhausted the last possible ID, unable to add more items"},
		ErrorText{stream.ErrTooLarge, "ERR Elements are too large to be stored"},
		ErrorText{stream.ErrBelowDeleted, "ERR The ID specified in XSETID is smaller than current max_deleted_entry_id"},
		ErrorText{stream.ErrBelowTop, "ERR The ID specified in XSETID is smaller than the target stream top item"},
		ErrorText{stream.ErrBelowLength, "ERR The entries_added specified in XSETID is smaller than the target stream length"},
	)
}

const errStreamID ReplyError = "ERR Invalid stream ID specified as stream command argument"

// streamID reads "ms-seq", or "ms" with this sequence number.
func streamID(text string, seq uint64) (stream.ID, error) {
	const longest = 127
	msText, seqText, hasSeq := strings.Cut(text, "-")
	ms, ok := streamNumber(msText)
	if ok && hasSeq {
		seq, ok = streamNumber(seqText)
	}
	if !ok || len(text) > longest {
		return stream.ID{}, errStreamID
	}
	return stream.ID{Ms: ms, Seq: seq}, nil
}

// streamNumber reads half of an ID. As in C, spaces and a plus sign may lead, and zero may be negative.
func streamNumber(text string) (uint64, bool) {
	if text != "" && text[0] < '0' {
		if text = strings.TrimLeft(text, " \t\n\v\f\r"); strings.HasPrefix(text, "-") {
			n, err := strconv.ParseInt(text, 10, 64)
			return 0, err == nil && n == 0
		}
		text = strings.TrimPrefix(text, "+")
	}
	n, err := strconv.ParseUint(text, 10, 64)
	return n, err == nil
}

// streamEdge is streamID that also takes "-" and "+".
func streamEdge(text string, seq uint64) (stream.ID, error) {
	switch text {
	case "-":
		return stream.ID{}, nil
	case "+":
		return stream.MaxID(), nil
	}
	return streamID(text, seq)
}

// streamBound reads an end of a range. After "(" it is excluded, and inward steps over it.
func streamBound(text string, seq uint64, inward func(stream.ID) (stream.ID, bool), end string) (stream.ID, error) {
	if len(text) < 2 || text[0] != '(' {
		return streamEdge(text, seq)
	}
	id, err := streamID(text[1:], seq)
	if err != nil {
		return id, err
	}
	id, ok := inward(id)
	if !ok {
		return id, Errorf("invalid %s ID for the interval", end)
	}
	return id, nil
}

func streamStart(text string) (stream.ID, error) {
	return streamBound(text, 0, stream.ID.Next, "start")
}

func streamInterval(start, end string) (lo, hi stream.ID, err error) {
	if lo, err = streamStart(start); err == nil {
		hi, err = streamBound(end, math.MaxUint64, stream.ID.Prev, "end")
	}
	return lo, hi, err
}

// streamIDs appends IDs up to the first text that is not one.
func streamIDs(ids []stream.ID, texts []string) ([]stream.ID, error) {
	for _, text := range texts {
		id, err := streamID(text, 0)
		if err != nil {
			return ids, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// streamFewIDs is how many IDs of a command stay on the stack.
const streamFewIDs = 16

func (c *Call) streamReplyID(id stream.ID) {
	var text [stream.MaxIDLen]byte
	c.Out.BulkBytes(id.AppendTo(text[:0]))
}

func (c *Call) streamReplyEntry(e *stream.Entry) {
	c.Out.Array(2)
	c.streamReplyID(e.ID)
	fields := e.Len()
	if fields == 0 {
		c.Out.NullArray()
		return
	}
	c.Out.Array(2 * fields)
	for name, value := range e.Fields() {
		c.Out.Bulk(name)
		c.Out.Bulk(value)
	}
}

func (c *Call) streamReplyEntries(entries []stream.Entry) {
	c.Out.Array(len(entries))
	for i := range entries {
		c.streamReplyEntry(&entries[i])
	}
}

// streamTrimming is the options that XADD and XTRIM share.
type streamTrimming struct {
	stream.Trim
	limit           int
	given, hasLimit bool
	refs            streamRefs
}

// option reads the option at argument i, if it is one of these, and returns how many arguments it has.
func (t *streamTrimming) option(c *Call, i int) (taken int, err error) {
	switch more := len(c.Args) - 1 - i; {
	case c.handle.AppliesHistory() && t.refs.parse(c, i):
		return 1, nil
	case more == 0:
		return 0, nil
	case c.Is(i, "LIMIT"):
		if t.limit, err = c.Index(i + 1); err == nil && t.limit < 0 {
			err = ReplyError("ERR The LIMIT argument must be >= 0.")
		}
		t.hasLimit = true
		return 2, err
	case !c.Is(i, "MAXLEN") && !c.Is(i, "MINID"):
		return 0, nil
	case t.given:
		return 0, ReplyError("ERR syntax error, MAXLEN and MINID options at the same time are not compatible")
	case more > 1 && (c.Args[i+1] == "~" || c.Args[i+1] == "="):
		taken++
	}
	t.Trim, err = streamThreshold(c, i, i+taken+1)
	t.given, t.Approx = true, c.Args[i+taken] == "~"
	return taken + 2, err
}

func streamThreshold(c *Call, keyword, i int) (stream.Trim, error) {
	if c.Is(keyword, "MINID") {
		id, err := streamID(c.Args[i], 0)
		return stream.MinID(id), err
	}
	n, err := c.Index(i)
	if err == nil && n < 0 {
		err = ReplyError("ERR The MAXLEN argument must be >= 0.")
	}
	return stream.MaxLen(n), err
}

// finish checks the options together.
func (t *streamTrimming) finish(c *Call, required bool) error {
	switch {
	case t.limit > 0 && !t.given:
		return ReplyError("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy")
	case required && !t.given:
		return ReplyError("ERR syntax error, XTRIM must be called with a trimming strategy")
	case !t.hasLimit || c.handle.AppliesHistory(): // Redis logs an approximate trim as an exact one, with its limit
	case !t.Approx:
		return ReplyError("ERR syntax error, LIMIT cannot be used without the special ~ option")
	case t.limit == 0:
		t.Limit = -1
	default:
		t.Limit = t.limit
	}
	return nil
}

func xadd(c *Call) (err error) {
	var options command.XAddOptions
	var trim streamTrimming
	i := 2
	for taken := 1; i < len(c.Args) && c.Args[i] != "*" && taken > 0; i += taken {
		if c.Is(i, "NOMKSTREAM") {
			options.NoMkStream, taken = true, 1
		} else if taken, err = trim.option(c, i); err != nil {
			return err
		}
	}
	explicit := i < len(c.Args) && c.Args[i] != "*"
	if explicit {
		text := c.Args[i]
		if options.AutoSeq = strings.HasSuffix(text, "-*"); options.AutoSeq {
			text = text[:len(text)-1] + "0"
		}
		if options.ID, err = streamID(text, 0); err != nil {
			return err
		}
	}
	if err = trim.finish(c, false); err != nil {
		return err
	}
	fields := c.Args[min(i+1, len(c.Args)):]
	switch {
	case len(fields) == 0 || len(fields)%2 != 0:
		return c.WrongArity()
	case explicit && !options.AutoSeq && options.ID.IsZero():
		return ReplyError("ERR The ID specified in XADD must be greater than 0-0")
	case trim.refs.matter():
		return loggedXAdd(c, options, trim, fields)
	}
	options.Trim = trim.Trim
	id, added, err := c.DB.XAddWith(c.Args[1], options, fields...)
	if added {
		c.streamReplyID(id)
	} else {
		c.Out.Null()
	}
	return err
}

func xtrim(c *Call) error {
	var trim streamTrimming
	for i := 2; i < len(c.Args); {
		taken, err := trim.option(c, i)
		if err != nil {
			return err
		}
		if taken == 0 {
			return ErrSyntax
		}
		i += taken
	}
	if err := trim.finish(c, true); err != nil {
		return err
	}
	if trim.refs.matter() {
		return loggedTrim(c, trim)
	}
	return c.ReplyInt(c.DB.XTrim(c.Args[1], trim.Trim))
}

func xdel(c *Call) error {
	ids, invalid := streamIDs(make([]stream.ID, 0, streamFewIDs), c.Args[2:])
	if invalid == nil {
		return c.ReplyInt(c.DB.XDel(c.Args[1], ids...))
	}
	// Redis looks at the key first.
	entries, err := c.DB.XRangeN(c.Args[1], stream.ID{}, stream.ID{}, 0)
	if entries == nil {
		return c.ReplyInt(0, err)
	}
	return invalid
}

func xsetid(c *Call) error {
	last, err := streamID(c.Args[2], 0)
	var options command.XSetIDOptions
	for i := 3; i < len(c.Args) && err == nil; i += 2 {
		switch hasValue := i+1 < len(c.Args); {
		case hasValue && c.Is(i, "ENTRIESADDED"):
			options.EntriesAdded = new(int64)
			if *options.EntriesAdded, err = c.Int(i + 1); *options.EntriesAdded < 0 {
				err = ReplyError("ERR entries_added must be positive")
			}
		case hasValue && c.Is(i, "MAXDELETEDID"):
			if options.MaxDeletedID, err = streamID(c.Args[i+1], 0); last.Less(options.MaxDeletedID) {
				err = ReplyError("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id")
			}
		default:
			err = ErrSyntax
		}
	}
	if err != nil {
		return err
	}
	return c.ReplyOK(c.DB.XSetIDWith(c.Args[1], last, options))
}

func xlen(c *Call) error      { return c.ReplyInt(c.DB.XLen(c.Args[1])) }
func xrange(c *Call) error    { return streamRange(c, false) }
func xrevrange(c *Call) error { return streamRange(c, true) }

func streamRange(c *Call, backward bool) error {
	start, end := c.Args[2], c.Args[3]
	if backward {
		start, end = end, start
	}
	lo, hi, err := streamInterval(start, end)
	count := math.MaxInt
	for i := 4; i < len(c.Args) && err == nil; i += 2 {
		if !c.Is(i, "COUNT") || i+1 == len(c.Args) {
			return ErrSyntax
		}
		count, err = c.Index(i + 1)
	}
	if err != nil {
		return err
	}
	var entries []stream.Entry
	if backward {
		entries, err = c.DB.XRevRangeN(c.Args[1], hi, lo, count)
	} else {
		entries, err = c.DB.XRangeN(c.Args[1], lo, hi, count)
	}
	if entries != nil && count <= 0 {
		c.Out.NullArray()
	} else {
		c.streamReplyEntries(entries)
	}
	return err
}
