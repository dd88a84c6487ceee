package command

import "github.com/redkit/redkit/internal/keyspace"

// These take a handle, which only redkit's own packages can get. They are
// functions so that they stay out of the methods of DB and Tx.

// On is not for users, who call redkit.Open. It returns the commands that run on a handle.
func On(h keyspace.Handle) Blocking { return Blocking{Commands{Reads{h}}} }

// WireGeoRadiusStore is not for users. It is GEORADIUS STORE: [Commands.GeoSearchStoreWith] with another name for its event.
func WireGeoRadiusStore(h keyspace.Handle, destination, source string, query GeoQuery, options GeoStoreOptions) (stored int, err error) {
	c := On(h)
	return c.geoStore("GEORADIUS", "georadiusstore", destination, source, &query, options)
}

// WirePFToDense is not for users. It is PFDEBUG TODENSE.
func WirePFToDense(h keyspace.Handle, key string) (converted bool, err error) {
	c := On(h)
	return c.pfToDense(key)
}
