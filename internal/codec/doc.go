// Package codec translates between the keyspace's records and Redis's RDB
// format, for DUMP, RESTORE, saving and loading alike. It also has the digest,
// the one other place that looks inside every type of value.
//
//	in memory                  in a file
//	string                     string
//	list                       its nodes, compressed ones as they are
//	hash with field TTLs       field by field, in the target's layout
//	hash or zset in a ziplist  the ziplist
//	set in an intset           the intset
//	stream                     listpacks, cut anew; Redis's nodes are not ours
//	anything else              element by element
//
// Decoding chooses the encoding as Redis does, from the store's limits and not
// from the file, and adds the checks that package persist leaves to its caller.
package codec
