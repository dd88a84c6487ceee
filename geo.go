package redkit

import "github.com/redkit/redkit/command"

// The arguments and results of the GEO commands.
type (
	// GeoPoint is a Longitude and a Latitude, in degrees.
	GeoPoint = command.GeoPoint
	// GeoLocation is a Member with its Longitude and Latitude.
	GeoLocation = command.GeoLocation
	// OptionalPoint is a GeoPoint, and whether the member was there: OK.
	OptionalPoint = command.OptionalPoint
	// GeoAddOptions are the conditions of GeoAddWith: NX and XX.
	GeoAddOptions = command.GeoAddOptions
	// GeoUnit is a unit of distance, in metres.
	GeoUnit = command.GeoUnit
	// GeoQuery is a search, such as Around(13.36, 38.11).Radius(5, Kilometers).Count(10).
	GeoQuery = command.GeoQuery
	// GeoMatch is a Member that a search has found, with its Distance and its Point.
	GeoMatch = command.GeoMatch
	// GeoStoreOptions are the flags of GeoSearchStoreWith, such as Distances.
	GeoStoreOptions = command.GeoStoreOptions
)

// Redis's units.
const (
	Meters     = command.Meters
	Kilometers = command.Kilometers
	Feet       = command.Feet
	Miles      = command.Miles
)

// The causes that the GEO commands have.
var (
	ErrCoordinates  = command.ErrCoordinates  // the place is off the map, which ends 85.05 degrees from the equator
	ErrGeoUnit      = command.ErrGeoUnit      // the unit is not a positive number of metres
	ErrGeoShape     = command.ErrGeoShape     // the query has no radius or box, or a negative one
	ErrNoSuchMember = command.ErrNoSuchMember // the member to search around is missing
)

// Around starts a query that searches from a place. It needs a Radius or a Box.
func Around(longitude, latitude float64) GeoQuery { return command.Around(longitude, latitude) }

// AroundMember is [Around] for the place of a member.
func AroundMember(member string) GeoQuery { return command.AroundMember(member) }
