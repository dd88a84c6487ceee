package compat

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

var registerKeys = [...]string{"register:0", "register:1", "register:2"}

type accessKind int

const (
	accessGet accessKind = iota
	accessSet
	accessSetEx
	accessSwap
	accessAppend
	accessTake
	accessPersist
	accessKinds
)

// access is what a call did to one key, and what it saw there: "" for a missing key.
// A call is a list of them, which must appear to happen at one instant.
type access struct {
	kind       accessKind
	key        int
	value, saw string
}

type register struct {
	value    string
	volatile bool
}

// registerModel lets a key with a TTL vanish between any two calls, but not during one, and never come back.
var registerModel = porcupine.Model{
	Init: func() any { return [len(registerKeys)]register{} },
	Step: func(state, input, _ any) (bool, any) {
		registers := state.([len(registerKeys)]register)
		var met [len(registerKeys)]bool
		for _, a := range input.([]access) {
			r := &registers[a.key]
			if a.kind != accessSet && a.kind != accessSetEx && !r.observe(a, met[a.key]) {
				return false, nil
			}
			met[a.key] = true
			switch a.kind {
			case accessSet, accessSetEx, accessSwap, accessTake:
				*r = register{a.value, a.kind == accessSetEx}
			case accessAppend:
				r.value += a.value
			case accessPersist:
				r.volatile = false
			}
		}
		return true, registers
	},
}

func (r *register) observe(a access, met bool) bool {
	missing := a.saw == "" || a.kind == accessAppend && a.saw == "0"
	if missing && r.volatile && !met {
		*r = register{}
	}
	if a.kind == accessAppend {
		return a.saw == strconv.Itoa(len(r.value))
	}
	return a.saw == r.value
}

// stringCommands is what a DB and a Tx have in common.
type stringCommands interface {
	Get(key string) (string, bool, error)
	Set(key, value string) error
	SetEx(key, value string, ttl time.Duration) error
	GetSet(key, value string) (string, bool, error)
	Append(key, suffix string) (int, error)
	GetDel(key string) (string, bool, error)
	GetEx(key string, expiry redkit.Expiry) (string, bool, error)
}

func (a *access) run(c stringCommands) (err error) {
	switch key := registerKeys[a.key]; a.kind {
	case accessGet:
		a.saw, _, err = c.Get(key)
	case accessSet:
		err = c.Set(key, a.value)
	case accessSetEx:
		err = c.SetEx(key, a.value, time.Millisecond)
	case accessSwap:
		a.saw, _, err = c.GetSet(key, a.value)
	case accessAppend:
		var length int
		length, err = c.Append(key, a.value)
		a.saw = strconv.Itoa(length - len(a.value))
	case accessTake:
		a.value = ""
		a.saw, _, err = c.GetDel(key)
	case accessPersist:
		a.saw, _, err = c.GetEx(key, redkit.Expiry{})
	}
	return err
}

// runAccesses yields after each, which gives others every chance to get in between.
func runAccesses(c stringCommands, call []access) (err error) {
	for i := range call {
		err = errors.Join(err, call[i].run(c))
		runtime.Gosched()
	}
	return err
}

func readRegisters(mget func(...string) ([]redkit.Optional, error)) (call []access, err error) {
	values, err := mget(registerKeys[:]...)
	for key, v := range values {
		call = append(call, access{kind: accessGet, key: key, saw: v.Value})
	}
	return call, err
}

// recorder makes random calls on a store whose tables keep growing and shrinking.
type recorder struct {
	t        *testing.T
	db, copy *redkit.DB
	// unguarded leaves out Update, to show that the checker notices.
	unguarded bool
	ticks     atomic.Int64
}

func newRecorder(t *testing.T) *recorder {
	r, start := &recorder{t: t}, time.Now()
	open := func(clock func() time.Time) *redkit.DB {
		db, err := redkit.Open(redkit.Options{Clock: clock})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, db.Close()) })
		return db
	}
	// A millisecond passes every few calls, so keys often die in the middle of one.
	r.db = open(func() time.Time { return start.Add(time.Duration(r.ticks.Load()) * 200 * time.Microsecond) })
	r.copy = open(func() time.Time { return start })

	var churner sync.WaitGroup
	t.Cleanup(churner.Wait)
	churner.Go(func() {
		const fillers = 4000
		for i := 0; t.Context().Err() == nil; i++ {
			if key := strconv.Itoa(i % fillers); i/fillers%2 == 0 {
				assert.NoError(t, r.db.SetEx(key, "filler", time.Hour))
			} else {
				_, err := r.db.Del(key)
				assert.NoError(t, err)
			}
			if i%16 == 0 {
				runtime.Gosched()
			}
		}
	})
	return r
}

