package dispatch

import (
	"github.com/redkit/redkit/internal/prefetch"
	"github.com/redkit/redkit/resp"
)

// The methods here take a typed command's results as they come, so that most
// handlers are one line. Each returns the error, whose text then replaces the reply.

// ReplyOK replies OK.
func (c *Call) ReplyOK(err error) error {
	c.Out.OK()
	return err
}

// ReplyInt replies with an integer.
func (c *Call) ReplyInt(n int, err error) error { return c.ReplyInt64(int64(n), err) }

// ReplyInt64 replies with an integer.
func (c *Call) ReplyInt64(n int64, err error) error {
	c.Out.Int(n)
	return err
}

// ReplyBool replies with the integer 1 or 0, in RESP3 too.
func (c *Call) ReplyBool(yes bool, err error) error {
	if yes {
		return c.ReplyInt(1, err)
	}
	return c.ReplyInt(0, err)
}

// ReplyBulk replies with a string, or with nil if there is none.
func (c *Call) ReplyBulk(text string, ok bool, err error) error {
	if ok {
		c.Out.Bulk(text)
	} else {
		c.Out.Null()
	}
	return err
}

// ReplyBulks replies with an array of strings.
func (c *Call) ReplyBulks(texts []string, err error) error {
	c.Out.Array(len(texts))
	c.writeTexts(texts)
	return err
}

func (c *Call) writeTexts(texts []string) {
	for i, text := range texts {
		prefetch.Texts(texts, i, func(s string) string { return s })
		c.Out.Bulk(text)
	}
}

// ReplyHelp answers a HELP subcommand with one simple string a line.
func (c *Call) ReplyHelp(lines ...string) error {
	c.Out.Array(len(lines))
	for _, line := range lines {
		c.Out.Simple(line)
	}
	return nil
}

// StartScanReply writes what comes before the array of a scan's elements.
func (c *Call) StartScanReply(cursor uint64) {
	c.Out.Array(2)
	c.Out.BulkUint(cursor)
}

// Fields writes a map whose keys are names.
type Fields struct {
	out   *resp.Writer
	start resp.Mark
	count int
}

// StartFields starts a map. Call [Fields.End] after its last value.
func (c *Call) StartFields() Fields { return Fields{out: &c.Out, start: c.Out.Defer()} }

// Name writes a key, and returns the writer for its value.
func (f *Fields) Name(name string) *resp.Writer {
	f.count++
	f.out.Bulk(name)
	return f.out
}

// Text writes a key with a string.
func (f *Fields) Text(name, value string) { f.Name(name).Bulk(value) }

// Int writes a key with an integer.
func (f *Fields) Int(name string, value int64) { f.Name(name).Int(value) }

// End completes the map.
func (f *Fields) End() { f.out.EndMap(f.start, f.count) }
