package command

import (
	"math"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/geohash"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/zset"
)

// GeoQuery is a search of a geospatial index. Start with [Around] or [AroundMember], give
// it a Radius or a Box, and refine it with the other methods, in any order:
//
//	Around(13.36, 38.11).Radius(5, Kilometers).Count(10)   // the ten nearest within 5 km
//	AroundMember("depot").Box(400, 200, Meters).Desc()
type GeoQuery struct {
	center GeoPoint
	member string

	width, height float64 // both are a circle's radius
	unit          GeoUnit
	count         int
	order         float64 // what distances are multiplied by for sorting: 1, -1, or 0 for none

	fromMember, shaped, box, limited, anyFew bool
}

// Around searches from a place.
func Around(longitude, latitude float64) GeoQuery {
	return GeoQuery{center: GeoPoint{Longitude: longitude, Latitude: latitude}}
}

// AroundMember searches from a member's place, and finds it too. If the key lacks it, that is ErrNoSuchMember.
func AroundMember(member string) GeoQuery { return GeoQuery{member: member, fromMember: true} }

// Radius searches a circle. The results' distances are in the same unit.
func (q GeoQuery) Radius(radius float64, unit GeoUnit) GeoQuery {
	q = q.Box(radius, radius, unit)
	q.box = false
	return q
}

// Box searches a rectangle, whose width is measured at each member's own latitude.
func (q GeoQuery) Box(width, height float64, unit GeoUnit) GeoQuery {
	q.shaped, q.box, q.width, q.height, q.unit = true, true, width, height, unit
	return q
}

// Asc puts the nearest member first.
func (q GeoQuery) Asc() GeoQuery {
	q.order = 1
	return q
}

// Desc puts the farthest member first.
func (q GeoQuery) Desc() GeoQuery {
	q.order = -1
	return q
}

// Count keeps the n nearest members, in order, or with [GeoQuery.Desc] the n farthest. Less than 1 is ErrOutOfRange.
func (q GeoQuery) Count(n int) GeoQuery {
	q.limited, q.anyFew, q.count = true, false, n
	return q
}

// Any stops the search at the first n members that it meets, which is faster than [GeoQuery.Count].
func (q GeoQuery) Any(n int) GeoQuery {
	q.limited, q.anyFew, q.count = true, true, n
	return q
}

func (q *GeoQuery) check() error {
	switch {
	case !q.center.Valid():
		return ErrCoordinates
	case !q.shaped || !(q.width >= 0 && q.height >= 0): // so NaN fails too
		return ErrGeoShape
	case !q.unit.valid():
		return ErrGeoUnit
	case q.limited && q.count < 1:
		return ErrOutOfRange
	}
	return nil
}

// cut returns the order that the query implies, and the most members that it keeps.
func (q *GeoQuery) cut() (order float64, count int) {
	switch {
	case !q.limited:
		return q.order, math.MaxInt
	case q.order == 0 && !q.anyFew:
		return 1, q.count
	}
	return q.order, q.count
}

// GeoMatch is a member that a search has found.
type GeoMatch struct {
	Member   string
	Distance float64 // from the search's center, in its unit
	Hash     uint64  // the member's score
}

// Point returns the member's place.
func (m GeoMatch) Point() GeoPoint { return geohash.Decode(m.Hash) }

// GeoSearch returns the members in an area, in no order unless the query has one.
// A missing key has none. O(log n + k), where k members are in or near the area, plus sorting.
func (c *Reads) GeoSearch(key string, query GeoQuery) ([]GeoMatch, error) {
	return c.AppendGeoSearch(nil, key, query)
}

// AppendGeoSearch is [Reads.GeoSearch] that appends to dst.
func (c *Reads) AppendGeoSearch(dst []GeoMatch, key string, query GeoQuery) (matches []GeoMatch, err error) {
	matches = dst
	var op keyspace.Op
	if err = c.handle().Read(&op, "GEOSEARCH", key); err != nil {
		return dst, err
	}
	defer op.Close(&err)
	err = query.run(&op, key, func(f *geoFinder, z *zset.Set, area geohash.Area) error {
		f.find(z, &area, &query)
		matches = slices.Grow(matches, len(f.found))
		for _, m := range f.found {
			matches = append(matches, GeoMatch{m.Member, m.metres / float64(query.unit), geohash.FromScore(m.Score)})
		}
		return nil
	})
	return matches, err
}

// GeoStoreOptions are the flags of [Commands.GeoSearchStoreWith].
type GeoStoreOptions struct {
	Distances bool // the scores are the members' distances, and not their places
	// AsGeoRadius names the command and its event as the older GEORADIUS with STORE does.
	AsGeoRadius bool
}

// GeoSearchStore replaces destination, whatever its type and TTL, with an index of what [Reads.GeoSearch]
// finds in source, and returns how many members that is. If there are none it deletes destination.
func (c *Commands) GeoSearchStore(destination, source string, query GeoQuery) (stored int, err error) {
	return c.GeoSearchStoreWith(destination, source, query, GeoStoreOptions{})
}

// GeoSearchStoreWith is [Commands.GeoSearchStore] with flags.
func (c *Commands) GeoSearchStoreWith(destination, source string, query GeoQuery, options GeoStoreOptions) (stored int, err error) {
	name, event := "GEOSEARCHSTORE", "geosearchstore"
	if options.AsGeoRadius {
		name, event = "GEORADIUS", "georadiusstore"
	}
	var op keyspace.Op
	if err = c.handle().WriteAcross(&op, name, destination, source); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	op.Probe(source)
	var members []Z
	if err = query.run(&op, source, func(f *geoFinder, z *zset.Set, area geohash.Area) error {
		if !op.Replaying() {
			f.find(z, &area, &query)
		} else if !f.repeat(z, &area, &query) {
			return &keyspace.UncertainError{What: "GEO store whose members depend on rounding", Key: strings.Clone(destination)}
		}
		members = make([]Z, len(f.found))
		for i, m := range f.found {
			if members[i] = m.Z; options.Distances {
				members[i].Score = m.metres / float64(query.unit)
			}
		}
		return nil
	}); err != nil {
		return 0, err
	}
	// The log gets the result, as another server may break a tie or round a distance differently.
	if stored, err = zstore(&op, destination, members, event); stored > 0 && op.Logging() {
		op.Log("DEL", destination)
		op.Log("ZADD", destination)
		for _, m := range members {
			zlogScore(&op, m.Score)
			op.LogMore(m.Member)
		}
	}
	return stored, err
}

// run calls search with the key's index and the query's area, unless the key is missing. The finder is only lent.
func (q *GeoQuery) run(op *keyspace.Op, key string, search func(*geoFinder, *zset.Set, geohash.Area) error) error {
	if err := q.check(); err != nil {
		return err
	}
	z, err := keyspace.Get[*zset.Set](op, key)
	if z == nil {
		return err
	}
	center := q.center
	if q.fromMember {
		var ok bool
		if center, ok = geoPlace(z, q.member); !ok {
			return ErrNoSuchMember
		}
	}
	var area geohash.Area
	if width, height := q.width*float64(q.unit), q.height*float64(q.unit); q.box {
		area = geohash.Box(center, width, height)
	} else {
		area = geohash.Circle(center, width)
	}
	f := geoFinders.Get().(*geoFinder) //nolint:forcetypeassert // it holds nothing else
	defer f.release()
	return search(f, z, area)
}
