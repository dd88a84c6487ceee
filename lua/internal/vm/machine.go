package vm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	lua "github.com/yuin/gopher-lua"
)

const (
	// stepsPerPoll is some tens of microseconds.
	stepsPerPoll = 2048
	bytesPerStep = 16

	// Calls through metamethods use Go's stack, so these bound that too, to about 50 MB.
	maxLevels  = 200
	keptLevels = 3    // the outer ones, which are reused and may call more deeply
	deepCalls  = 8000 // in each of those
	maxCalls   = 200  // in another level

	// MaxValues is the most that a function may return, as in Lua 5.1.
	MaxValues = 8000
	maxStack  = 1 << 18 // values in all calls of a level
)

// Config bounds a machine.
type Config struct {
	MaxString int   // the most bytes that code may put into one string
	MaxGrowth int64 // the most bytes that a run may add to the live heap
	// Poll runs every few thousand steps. An error ends the run, and no pcall can catch it.
	Poll func() error
	// Kept returns the bytes that the owner keeps for the run. It is asked seldom.
	Kept func() int64
}

// Machine runs Lua code, one piece at a time. It is for one goroutine at a time.
type Machine struct {
	Config

	root    *lua.LState // only makes values, and other states
	levels  [keptLevels]*lua.LState
	deeper  []*lua.LState // the other levels in use, so that they can be weighed
	depth   int
	current *lua.LState // the running coroutine, or nil
	waiting []*lua.LState

	globals, environment    *lua.LTable // the second is the frozen view of the first
	frozen                  map[*lua.LTable]*lua.LTable
	globalsMeta, stringMeta *lua.LTable // frozen, for getmetatable
	enter                   *lua.LFunction

	full, resultless lua.LValue // see [Machine.SetResultless]

	steps   int
	stopped error
	line    int // where the last error was raised
	random  generator
	heap    heapWatch
}

// New returns a machine with Lua's standard library, less all that reaches outside.
func New(config Config) *Machine {
	m := &Machine{Config: config, heap: heapWatch{collected: new(atomic.Bool)}, frozen: map[*lua.LTable]*lua.LTable{}}
	m.heap.arm()
	m.root = lua.NewState(lua.Options{
		SkipOpenLibs: true, CallStackSize: maxCalls, RegistrySize: 256, RegistryGrowStep: 2048, RegistryMaxSize: maxStack,
	})
	m.globals = m.Strict(m.NewTable(0))
	m.environment, m.globalsMeta = m.Freeze(m.globals), m.Freeze(m.globals.Metatable.(*lua.LTable))
	m.enter = m.root.NewFunction(m.enterLevel)
	m.openCoroutine() // first, as it runs one of gopher-lua's functions in the root
	m.openBase()
	m.openString()
	m.openTable()
	m.openMath()
	m.openOperators()
	return m
}

// pulse is the context of every state. The interpreter asks it for its channel
// before each instruction, so it serves as a hook, and needs no goroutine or timer.
type pulse Machine

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

func (p *pulse) Done() <-chan struct{} {
	if p.steps++; (p.steps >= stepsPerPoll || p.heap.collected.Load()) && !(*Machine)(p).goesOn() {
		return closed
	}
	return nil
}

func (p *pulse) Err() error {
	if p.stopped != nil {
		return context.Canceled
	}
	return nil
}

func (*pulse) Deadline() (time.Time, bool) { return time.Time{}, false }
func (*pulse) Value(any) any               { return nil }

func machineOf(l *lua.LState) *Machine { return (*Machine)(l.Context().(*pulse)) }

// Work counts steps that Go code takes for the run, and returns why that is to end, or nil.
func (m *Machine) Work(steps int) error {
	if m.steps += min(steps, stepsPerPoll); m.steps >= stepsPerPoll {
		m.goesOn()
	}
	return m.stopped
}

// goesOn polls if that is due, and checks the heap. Once either has failed, the count of steps stays high, so that every later step fails too.
func (m *Machine) goesOn() bool {
	if m.stopped == nil && m.steps >= stepsPerPoll {
		m.stopped, m.steps = m.Poll(), 0
	}
	if m.stopped == nil {
		m.stopped = m.checkHeap()
	}
	if m.stopped != nil {
		m.steps = stepsPerPoll
	}
	return m.stopped == nil
}

// Error is an error that Lua code has not caught.
type Error struct {
	Value lua.LValue
	Line  int   // 0 if it is unknown
	Cause error // what Poll returned, if that has ended the run
}

