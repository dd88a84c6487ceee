package command

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/keyspace"
)

func on(h keyspace.Handle) Blocking { return Blocking{Commands{Reads(h)}} }

// fixture is a store with a clock that only the test moves, and no sweeper.
type fixture struct {
	Blocking
	t      testing.TB
	store  *keyspace.Store
	millis atomic.Int64
}

// newFixture opens a store that is checked and closed when the test ends.
func newFixture(t testing.TB, configure ...func(*keyspace.Settings)) *fixture {
	settings := keyspace.Settings{Limits: keyspace.DefaultLimits()}
	for _, change := range configure {
		change(&settings)
	}
	f := &fixture{t: t}
	f.millis.Store(1_800_000_000_000)
	var err error
	f.store, err = keyspace.New(keyspace.Config{Databases: 16, Clock: f.now}, settings)
	require.NoError(t, err)
	h, err := f.store.Handle(0)
	require.NoError(t, err)
	f.Blocking = on(h)
	t.Cleanup(func() {
		require.NoError(t, f.store.Check())
		require.NoError(t, f.store.Close())
	})
	return f
}

func (f *fixture) now() time.Time { return time.UnixMilli(f.millis.Load()) }

func (f *fixture) advance(d time.Duration) { f.millis.Add(d.Milliseconds()) }

// rolledBack runs fn in a transaction that then fails.
func (f *fixture) rolledBack(fn func(tx *Commands)) {
	var tx keyspace.Tx
	inside, abort := on(f.handle().In(&tx)), errors.New("abort")
	err := f.handle().Transact(f.t.Context(), "Update", keyspace.Rollback, &tx, nil, func() error {
		fn(&inside.Commands)
		return abort
	})
	require.ErrorIs(f.t, err, abort)
}

// listen has a function hear every change to a key from now on.
func (f *fixture) listen(hear func(keyspace.Change)) {
	f.store.ListenToBatches(func(changes []keyspace.Change) {
		for _, c := range changes {
			hear(c)
		}
	}, true)
}
