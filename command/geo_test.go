package command

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/keyspace"
)

func (f *fixture) geoMembers(query GeoQuery) (members []string) {
	for _, m := range resultOf[[]GeoMatch](f.t)(f.GeoSearch("k", query)) {
		members = append(members, m.Member)
	}
	return members
}

// geoScatter adds n members to a square of one degree.
func (f *fixture) geoScatter(n int) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range n {
		resultOf[int](f.t)(f.GeoAdd("k", GeoLocation{strconv.Itoa(i), 10 + rng.Float64(), 50 + rng.Float64()}))
	}
}

func TestGeoSearchAtTheEdgesOfTheMap(t *testing.T) {
	f := newFixture(t)
	resultOf[int](t)(f.GeoAdd("k",
		GeoLocation{"west", 179.9, 0}, GeoLocation{"on the line", 180, 0}, GeoLocation{"east", -179.9, 0},
		GeoLocation{"here", 10, 85}, GeoLocation{"top", 10, 85.05112878}, GeoLocation{"over the pole", -170, 85}))
	assert.Equal(t, []string{"east", "on the line", "west"}, f.geoMembers(AroundMember("east").Radius(25, Kilometers).Asc()))
	assert.Equal(t, []string{"east", "on the line", "west"}, f.geoMembers(AroundMember("west").Box(50, 1, Kilometers).Desc()))
	assert.Equal(t, []string{"here", "top", "over the pole"}, f.geoMembers(AroundMember("here").Radius(1120, Kilometers).Asc()))
	assert.Len(t, f.geoMembers(Around(0, 0).Radius(math.Inf(1), Meters)), 6)
}

func TestGeoCountKeepsTheBest(t *testing.T) {
	f := newFixture(t)
	f.geoScatter(2000)
	circle := Around(10.5, 50.5).Radius(20, Miles)
	nearest, unsorted := f.geoMembers(circle.Asc()), f.geoMembers(circle)
	farthest := slices.Clone(nearest)
	slices.Reverse(farthest)
	require.Greater(t, len(nearest), 500)
	for _, n := range []int{1, 7, 400, math.MaxInt} {
		kept := min(n, len(nearest))
		assert.Equal(t, nearest[:kept], f.geoMembers(circle.Count(n)))
		assert.Equal(t, farthest[:kept], f.geoMembers(circle.Count(n).Desc()))
		assert.Equal(t, unsorted[:kept], f.geoMembers(circle.Any(n)))
	}
}

func TestGeoSortTellsCloseDistancesApart(t *testing.T) {
	f := newFixture(t)
	resultOf[int](t)(f.GeoAdd("k", GeoLocation{"a", -80.00001, 0}, GeoLocation{"b", -80, 0}, GeoLocation{"c", -80, 0}, GeoLocation{"d", -80.00002, 0}))
	everywhere := Around(80, 0).Radius(20_000, Kilometers)
	assert.Equal(t, []string{"b", "c", "a"}, f.geoMembers(everywhere.Count(3)))
	assert.Equal(t, []string{"d", "a", "b", "c"}, f.geoMembers(everywhere.Desc()))
}

func TestGeoStoreEvents(t *testing.T) {
	f, stored := newFixture(t), resultOf[int](t)
	var events []string
	f.listen(func(c keyspace.Change) { events = append(events, c.Event) })
	f.geoScatter(1)
	assert.Equal(t, 1, stored(f.GeoSearchStore("k", "k", AroundMember("0").Radius(0, Feet))))
	assert.Equal(t, 1, stored(f.GeoSearchStoreWith("to", "k", AroundMember("0").Radius(0, Feet), GeoStoreOptions{Distances: true, AsGeoRadius: true})))
	assert.Equal(t, []Z{{Member: "0"}}, resultOf[[]Z](t)(f.ZRangeWithScores("to", ZSpan{})))
	assert.Zero(t, stored(f.GeoSearchStore("to", "missing", AroundMember("0").Radius(1, Feet))))
	assert.Equal(t, []string{"zadd", "geosearchstore", "georadiusstore", "del"}, events)
}

func TestGeoRefusals(t *testing.T) {
	f := newFixture(t)
	_, err := f.GeoAdd("k", GeoLocation{"fine", 1, 1}, GeoLocation{"lost", math.NaN(), 1})
	require.ErrorIs(t, err, ErrCoordinates)
	assert.Zero(t, resultOf[int](t)(f.Exists("k")))
	_, _, err = f.GeoDist("k", "a", "b", 0)
	require.ErrorIs(t, err, ErrGeoUnit)

	f.geoScatter(1)
	for query, want := range map[GeoQuery]error{
		{}:                                       ErrGeoShape,
		Around(0, 0).Box(1, math.NaN(), Meters):  ErrGeoShape,
		Around(0, 0).Radius(-1, Meters):          ErrGeoShape,
		Around(0, 86).Radius(1, Meters):          ErrCoordinates,
		Around(0, 0).Radius(1, -1):               ErrGeoUnit,
		Around(0, 0).Radius(1, Meters).Count(0):  ErrOutOfRange,
		AroundMember("nobody").Radius(1, Meters): ErrNoSuchMember,
	} {
		_, err = f.GeoSearch("k", query)
		require.ErrorIs(t, err, want)
	}
}

func BenchmarkGeoSearch(b *testing.B) {
	f := newFixture(b)
	f.geoScatter(100_000)
	for _, kilometres := range []float64{0.5, 5} {
		b.Run(strconv.FormatFloat(kilometres, 'f', -1, 64)+"km", func(b *testing.B) {
			for b.Loop() {
				_, _ = f.GeoSearch("k", Around(10.5, 50.5).Radius(kilometres, Kilometers).Count(10))
			}
		})
	}
}
