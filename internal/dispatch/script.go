package dispatch

import (
	"context"
	"errors"
	"time"

	"github.com/redkit/redkit/internal/keyspace"
)

// Engine is what package lua gives a store. The commands are in every
// table, and fail with [ErrNoEngine] until a store has one.
type Engine interface {
	keyspace.Engine

	// Run runs a script in a transaction of the session, and appends its reply.
	Run(ctx context.Context, s *Session, script Script) error
	// Running returns the script that has been running for a while, or nil. It does not wait.
	Running() *Running

	// LoadScript compiles a script into the cache, and returns its digest.
	LoadScript(source string) (digest string, err error)
	HasScript(digest string) bool
	FlushScripts()

	// Adopt runs the fresh libraries, which are among all, and checks that no two functions
	// share a name. Like Functions, it needs a wide op to be open.
	Adopt(ctx context.Context, all, fresh []keyspace.Library) error
	// Functions returns what each of the store's libraries registers.
	Functions(ctx context.Context, all []keyspace.Library) ([][]Function, error)

	// Usage does not wait for a running script.
	Usage() EngineUsage
}

// ScriptKind says how a [Script] is named.
type ScriptKind uint8

// The ways to name a script.
const (
	BySource ScriptKind = iota
	ByDigest
	ByFunction
)

// Script is a request to run one. Its strings may be views of the caller's buffer.
type Script struct {
	Kind       ScriptKind
	Name       string // its source, its digest, or the function's name
	Keys, Args []string
	ReadOnly   bool
	Command    []string // for FUNCTION STATS
}

// Running describes a script that is running. It never changes.
type Running struct {
	Function bool
	Name     string
	Command  []string
	Since    time.Time
	Kill     func() (killed bool) // false once the script has written
}

// Busy returns the reply to a client that would have to wait for the script.
func (r *Running) Busy() error {
	if r.Function {
		return ReplyError("BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE.")
	}
	return ReplyError("BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.")
}

// EngineUsage counts what an engine holds.
type EngineUsage struct {
	Scripts, ScriptBytes, EvictedScripts int64
	Libraries, Functions                 int64 // as of their last use
}

// Host is a server's part in the scripts of its client.
type Host interface {
	// BeginScript hears of the command that starts a script.
	BeginScript(command []string)
	// RunForScript runs a script's command, or refuses it if refusal is not nil. Either way it appends one reply.
	RunForScript(spec *Spec, args []string, refusal error) error
}

// ErrNoEngine is the cause when a script is sent to a store that has no engine.
var ErrNoEngine = errors.New("scripting is off: the program has not called lua.Enable")

// RelayedError is the error of a script's command, which the script has passed on.
type RelayedError struct {
	Reply ReplyError
	Cause error
}

func (e *RelayedError) Error() string { return string(e.Reply) }

// Unwrap returns the reply and the command's own error.
func (e *RelayedError) Unwrap() []error { return []error{e.Reply, e.Cause} }

// ErrorText returns the reply for an error of this command.
func (s *Spec) ErrorText(err error) string { return s.errorText(err) }

// EngineOf returns a store's engine, or nil.
func EngineOf(store *keyspace.Store) Engine {
	engine, _ := store.Engine().(Engine)
	return engine
}

// scripting adapts a handler that needs the engine.
func scripting(handler func(*Call, Engine) error) func(*Call) error {
	return func(c *Call) error {
		engine := EngineOf(c.handle.Store())
		if engine == nil {
			return ErrNoEngine
		}
		return handler(c, engine)
	}
}

func init() {
	for name, kind := range map[string]ScriptKind{"eval": BySource, "evalsha": ByDigest, "fcall": ByFunction} {
		const flags = Scripted | NoScript | Stale
		register(
			Spec{Name: name, Arity: -3, Flags: flags, FindKeys: CountedKeys(2), Run: scriptRunner(kind)},
			Spec{Name: name + "_ro", Arity: -3, Flags: flags | ReadOnly, FindKeys: CountedKeys(2), Run: scriptRunner(kind)})
	}
	register(Spec{Name: "script", Arity: -2, Subcommands: []Spec{
		{Name: "load", Arity: 3, Flags: NoScript | Stale, Run: scripting(func(c *Call, e Engine) error {
			digest, err := e.LoadScript(c.Args[2])
			return c.ReplyBulk(digest, true, err)
		})},
		{Name: "exists", Arity: -3, Flags: NoScript, Run: scripting(scriptExists)},
		{Name: "flush", Arity: -2, Flags: NoScript, Run: scriptFlush},
		{Name: "kill", Arity: 2, Flags: NoScript, Run: scriptKiller(false)},
		{Name: "debug", Arity: 3, Flags: NoScript, Run: func(c *Call) error {
			if !c.Is(2, "NO") {
				return ReplyError("ERR redkit has no Lua debugger")
			}
			return c.ReplyOK(nil)
		}},
		{Name: "help", Arity: 2, Flags: Loading | Stale, Run: func(c *Call) error {
			return c.ReplyHelp("SCRIPT <subcommand> manages the scripts of EVAL and EVALSHA.",
				"LOAD <script>", "    Compile a script into the cache, and return its digest.",
				"EXISTS <digest> [<digest> ...]", "    Which of these scripts are in the cache.",
				"FLUSH [ASYNC|SYNC]", "    Empty the cache.",
				"KILL", "    End the running script, unless it has written.")
		}},
	}})
}

func scriptRunner(kind ScriptKind) func(*Call) error {
	return scripting(func(c *Call, e Engine) error {
		keys, err := c.Index(2)
		switch rest := c.Args[3:]; {
		case err != nil && kind == ByFunction:
			return ReplyError("ERR Bad number of keys provided")
		case err != nil:
			return err
		case keys > len(rest):
			return ReplyError("ERR Number of keys can't be greater than number of args")
		case keys < 0:
			return ReplyError("ERR Number of keys can't be negative")
		default:
			return e.Run(c.ctx, c.Session, Script{kind, c.Args[1], rest[:keys], rest[keys:], c.Spec.Flags.Has(ReadOnly), c.Args})
		}
	})
}

func scriptExists(c *Call, e Engine) error {
	c.Out.Array(len(c.Args) - 2)
	for _, digest := range c.Args[2:] {
		_ = c.ReplyBool(e.HasScript(digest), nil) // it returns the nil
	}
	return nil
}

func scriptFlush(c *Call) error {
	if len(c.Args) > 3 || len(c.Args) == 3 && !c.isAny(2, "SYNC", "ASYNC") {
		return ReplyError("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	if engine := EngineOf(c.handle.Store()); engine != nil {
		engine.FlushScripts()
	}
	return c.ReplyOK(nil)
}

// RunningScript returns the script that has been running in a store for a while, or nil.
func RunningScript(store *keyspace.Store) *Running {
	if engine := EngineOf(store); engine != nil {
		return engine.Running()
	}
	return nil
}

func scriptKiller(function bool) func(*Call) error {
	return func(c *Call) error {
		switch running := RunningScript(c.handle.Store()); {
		case running == nil:
			return ReplyError("NOTBUSY No scripts in execution right now.")
		case running.Function != function:
			return running.Busy()
		case !running.Kill():
			return ReplyError("UNKILLABLE Sorry the script already executed write commands against the dataset. " +
				"You can either wait the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.")
		}
		return c.ReplyOK(nil)
	}
}
