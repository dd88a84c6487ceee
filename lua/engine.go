package lua

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/pubsub"
	"github.com/redkit/redkit/lua/internal/modules"
	"github.com/redkit/redkit/lua/internal/vm"
)

// engine is the [dispatch.Engine] of one store. Scripts are transactions, which run one at a time, so one machine serves all.
type engine struct {
	Options
	cache    cache
	commands func() *dispatch.Table // for the scripts of a caller that is not a server's client

	stopped                     atomic.Bool
	running                     atomic.Pointer[dispatch.Running]
	libraryCount, functionCount atomic.Int64

	// The transaction keeps others out, but for goroutines that share a Tx. It comes before mu.
	mu           sync.Mutex
	machine      *vm.Machine // nil until it is needed
	resetModules func()
	loadGlobals  *lua.LTable // what a library sees while it loads
	keys, argv   *globalList
	libraries    libraries
	loading      *library
	run          run
	args         []string // room for a command
	replies      []byte   // and for its reply
}

func newEngine(options Options, broker *pubsub.Broker) *engine {
	e := &engine{Options: options}
	e.cache.maxBytes = options.CacheBytes
	e.commands = sync.OnceValue(func() *dispatch.Table {
		publish := func(name string, kind pubsub.Kind) dispatch.Spec {
			return dispatch.Spec{Name: name, Arity: 3, Flags: dispatch.PubSub, Run: func(c *dispatch.Call) error {
				return c.ReplyInt(broker.Publish(new(c.Handle()), kind, c.Args[1], c.Args[2]))
			}}
		}
		return dispatch.NewTable(publish("publish", pubsub.Channel), publish("spublish", pubsub.Shard),
			dispatch.Spec{Name: "time", Arity: 1, Run: e.time})
	})
	return e
}

// time answers TIME, which stands still in a script.
func (e *engine) time(c *dispatch.Call) error {
	if e.run.now.IsZero() {
		e.run.now = c.Handle().Store().Time()
	}
	return c.ReplyBulks([]string{strconv.FormatInt(e.run.now.Unix(), 10), strconv.Itoa(e.run.now.Nanosecond() / 1000)}, nil)
}

// begin takes the machine for a run, which [engine.end] follows.
func (e *engine) begin(r run) {
	e.mu.Lock()
	if e.machine == nil {
		e.machine = vm.New(vm.Config{MaxString: e.MaxString, MaxGrowth: e.MaxHeapGrowth, Poll: e.poll, Kept: e.footprint})
		e.resetModules = modules.Open(e.machine)
		e.openRedis()
		e.keys, e.argv = newGlobalList(e.machine, "KEYS"), newGlobalList(e.machine, "ARGV")
	}
	e.resetModules()
	e.run = r
}

func (e *engine) end() {
	if e.run.state != nil {
		e.running.Store(nil)
	}
	e.run = run{}
	e.mu.Unlock()
}

// run is the state of the running script, or of a library that loads.
type run struct {
	ctx     context.Context //nolint:containedctx // The machine polls it.
	session *dispatch.Session
	request dispatch.Script
	name    string // the digest, or the function's

	readOnly bool
	full     bool // the store was at its memory cap, and the script has not said allow-oom
	resp3    bool // what redis.setresp has chosen
	wrote    bool
	now      time.Time
	failure  commandFailure

	state    *atomic.Int32 // nil until others can see the script
	deadline time.Time     // of a library
}

// The states of a script that others can see. It leaves the first only once.
const (
	killable = iota
	written
	killed
)

var errLoadTimeout = errors.New("FUNCTION LOAD timeout")

// poll decides whether the run goes on. Most scripts end before the first poll, and so never pay for being seen.
func (e *engine) poll() error {
	r := &e.run
	switch {
	case e.stopped.Load():
		return keyspace.ErrClosed
	case e.loading != nil:
		if time.Now().After(r.deadline) {
			return errLoadTimeout
		}
	case r.state == nil:
		e.announce()
	case r.state.Load() == killed:
		return ErrKilled
	}
	return r.ctx.Err()
}

// footprint returns the bytes that the script's writes have added to the heap.
func (e *engine) footprint() (bytes int64) {
	if e.run.wrote {
		_ = e.run.session.Wide("script", func(op *keyspace.Op) error { // if the store has closed, the next poll says so
			bytes = op.Footprint()
			return nil
		})
	}
	return bytes
}

