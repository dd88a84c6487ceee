package dispatch

import (
	"github.com/redkit/redkit/internal/glob"
	"github.com/redkit/redkit/internal/keyspace"
)

// These are the subcommands that need no script engine.
func init() {
	register(Spec{Name: "function", Arity: -2, Subcommands: []Spec{
		{Name: "flush", Arity: -2, Flags: Write | NoScript, Run: functionFlush},
		{Name: "list", Arity: -2, Flags: NoScript, Run: functionList},
	}})
}

// Wide runs fn as an op that may read any key, inside the session's transaction if there is one.
func (s *Session) Wide(name string, fn func(*keyspace.Op) error) (err error) {
	var op keyspace.Op
	if err = s.handle.ReadWide(&op, name); err != nil {
		return err
	}
	defer op.Close(&err)
	return fn(&op)
}

func functionFlush(c *Call) (err error) {
	if len(c.Args) > 3 || len(c.Args) == 3 && !c.Is(2, "SYNC") && !c.Is(2, "ASYNC") {
		return ReplyError("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	var op keyspace.Op
	if err = c.handle.WriteWide(&op, "FUNCTION FLUSH"); err != nil {
		return err
	}
	defer op.Close(&err)
	if len(op.Libraries()) > 0 {
		op.SetLibraries(nil)
		op.Log("FUNCTION", "FLUSH")
	}
	return c.ReplyOK(nil)
}

func functionList(c *Call) error {
	pattern, named, withCode := "*", false, false
	for i := 2; i < len(c.Args); i++ {
		switch {
		case c.Is(i, "WITHCODE") && !withCode:
			withCode = true
		case !c.Is(i, "LIBRARYNAME") || named:
			return Errorf("Unknown argument %s", quoted(c.Args[i], maxQuoted))
		case i+1 == len(c.Args):
			return ReplyError("ERR library name argument was not given")
		default:
			i++
			pattern, named = c.Args[i], true
		}
	}
	return c.Wide("FUNCTION LIST", func(op *keyspace.Op) error {
		list, n := c.Out.Defer(), 0
		for _, library := range op.Libraries() {
			if !glob.MatchFold(pattern, library.Name) {
				continue
			}
			n++
			fields := c.StartFields()
			fields.Text("library_name", library.Name)
			fields.Text("engine", library.Engine)
			fields.Name("functions").Array(0) // only an engine can tell which it registers
			if withCode {
				fields.Text("library_code", library.Code)
			}
			fields.End()
		}
		c.Out.EndArray(list, n)
		return nil
	})
}
