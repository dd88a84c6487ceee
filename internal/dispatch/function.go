package dispatch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/internal/glob"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// Function is what a library registers.
type Function struct {
	Name        string
	Description string // empty for none
	Flags       []string
}

// A store keeps only the source of its libraries, so a log replays with no engine.
func init() {
	register(Spec{Name: "function", Arity: -2, Subcommands: []Spec{
		{Name: "load", Arity: -3, Flags: Write | DenyOOM | NoScript, Run: functionLoad},
		{Name: "delete", Arity: 3, Flags: Write | NoScript, Run: functionDelete},
		{Name: "flush", Arity: -2, Flags: Write | NoScript, Run: functionFlush},
		{Name: "restore", Arity: -3, Flags: Write | DenyOOM | NoScript, Run: functionRestore},
		{Name: "list", Arity: -2, Flags: NoScript, Run: functionList},
		{Name: "dump", Arity: 2, Flags: NoScript, Run: functionDump},
		{Name: "stats", Arity: 2, Flags: NoScript, Run: scripting(functionStats)},
		{Name: "kill", Arity: 2, Flags: NoScript, Run: scriptKiller(true)},
		{Name: "help", Arity: 2, Flags: Loading | Stale, Run: func(c *Call) error {
			return c.ReplyHelp("FUNCTION <subcommand> manages the libraries whose functions FCALL runs.",
				"LOAD [REPLACE] <code>", "    Add a library, whose first line is #!lua name=<library>.",
				"DELETE <library>", "    Remove a library.",
				"FLUSH [ASYNC|SYNC]", "    Remove all libraries.",
				"LIST [LIBRARYNAME <pattern>] [WITHCODE]", "    The libraries and their functions.",
				"DUMP", "    All libraries, as a payload for RESTORE.",
				"RESTORE <payload> [APPEND|REPLACE|FLUSH]", "    Add the libraries of a payload.",
				"STATS", "    The running function, and counts.",
				"KILL", "    End the running function, unless it has written.")
		}},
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

// changeLibraries installs the libraries that edit makes of a copy of the store's. The fresh
// ones among them must satisfy the engine, unless they come from a log, where they once did.
func (c *Call) changeLibraries(fresh []keyspace.Library, edit func([]keyspace.Library) ([]keyspace.Library, error)) (err error) {
	if i := slices.IndexFunc(fresh, keyspace.Library.Foreign); i >= 0 {
		skipping, ok := c.Client.(*skipper)
		if !ok {
			return fmt.Errorf("%w: %w", Errorf("Engine '%s' not found", fresh[i].Engine), codec.Foreign(fresh[i]))
		}
		skipping.libraries = true
	}
	engine, checked := EngineOf(c.handle.Store()), len(fresh) > 0 && !c.handle.AppliesHistory()
	if checked && engine == nil {
		return ErrNoEngine
	}
	var op keyspace.Op
	if err = c.handle.WriteWide(&op, "FUNCTION"); err != nil {
		return err
	}
	defer op.Close(&err)
	next, err := edit(slices.Clone(op.Libraries()))
	if err != nil || len(next)+len(op.Libraries()) == 0 {
		return err
	}
	if err = op.ReserveLibraries(next); err != nil {
		return err
	}
	if checked {
		if err = engine.Adopt(c.ctx, next, fresh); err != nil {
			return err
		}
	}
	op.SetLibraries(next)
	op.Log(c.Args...)
	return nil
}

func findLibrary(all []keyspace.Library, name string) int {
	return slices.IndexFunc(all, func(library keyspace.Library) bool { return library.Name == name })
}

func functionLoad(c *Call) error {
	last := len(c.Args) - 1
	for i := 2; i < last; i++ {
		if !c.Is(i, "REPLACE") {
			return Errorf("Unknown option given: %s", quoted(c.Args[i], maxQuoted))
		}
	}
	library, err := keyspace.ParseLibrary(strings.Clone(c.Args[last]))
	if err != nil {
		return err
	}
	return c.ReplyBulk(library.Name, true, c.changeLibraries([]keyspace.Library{library}, func(all []keyspace.Library) ([]keyspace.Library, error) {
		i := findLibrary(all, library.Name)
		switch {
		case i < 0:
			return append(all, library), nil
		case last == 2:
			return nil, Errorf("Library '%s' already exists", library.Name)
		}
		all[i] = library
		return all, nil
	}))
}

func functionDelete(c *Call) error {
	return c.ReplyOK(c.changeLibraries(nil, func(all []keyspace.Library) ([]keyspace.Library, error) {
		i := findLibrary(all, c.Args[2])
		if i < 0 {
			return nil, ReplyError("ERR Library not found")
		}
		return slices.Delete(all, i, i+1), nil
	}))
}

func (c *Call) functionUsage() error {
	return Errorf("unknown subcommand or wrong number of arguments for '%s'. Try FUNCTION HELP.", c.Args[1])
}

func functionFlush(c *Call) error {
	switch {
	case len(c.Args) > 3:
		return c.functionUsage()
	case len(c.Args) == 3 && !c.isAny(2, "SYNC", "ASYNC"):
		return ReplyError("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	return c.ReplyOK(c.changeLibraries(nil, func([]keyspace.Library) ([]keyspace.Library, error) { return nil, nil }))
}

func functionDump(c *Call) error {
	return c.Wide("FUNCTION DUMP", func(op *keyspace.Op) error {
		payload, err := codec.DumpLibraries(op.Libraries())
		return c.ReplyBulk(payload, true, err)
	})
}

func functionRestore(c *Call) error {
	switch {
	case len(c.Args) > 4:
		return c.functionUsage()
	case len(c.Args) == 4 && !c.isAny(3, "APPEND", "REPLACE", "FLUSH"):
		return ReplyError("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.")
	}
	fresh, err := codec.RestoreLibraries(c.Args[2])
	if errors.Is(err, persist.ErrChecksum) || errors.Is(err, persist.ErrVersion) {
		return fmt.Errorf("%w: %w", ReplyError("ERR DUMP payload version or checksum are wrong"), err)
	} else if err != nil {
		return err
	}
	return c.ReplyOK(c.changeLibraries(fresh, func(all []keyspace.Library) ([]keyspace.Library, error) {
		if c.Is(3, "FLUSH") {
			all = nil
		}
		position := make(map[string]int, len(all)+len(fresh))
		for i, library := range all {
			position[library.Name] = i
		}
		for _, library := range fresh {
			switch i, exists := position[library.Name]; {
			case !exists:
				position[library.Name], all = len(all), append(all, library)
			case c.Is(3, "REPLACE"):
				all[i] = library
			default:
				return nil, Errorf("Library %s already exists", library.Name)
			}
		}
		return all, nil
	}))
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
	return c.Wide("FUNCTION LIST", func(op *keyspace.Op) (err error) {
		functions := make([][]Function, len(op.Libraries())) // only an engine can tell which they register
		if engine := EngineOf(c.handle.Store()); engine != nil {
			if functions, err = engine.Functions(c.ctx, op.Libraries()); err != nil {
				return err
			}
		}
		list, n := c.Out.Defer(), 0
		for i, library := range op.Libraries() {
			if !glob.MatchFold(pattern, library.Name) {
				continue
			}
			n++
			fields := c.StartFields()
			fields.Text("library_name", library.Name)
			fields.Text("engine", library.Engine)
			fields.Name("functions").Array(len(functions[i]))
			for _, f := range functions[i] {
				c.describeFunction(f)
			}
			if withCode {
				fields.Text("library_code", library.Code)
			}
			fields.End()
		}
		c.Out.EndArray(list, n)
		return nil
	})
}

func (c *Call) describeFunction(f Function) {
	fields := c.StartFields()
	fields.Text("name", f.Name)
	if out := fields.Name("description"); f.Description == "" {
		out.Null()
	} else {
		out.Bulk(f.Description)
	}
	fields.Name("flags").Set(len(f.Flags))
	for _, flag := range f.Flags {
		c.Out.Simple(flag)
	}
	fields.End()
}

func functionStats(c *Call, e Engine) error {
	running := e.Running()
	if running != nil && !running.Function {
		return running.Busy()
	}
	fields := c.StartFields()
	if out := fields.Name("running_script"); running != nil {
		script := c.StartFields()
		script.Text("name", running.Name)
		script.Name("command").Bulks(running.Command)
		script.Int("duration_ms", time.Since(running.Since).Milliseconds())
		script.End()
	} else {
		out.Null()
		err := c.Wide("FUNCTION STATS", func(op *keyspace.Op) error {
			_, err := e.Functions(c.ctx, op.Libraries()) // which brings the counts up to date
			return err
		})
		if err != nil {
			return err
		}
	}
	fields.Name("engines").Map(1)
	c.Out.Bulk("LUA")
	counts, usage := c.StartFields(), e.Usage()
	counts.Int("libraries_count", usage.Libraries)
	counts.Int("functions_count", usage.Functions)
	counts.End()
	fields.End()
	return nil
}
