package compat

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
)

// crowdedPlaces returns a GEOADD of members that share few places, around one that is often near a pole or the date line.
func crowdedPlaces(rng *rand.Rand, key string, degrees float64) []string {
	longitude := []float64{360*rng.Float64() - 180, 180}[rng.IntN(4)/3]
	latitude := []float64{170*rng.Float64() - 85, 84, -84}[rng.IntN(3)]
	places := make([][]string, 1+rng.IntN(40))
	for i := range places {
		places[i] = []string{
			fmt.Sprint(math.Remainder(longitude+4*degrees*(2*rng.Float64()-1), 360)),
			fmt.Sprint(min(max(latitude+degrees*(2*rng.Float64()-1), -85.05112878), 85.05112878)),
		}
	}
	add := []string{"GEOADD", key, places[0][0], fmt.Sprint(latitude), "center"} // which is not on the map's edge
	for i := range 1 + rng.IntN(1<<(3+rng.IntN(6))) {
		add = append(append(add, places[rng.IntN(len(places))]...), strconv.Itoa(i))
	}
	return add
}

// Searches here cut through ties, and reach over a pole or to the map's edge.
func TestLoggedGeoStoresKeepTheServersMembers(t *testing.T) {
	for _, p := range realserver.All {
		redis, rng := p.Start(t).Dial(t), rand.New(rand.NewPCG(1, 2))
		require.NoError(t, withRig(keyspace.DefaultLimits(), func(ours *rig.Rig) error {
			replayer := dispatch.NewReplayer(ours.Handle())
			for round := range 120 {
				key, degrees := strconv.Itoa(round), math.Ldexp(45, -rng.IntN(1+rng.IntN(14)))
				add := crowdedPlaces(rng, key, degrees)
				redis.Must(add...)
				require.NoError(t, replayer.Apply(0, add))
				size := func() string { return fmt.Sprint(250 * degrees * rng.Float64()) }
				count := strconv.Itoa(1 + rng.IntN(len(add)/3))
				for _, options := range [][]string{{}, {"COUNT", count}, {"COUNT", count, "DESC"}, {"COUNT", count, "ANY"}} {
					shape := [][]string{{"BYRADIUS", size(), "km"}, {"BYBOX", size(), size(), "mi"}}[rng.IntN(2)]
					search := slices.Concat([]string{"GEOSEARCHSTORE", "found", key, "FROMMEMBER", "center"}, shape, options)
					redis.Must(search...)
					require.NoError(t, replayer.Apply(0, search))
					found, err := ours.Send("ZRANGE", "found", "0", "-1")
					require.NoError(t, err)
					require.Equal(t, rig.Leaves(redis.Must("ZRANGE", "found", "0", "-1")), rig.Leaves(found), "%s: %v", p.Name, search)
				}
			}
			return nil
		}))
	}
}