func (e *engine) announce() {
	r, state := &e.run, new(atomic.Int32)
	if r.state = state; r.wrote {
		state.Store(written)
	}
	running := &dispatch.Running{Function: r.request.Kind == dispatch.ByFunction, Name: r.name, Since: time.Now()}
	running.Kill = func() bool { return state.CompareAndSwap(killable, killed) || state.Load() == killed }
	if running.Function {
		for _, arg := range r.request.Command {
			running.Command = append(running.Command, strings.Clone(arg))
		}
	}
	e.running.Store(running)
}

func (e *engine) Running() *dispatch.Running { return e.running.Load() }

func (e *engine) Stop() { e.stopped.Store(true) }

func (e *engine) Usage() dispatch.EngineUsage {
	usage := e.cache.usage()
	usage.Libraries, usage.Functions = e.libraryCount.Load(), e.functionCount.Load()
	return usage
}

// program is a script or a function, ready to run.
type program struct {
	name  string
	flags flags
	code  *vm.Code       // of a script
	fn    *lua.LFunction // of a function
}

func (e *engine) Run(ctx context.Context, s *dispatch.Session, request dispatch.Script) (err error) {
	var p *program
	if request.Kind != dispatch.ByFunction { // before the transaction, as compiling is slow
		if p, err = e.cache.find(request); err != nil {
			return err
		}
	}
	// A script's own error undoes nothing, as in Redis, so it must not reach the transaction.
	var failure error
	ownTransaction := !s.InTransaction()
	err = s.Transact(ctx, "script", keyspace.Abortable, nil, func() error {
		e.begin(run{ctx: ctx, session: s, request: request})
		defer e.end()
		failure = e.execute(p)
		if _, stopped := errors.AsType[*interruption](failure); e.run.wrote && (stopped || ownTransaction && undoesScript(failure)) {
			return s.Wide("script", func(op *keyspace.Op) error {
				op.Abort(failure)
				return nil
			})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return failure
}

// undoesScript reports whether the store has refused a command for a reason that Redis would mostly have found at the start.
func undoesScript(err error) bool {
	return errors.Is(err, keyspace.ErrCrossSlot) || errors.Is(err, keyspace.ErrOutOfMemory) || errors.Is(err, keyspace.ErrTooLarge)
}

// execute runs a script, or with nil the function that the request names.
func (e *engine) execute(p *program) (err error) {
	if p == nil {
		if p, err = e.findFunction(); err != nil {
			return err
		}
	}
	if err = e.admit(p); err != nil {
		return err
	}
	s := e.run.session
	defer s.SetHandle(s.Handle()) // a script's SELECT ends with it
	defer e.keys.release()        // after the reply, which may be that table
	defer e.argv.release()
	result, err := e.runProgram(p)
	if thrown, ok := errors.AsType[*vm.Error](err); ok {
		return e.describe(thrown)
	}
	return e.reply(result)
}

// admit refuses a script whose flags promise more than the store can give, before it has done anything.
func (e *engine) admit(p *program) error {
	r := &e.run
	r.name, r.readOnly = p.name, r.request.ReadOnly || p.flags&noWrites != 0
	writes := p.flags&declared != 0 && p.flags&noWrites == 0
	var op keyspace.Op
	var err error
	if h := r.session.Handle(); !writes {
		err = h.ReadWide(&op, "script") // which fails if the transaction has ended
	} else if err = h.WriteWide(&op, "script"); err == nil && r.request.ReadOnly {
		op.Close(&err)
		return dispatch.ReplyError("ERR Can not execute a script with write flag using *_ro command.")
	}
	if err != nil {
		return err
	}
	if err = confine(&op, r, p); err != nil {
		op.Close(&err)
		return err
	}
	r.full = op.Full() && p.flags&allowOOM == 0
	if op.Close(&err); writes && r.full {
		return keyspace.ErrOutOfMemory
	}
	if r.session.Host != nil {
		r.session.Host.BeginScript(r.request.Command)
	}
	return err
}

// confine applies a cluster's rules, if the store has them. The declared keys choose the script's slot.
func confine(op *keyspace.Op, r *run, p *program) error {
	if p.flags&noCluster != 0 && r.session.Handle().Confined() {
		return dispatch.ReplyError("ERR Can not run script on cluster, 'no-cluster' flag is set.")
	}
	return op.Confine(r.request.Keys...)
}