func (e *Error) Error() string {
	if text, ok := ToString(e.Value); ok {
		return text
	}
	return "unknown error"
}

// Unwrap returns the cause, or nil.
func (e *Error) Unwrap() error { return e.Cause }

// Load returns compiled code as a function that sees the machine's globals.
func (m *Machine) Load(code *Code) *lua.LFunction {
	if !code.setsGlobals && m.Contents(m.environment) == m.globals { // it needs no guard, which triples the cost of a read
		return &lua.LFunction{Env: m.globals, Proto: code.proto}
	}
	return &lua.LFunction{Env: m.environment, Proto: code.proto}
}

// Run calls a function, and returns its first result or an [*Error].
func (m *Machine) Run(fn *lua.LFunction, args ...lua.LValue) (lua.LValue, error) {
	m.steps, m.stopped, m.line, m.random.seeded, m.heap.heapUse = 0, nil, 0, false, heapUse{}
	l := m.level()
	l.Push(fn)
	for _, arg := range args {
		l.Push(arg)
	}
	thrown := m.protect(l)
	if m.heap.collections > 1 || m.stopped != nil { // what it has built may be large, and calls that have ended still refer to it
		clear(m.levels[:])
	}
	if thrown != nil || m.stopped != nil {
		return nil, &Error{Value: thrown, Line: m.line, Cause: m.stopped}
	}
	result := l.Get(1)
	l.SetTop(0)
	return result, nil
}

func (m *Machine) newState(calls int) *lua.LState {
	m.root.Options.CallStackSize = calls
	l, _ := m.root.NewThread() // the root has no context, so there is none to cancel
	m.root.Options.CallStackSize = maxCalls
	l.SetContext((*pulse)(m))
	return l
}

// level returns a state for the next protected call, whose function and arguments the caller pushes.
func (m *Machine) level() *lua.LState {
	var l *lua.LState
	if m.depth >= keptLevels {
		l = m.newState(maxCalls)
	} else if l = m.levels[m.depth]; l == nil {
		l = m.newState(deepCalls)
		m.levels[m.depth] = l
	}
	l.SetTop(0)
	l.Push(m.enter)
	return l
}

// protect makes the call on a level's stack. It leaves the results there, or returns what was thrown.
func (m *Machine) protect(l *lua.LState) (thrown lua.LValue) {
	if outer := len(m.deeper); m.depth >= keptLevels {
		m.deeper = append(m.deeper, l)
		defer func() { m.deeper = slices.Delete(m.deeper, outer, outer+1) }()
	}
	m.depth++
	err := l.PCall(l.GetTop()-1, lua.MultRet, nil)
	m.depth--
	if err == nil {
		return nil
	}
	failure, _ := errors.AsType[*lua.ApiError](err) // PCall returns no other kind
	if failure.Type == lua.ApiErrorPanic && m.depth < keptLevels {
		m.levels[m.depth] = nil // its upvalues are still open
	}
	return failure.Object
}

// enterLevel is the first call of a level. It takes over the raising of errors, which PCall has just set.
func (m *Machine) enterLevel(l *lua.LState) int {
	l.Panic = throw
	l.Call(l.GetTop()-1, lua.MultRet)
	return l.GetTop()
}

// throw raises the value on top of the stack. A stack trace that is not empty
// keeps gopher-lua from making one, which takes memory for every tail call so far.
func throw(l *lua.LState) {
	for depth := range 3 {
		if source, line := position(l, depth); source != "" {
			machineOf(l).line = line
			break
		}
	}
	panic(&lua.ApiError{Type: lua.ApiErrorRun, Object: l.Get(-1), StackTrace: "omitted"})
}

// position returns where the function that many calls up is, or "" if it is not Lua code.
func position(l *lua.LState, depth int) (source string, line int) {
	frame, ok := l.GetStack(depth)
	if !ok {
		return "", 0
	}
	fn, _ := l.GetInfo("Slf", frame, nil)                            // it fails only for other letters
	if fn, ok := fn.(*lua.LFunction); ok && fn.Env == intrinsicEnv { // it stands for an operator of its caller
		return position(l, depth+1)
	}
	return frame.Source, frame.CurrentLine
}

func where(l *lua.LState, depth int) string {
	if source, line := position(l, depth); source != "" {
		return fmt.Sprintf("%s:%d: ", source, line)
	}
	return ""
}
