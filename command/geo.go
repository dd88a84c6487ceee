package command

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/geohash"
	"github.com/redkit/redkit/zset"
)

// The causes that the GEO commands have.
var (
	ErrCoordinates  = errors.New("the longitude is not within 180 degrees, or the latitude within 85.05112878")
	ErrGeoUnit      = errors.New("the unit is not a positive number of metres")
	ErrGeoShape     = errors.New("the search needs a radius or a box, of a size that is not negative")
	ErrNoSuchMember = errors.New("no such member")
)

// GeoPoint is a Longitude and a Latitude, in degrees. As in Redis, the map ends 85.05112878 degrees from the equator.
// Its method Valid reports whether it is on the map.
type GeoPoint = geohash.Point

// GeoLocation is a member of a geospatial index and its place.
type GeoLocation struct {
	Member              string
	Longitude, Latitude float64
}

// GeoUnit is a unit of distance, in metres.
type GeoUnit float64

// Redis's units.
const (
	Meters     GeoUnit = 1
	Kilometers GeoUnit = 1000
	Feet       GeoUnit = 0.3048
	Miles      GeoUnit = 1609.34
)

func (u GeoUnit) valid() bool { return u > 0 && u <= math.MaxFloat64 }

// GeoAddOptions are the conditions of GEOADD. Both together are ErrOptions.
type GeoAddOptions struct {
	NX bool // only add new members
	XX bool // only move members that exist
}

// GeoAdd gives members their places, to within half a metre, and returns how many are new. A missing key
// is created. The index is a sorted set whose scores are geohashes, so ZRem removes from it. O(log n) for each.
func (c *Commands) GeoAdd(key string, locations ...GeoLocation) (added int, err error) {
	result, err := c.GeoAddWith(key, GeoAddOptions{}, locations...)
	return result.Added, err
}

// GeoAddWith is [Commands.GeoAdd] with conditions.
func (c *Commands) GeoAddWith(key string, options GeoAddOptions, locations ...GeoLocation) (ZAddResult, error) {
	members := slices.Grow(make([]Z, 0, 8), len(locations)) // a few stay on the stack
	for _, l := range locations {
		p := GeoPoint{Longitude: l.Longitude, Latitude: l.Latitude}
		if !p.Valid() {
			return ZAddResult{}, &Error{Command: "GEOADD", Key: strings.Clone(key), Err: ErrCoordinates}
		}
		members = append(members, Z{Member: l.Member, Score: float64(geohash.Encode(p))})
	}
	result, _, err := c.zadd("GEOADD", key, ZAddOptions{NX: options.NX, XX: options.XX}, false, members)
	return result, err
}

func geoPlace(z *zset.Set, member string) (GeoPoint, bool) {
	score, ok := z.Score(member)
	if !ok {
		return GeoPoint{}, false
	}
	return geohash.Decode(geohash.FromScore(score)), true
}

// OptionalPoint is the place of a member that may be missing.
type OptionalPoint struct {
	GeoPoint
	OK bool
}

// GeoPos returns the places of members. A missing key has none. O(1) for each.
func (c *Reads) GeoPos(key string, members ...string) ([]OptionalPoint, error) {
	return c.geoPlaces("GEOPOS", key, members)
}

func (c *Reads) geoPlaces(name, key string, members []string) ([]OptionalPoint, error) {
	places := make([]OptionalPoint, len(members))
	if err := readCollection(c, name, key, func(z *zset.Set) {
		for i, member := range members {
			places[i].GeoPoint, places[i].OK = geoPlace(z, member)
		}
	}); err != nil {
		return nil, err
	}
	return places, nil
}

// GeoHash is [Reads.GeoPos] that gives standard geohashes of 11 characters.
func (c *Reads) GeoHash(key string, members ...string) ([]Optional, error) {
	places, err := c.geoPlaces("GEOHASH", key, members)
	if err != nil {
		return nil, err
	}
	hashes := make([]Optional, len(places))
	for i, p := range places {
		if p.OK {
			hashes[i] = Optional{geohash.Text(p.GeoPoint), true}
		}
	}
	return hashes, nil
}

// GeoDist returns the distance between two members, or false if the key or either is missing.
// It takes the Earth for a sphere, which makes an error of up to 0.5%. O(1).
func (c *Reads) GeoDist(key, from, to string, unit GeoUnit) (distance float64, ok bool, err error) {
	if !unit.valid() {
		return 0, false, &Error{Command: "GEODIST", Key: strings.Clone(key), Err: ErrGeoUnit}
	}
	places, err := c.geoPlaces("GEODIST", key, []string{from, to})
	if err != nil || !places[0].OK || !places[1].OK {
		return 0, false, err
	}
	return geohash.Distance(places[0].GeoPoint, places[1].GeoPoint) / float64(unit), true, nil
}
