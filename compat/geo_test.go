package compat

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
)

// Histories keep to a few places. This covers the map, at every scale, and compares the order of unsorted results too.
func TestGeoAllOverTheMap(t *testing.T) {
	redis, rng := realserver.Redis88.Start(t).Dial(t), rand.New(rand.NewPCG(1, 2))
	require.NoError(t, withRig(keyspace.DefaultLimits(), func(ours *rig.Rig) error {
		both := func(args ...string) {
			require.NoError(t, duel{ours, redis}.step(history.Command{Args: args}), args[:min(len(args), 12)])
		}
		for round := range 200 {
			key, degrees := strconv.Itoa(round), math.Ldexp(20, -rng.IntN(14))
			longitude, latitude := 360*rng.Float64()-180, 120*rng.Float64()-60
			add := []string{"GEOADD", key}
			for i := range 50 + rng.IntN(150) {
				add = append(add, fmt.Sprint(math.Remainder(longitude+degrees*(2*rng.Float64()-1), 360)), fmt.Sprint(latitude+degrees*(2*rng.Float64()-1)), strconv.Itoa(i))
			}
			both(add...)
			size := func() string { return fmt.Sprint(80 * degrees * rng.Float64()) }
			both("GEOSEARCH", key, "FROMMEMBER", "0", "BYRADIUS", size(), "km", "WITHDIST", "WITHCOORD")
			both("GEOSEARCH", key, "FROMMEMBER", "1", "BYBOX", size(), size(), "mi", "WITHDIST", "COUNT", "9", "ANY")
			both("GEOSEARCH", key, "FROMMEMBER", "2", "BYRADIUS", size(), "km", "COUNT", "5", "DESC")
			both("GEOHASH", key, "3", "4")

			both("GEORADIUSBYMEMBER", key, "5", "inf", "m", "STOREDIST", "distances")
			reply, err := ours.Send("ZSCORE", "distances", "6")
			require.NoError(t, err)
			got, _ := strconv.ParseFloat(reply.Text, 64)
			want, _ := strconv.ParseFloat(redis.Must("ZSCORE", "distances", "6").Text, 64)
			assert.InEpsilon(t, want, got, 1e-15)
		}
		return nil
	}))
}
