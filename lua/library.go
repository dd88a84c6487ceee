package lua

import (
	"context"
	"errors"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/lua/internal/vm"
)

const (
	// loadTime is how long a library may take to register its functions, as in Redis.
	loadTime = 500 * time.Millisecond
	// reloadTime is for one that is in the store already, and must not lose its functions to a slow moment.
	reloadTime = 10 * time.Second
)

// library is a [keyspace.Library] that has run.
type library struct {
	code      string
	described []dispatch.Function
	programs  map[string]*program // by name in lower case
}

// libraries is what the machine has made of a store's. The store has the truth: a rollback,
// a log or a snapshot may replace that at any time, and the engine follows when it is next used.
type libraries struct {
	source    []keyspace.Library
	byName    map[string]*library
	functions map[string]*program
}

func (e *engine) Adopt(ctx context.Context, all, fresh []keyspace.Library) error {
	e.begin(run{ctx: ctx})
	defer e.end()
	loaded := make(map[string]*library, len(all))
	for _, source := range fresh {
		lib, err := e.load(source.Code, loadTime)
		if err != nil {
			return err
		}
		loaded[source.Name] = lib
	}
	return e.install(all, loaded)
}

func (e *engine) Functions(ctx context.Context, all []keyspace.Library) ([][]dispatch.Function, error) {
	e.begin(run{ctx: ctx})
	defer e.end()
	if err := e.follow(all); err != nil {
		return nil, err
	}
	functions := make([][]dispatch.Function, len(all))
	for i, source := range all {
		functions[i] = e.libraries.byName[source.Name].described
	}
	return functions, nil
}

func (e *engine) findFunction() (*program, error) {
	err := e.run.session.Wide("FCALL", func(op *keyspace.Op) error { return e.follow(op.Libraries()) })
	if err != nil {
		return nil, err
	}
	if p := e.libraries.functions[strings.ToLower(e.run.request.Name)]; p != nil {
		return p, nil
	}
	return nil, dispatch.ReplyError("ERR Function not found")
}

// follow catches up with the store, whose slice never changes, so its address identifies it.
func (e *engine) follow(all []keyspace.Library) error {
	if known := e.libraries.source; len(known) == len(all) && (len(all) == 0 || &known[0] == &all[0]) {
		return nil
	}
	return e.install(all, map[string]*library{})
}

// install makes all the engine's libraries. Those in fresh have just run, and must not take a
// name that another has. Any other is data already: if it fails, it only lacks its functions.
func (e *engine) install(all []keyspace.Library, fresh map[string]*library) error {
	next := libraries{all, make(map[string]*library, len(all)), map[string]*program{}}
	for _, source := range all {
		lib := e.libraries.byName[source.Name]
		if fresh[source.Name] != nil {
			continue
		} else if lib == nil || lib.code != source.Code {
			var err error
			if lib, err = e.load(source.Code, reloadTime); err != nil {
				if _, stopped := errors.AsType[*interruption](err); stopped {
					return err
				}
				e.Logger.Warn("a function library does not load", "library", source.Name, "error", err)
				lib = &library{code: source.Code}
			}
		}
		next.add(source.Name, lib)
	}
	for name, lib := range fresh {
		if taken := next.add(name, lib); taken != "" {
			return dispatch.Errorf("Function %s already exists", taken)
		}
	}
	e.libraries = next
	e.libraryCount.Store(int64(len(all)))
	e.functionCount.Store(int64(len(next.functions)))
	return nil
}

// add returns the name of a function that another library has, if there is one.
func (l *libraries) add(name string, lib *library) (taken string) {
	l.byName[name] = lib
	for key, p := range lib.programs {
		if l.functions[key] != nil {
			taken = p.name
		} else {
			l.functions[key] = p
		}
	}
	return taken
}

func (e *engine) load(source string, limit time.Duration) (*library, error) {
	code, err := vm.Compile(withoutShebang(source), functionChunk)
	if err != nil {
		return nil, dispatch.Errorf("Error compiling function: %v", err)
	}
	lib := &library{code: source, programs: map[string]*program{}}
	e.loading, e.run.deadline = lib, time.Now().Add(limit)
	e.machine.WithGlobals(e.loadGlobals, func() { _, err = e.machine.Run(e.machine.Load(code)) })
	e.loading = nil
	thrown, failed := errors.AsType[*vm.Error](err)
	switch {
	case failed && thrown.Cause == nil:
		return nil, dispatch.Errorf("Error registering functions: %s", errorText(thrown.Value))
	case errors.Is(err, errLoadTimeout) || errors.Is(err, ErrMemory):
		return nil, dispatch.Errorf("Error registering functions: ERR %v", thrown.Cause)
	case failed:
		return nil, interrupted(thrown.Cause, "")
	case len(lib.programs) == 0:
		return nil, dispatch.ReplyError("ERR No functions registered")
	}
	return lib, nil
}

// registerFunction takes a name and a function, or one table of named arguments.
func (e *engine) registerFunction(c vm.Call) int {
	if e.loading == nil {
		return fail(c, "redis.register_function can only be called on FUNCTION LOAD command")
	}
	p, description := &program{flags: declared}, ""
	var named bool
	switch c.Count() {
	case 1:
		description = readRegistration(c, p)
	case 2:
		if p.name, named = vm.ToString(c.Arg(1)); !named {
			return fail(c, "first argument to redis.register_function must be a string")
		}
		if p.fn, _ = c.Arg(2).(*lua.LFunction); p.fn == nil {
			return fail(c, "second argument to redis.register_function must be a function")
		}
	default:
		return fail(c, "wrong number of arguments to redis.register_function")
	}
	if err := keyspace.CheckFunctionName(p.name); err != nil {
		return fail(c, err.Error())
	}
	lib, key := e.loading, strings.ToLower(p.name)
	if lib.programs[key] != nil {
		return fail(c, "Function already exists in the library")
	}
	lib.programs[key] = p
	lib.described = append(lib.described, dispatch.Function{Name: p.name, Description: description, Flags: p.flags.names()})
	return 0
}

func readRegistration(c vm.Call, p *program) (description string) {
	t, ok := c.Arg(1).(*lua.LTable)
	if !ok {
		fail(c, "calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments).")
	}
	named := false
	for key, v := vm.Next(t, lua.LNil); key != lua.LNil; key, v = vm.Next(t, key) {
		name, kind := strings.ToLower(lua.LVAsString(key)), "string"
		switch name {
		case "function_name":
			p.name, ok = vm.ToString(v)
			named = true
		case "description":
			description, ok = vm.ToString(v)
		case "callback":
			p.fn, ok = v.(*lua.LFunction)
			kind = "function"
		case "flags":
			readFlags(c, v, &p.flags)
		default:
			fail(c, "unknown argument given to redis.register_function")
		}
		if !ok {
			fail(c, name+" argument given to redis.register_function must be a "+kind)
		}
	}
	if !named {
		fail(c, "redis.register_function must get a function name argument")
	} else if p.fn == nil {
		fail(c, "redis.register_function must get a callback argument")
	}
	return description
}

func readFlags(c vm.Call, list lua.LValue, f *flags) {
	t, ok := list.(*lua.LTable)
	if !ok {
		fail(c, "flags argument to redis.register_function must be a table representing function flags")
	}
	for i := 1; t.RawGetInt(i) != lua.LNil; i++ {
		if !f.add(strings.ToLower(lua.LVAsString(t.RawGetInt(i)))) {
			fail(c, "unknown flag given")
		}
	}
}