func (r *recorder) randomCall(rng *rand.Rand) (call []access, err error) {
	ctx, errUndo := r.t.Context(), errors.New("undo")
	random := func(n int) []access {
		call := make([]access, n)
		for i := range call {
			call[i] = access{kind: accessKind(rng.IntN(int(accessKinds))), key: rng.IntN(len(registerKeys)), value: strconv.Itoa(1e8 + rng.IntN(1e8))}
		}
		return call
	}
	switch rng.IntN(12) {
	case 0:
		return readRegisters(r.db.MGet)
	case 1:
		call = random(2)
		call[0].kind, call[1].kind = accessSet, accessSet
		return call, r.db.MSet(
			redkit.KeyValue{Key: registerKeys[call[0].key], Value: call[0].value},
			redkit.KeyValue{Key: registerKeys[call[1].key], Value: call[1].value})
	case 2:
		err = r.db.View(ctx, func(tx *redkit.ReadTx) error {
			first, firstErr := readRegisters(tx.MGet)
			runtime.Gosched()
			second, secondErr := readRegisters(tx.MGet)
			call = append(first, second...)
			return errors.Join(firstErr, secondErr)
		})
		return call, err
	case 3:
		if call = random(4); r.unguarded {
			return call, runAccesses(r.db, call)
		}
		return call, r.db.Update(ctx, func(tx *redkit.Tx) error { return runAccesses(tx, call) })
	case 4:
		err = r.db.Update(ctx, func(tx *redkit.Tx) error { return errors.Join(runAccesses(tx, random(3)), errUndo) })
		assert.EqualError(r.t, err, errUndo.Error())
		return nil, nil
	case 5, 6, 7:
		call = random(1)
		call[0].kind = accessGet
	default:
		call = random(1)
	}
	return call, runAccesses(r.db, call)
}

// history records four clients, and snapshots as reads of every register.
func (r *recorder) history(seed uint64) []porcupine.Operation {
	const clients, calls = 4, 300
	_, err := r.db.Del(registerKeys[:]...)
	require.NoError(r.t, err)
	logs := make([][]porcupine.Operation, clients+1)
	var running, saver sync.WaitGroup
	for client := range clients {
		running.Go(func() {
			rng := rand.New(rand.NewPCG(seed, uint64(client)))
			for range calls {
				start := r.ticks.Add(1)
				call, err := r.randomCall(rng)
				logs[client] = append(logs[client], porcupine.Operation{ClientId: client, Input: call, Call: start, Return: r.ticks.Add(1)})
				assert.NoError(r.t, err)
			}
		})
	}
	var finished atomic.Bool
	saver.Go(func() {
		for more := true; more; more = !finished.Load() {
			var file bytes.Buffer
			start := r.ticks.Add(1)
			err := r.db.WriteSnapshot(r.t.Context(), &file)
			end := r.ticks.Add(1)
			assert.NoError(r.t, errors.Join(err, r.copy.LoadSnapshot(r.t.Context(), &file)))
			call, err := readRegisters(r.copy.MGet)
			assert.NoError(r.t, err)
			logs[clients] = append(logs[clients], porcupine.Operation{ClientId: clients, Input: call, Call: start, Return: end})
		}
	})
	running.Wait()
	finished.Store(true)
	saver.Wait()
	return slices.Concat(logs...)
}

func checkHistory(history []porcupine.Operation) porcupine.CheckResult {
	return porcupine.CheckOperationsTimeout(registerModel, history, time.Minute)
}

func TestHistoriesAreLinearizable(t *testing.T) {
	r := newRecorder(t)
	for seed := range uint64(40) {
		require.Equal(t, porcupine.Ok, checkHistory(r.history(seed)), "seed %d", seed)
	}
	assert.Greater(t, r.db.Stats().Expired, int64(100))
}

func TestCheckerCatchesMissingIsolation(t *testing.T) {
	r := newRecorder(t)
	r.unguarded = true
	for seed := range uint64(100) {
		if checkHistory(r.history(seed)) == porcupine.Illegal {
			return
		}
	}
	t.Fatal("calls made without a transaction passed for one")
}

func TestCheckerCatchesWrongExpiry(t *testing.T) {
	set, setEx := access{kind: accessSet, value: "v"}, access{kind: accessSetEx, value: "v"}
	alive, dead := access{saw: "v"}, access{}
	for name, c := range map[string]struct {
		calls [][]access
		want  porcupine.CheckResult
	}{
		"alive and then dead": {[][]access{{setEx}, {alive}, {dead}}, porcupine.Ok},
		"dead and then alive": {[][]access{{setEx}, {dead}, {alive}}, porcupine.Illegal},
		"dying during a call": {[][]access{{setEx}, {alive, dead}}, porcupine.Illegal},
		"dying without a TTL": {[][]access{{set}, {dead}}, porcupine.Illegal},
	} {
		var history []porcupine.Operation
		for i, call := range c.calls {
			history = append(history, porcupine.Operation{Input: call, Call: int64(2 * i), Return: int64(2*i + 1)})
		}
		assert.Equal(t, c.want, checkHistory(history), name)
	}
}
