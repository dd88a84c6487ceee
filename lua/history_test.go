package lua_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/bridge"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/rig"
	"github.com/redkit/redkit/lua"
)

// A script is logged by its effects, so what any commands do in one comes back without the engine.
func TestHistoriesInScriptsReplay(t *testing.T) {
	const script = `redis.pcall(unpack(ARGV)) return redis.call('incr', 'scripts')`
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	contents := func(db *redkit.DB) rig.Contents {
		snapshot, err := rig.Dump(bridge.Open(db).Handle.Store(), now.UnixMilli())
		require.NoError(t, err)
		return snapshot.Contents
	}
	for seed := range uint64(3) {
		options := redkit.Options{Dir: t.TempDir(), Fsync: redkit.FsyncNever, Clock: func() time.Time { return now }}
		db := openWith(t, options, lua.Options{})
		commands, err := history.New(history.Options{Seed: seed, Length: 1500, Now: now.UnixMilli(), FieldTTLs: true})
		require.NoError(t, err)
		for c := range commands {
			_, err := db.Do(t.Context(), slices.Concat([]string{"EVAL", script, "0"}, c.Args)...)
			require.NoError(t, err, "seed %d: %.80q", seed, c.Args)
		}
		want := contents(db)
		require.Greater(t, len(want), 5)
		require.NoError(t, db.Close())
		require.NoError(t, contents(openPlain(t, options)).Diff(want, 0), "seed %d", seed)
	}
}
