package codec

import (
	"encoding/binary"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/set"
	"github.com/redkit/redkit/quicklist"
	"github.com/redkit/redkit/stream"
	"github.com/redkit/redkit/zset"
)

// Digest hashes a key's database, name, type, deadline and contents, whatever
// their encoding. A sum of digests does not depend on the order of the keys.
func Digest(database int, r *keyspace.Record) uint64 { return digestKey(database, r, digestValue(r)) }

// LooseDigest is [Digest] without a stream's consumers, pending entries and
// counts of entries read, some changes to which real servers do not log.
func LooseDigest(database int, r *keyspace.Record) uint64 {
	if s, ok := r.Value.(*stream.Stream); ok {
		return digestKey(database, r, digestStream(s, false))
	}
	return Digest(database, r)
}

func digestKey(database int, r *keyspace.Record, value uint64) uint64 {
	d := chain(uint64(database), xxhash.Sum64String(r.Key))
	d = chain(d, xxhash.Sum64String(string(r.Type())))
	return chain(chain(d, uint64(r.Deadline)), value)
}

// chain hashes two numbers in their order.
func chain(first, second uint64) uint64 {
	var b [16]byte
	binary.LittleEndian.PutUint64(b[:], first)
	binary.LittleEndian.PutUint64(b[8:], second)
	return xxhash.Sum64(b[:])
}

func digestValue(r *keyspace.Record) (d uint64) {
	switch v := r.Value.(type) {
	case *quicklist.List:
		var text []byte
		for _, element := range v.All() {
			text = element.AppendTo(text[:0])
			d = chain(d, xxhash.Sum64(text))
		}
	case *hash.Hash:
		for f := range v.Fields() {
			field := chain(xxhash.Sum64String(f.Name), xxhash.Sum64String(f.Value))
			if f.Deadline != expire.None {
				field = chain(field, uint64(f.Deadline))
			}
			d += field
		}
	case *set.Set:
		for member := range v.All() {
			d += xxhash.Sum64String(member)
		}
	case *zset.Set:
		for member, score := range v.All() {
			if score == 0 {
				score = 0 // and not -0, which a ziplist from a file may hold
			}
			d += chain(xxhash.Sum64String(member), math.Float64bits(score))
		}
	case *stream.Stream:
		d = digestStream(v, true)
	default:
		d = xxhash.Sum64String(r.String())
	}
	return d
}
