package replication_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/rig"
)

// The places are mirror images, so "west" and "east" are equally far from any point on the meridian between them.
var uncertainData = []string{
	"GEOADD places -1 10 west 1 10 east 0 50 far 180 0 edge", "RPUSH list c b a a", "MSET weight:a x weight:b y weight:c y", "SET result old",
}

// uncertainCommands returns stores whose result on a real Redis cannot be known from the data.
func uncertainCommands(t *testing.T) []string {
	db := open(t, redkit.Options{})
	_, err := db.GeoAdd("places", redkit.GeoLocation{Member: "west", Longitude: -1, Latitude: 10}, redkit.GeoLocation{Member: "east", Longitude: 1, Latitude: 10})
	require.NoError(t, err)
	metres, _, err := db.GeoDist("places", "west", "east", redkit.Meters)
	require.NoError(t, err)
	return []string{
		"GEOSEARCHSTORE result places FROMLONLAT 0 0 BYRADIUS 2000 km COUNT 1",
		"GEORADIUS places 0 0 9000 km COUNT 2 DESC STOREDIST result",
		"GEORADIUSBYMEMBER places west " + strconv.FormatFloat(metres, 'f', -1, 64) + " m STORE result",
		"GEOSEARCHSTORE result places FROMMEMBER west BYBOX " + strconv.FormatFloat(2*metres, 'f', -1, 64) + " 1000 m",
		"GEOSEARCHSTORE result places FROMMEMBER edge BYRADIUS 1 km",
		"SORT list BY weight:* ALPHA STORE result",
		"SORT list BY weight:* ALPHA LIMIT 3 1 STORE result",
	}
}

func TestAnUncertainResultIsFetchedInASnapshot(t *testing.T) {
	for _, line := range uncertainCommands(t) {
		synctest.Test(t, func(t *testing.T) {
			db, f, s, c := following(t, redkit.Options{}, uncertainData...)
			c.write(wire("MULTI", "SET other 1", line, "EXEC"))
			for range 2 { // it does not forget, if an attempt fails
				c = s.accept()
				require.Equal(t, "PSYNC ? -1", c.psync, line)
				assert.Equal(t, []string{"old", ""}, []string{get(t, db, "result"), get(t, db, "other")})
				require.NoError(t, c.Close())
			}
			c = s.accept()
			c.write(fullResync(snapshot(t, "SET result new")))
			require.NoError(t, f.Ready(patiently(t)))
			assert.Equal(t, "new", get(t, db, "result"))

			require.NoError(t, c.Close())
			assert.Equal(t, "PSYNC "+history+" 1", s.accept().psync)
		})
	}
}

func TestATieThatDecidesNothingIsApplied(t *testing.T) {
	db, _, _, c := following(t, redkit.Options{}, uncertainData...)
	for _, applied := range []struct {
		line string
		want []string
	}{
		{"GEOSEARCHSTORE result places FROMLONLAT 0 0 BYRADIUS 9000 km COUNT 2", []string{"east", "west"}},
		{"GEOSEARCHSTORE result places FROMMEMBER far BYRADIUS 0 m", []string{"far"}},
		{"SORT list BY weight:* ALPHA LIMIT 0 2 STORE result", []string{"a", "a"}},
	} {
		c.play(applied.line)
		reply, err := db.Do(t.Context(), "SORT_RO", "result", "ALPHA")
		require.NoError(t, err)
		assert.Equal(t, applied.want, rig.Leaves(reply), applied.line)
	}
}

func TestAnUncertainResultInALogIsRefusedOrSkipped(t *testing.T) {
	for _, line := range uncertainCommands(t) {
		options := redkit.Options{Dir: t.TempDir(), Fsync: redkit.FsyncNever, Logger: quiet}
		require.NoError(t, os.WriteFile(filepath.Join(options.Dir, "appendonly.aof"), []byte(wire(uncertainData...)+wire(line)), 0o600))
		_, err := redkit.Open(options)
		var refused *redkit.UnsupportedError
		require.ErrorAs(t, err, &refused, line)
		assert.Equal(t, "result", refused.Key)

		var skipped []string
		options.Persistence.SkipUnsupported = func(e *redkit.UnsupportedError) { skipped = append(skipped, e.Key) }
		assert.Equal(t, 5, open(t, options).Stats().Keys)
		assert.Equal(t, []string{"result"}, skipped)
	}
}
