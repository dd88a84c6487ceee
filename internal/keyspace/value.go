package keyspace

import (
	"errors"

	"github.com/redkit/redkit/hyperloglog"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/set"
	"github.com/redkit/redkit/internal/str"
	"github.com/redkit/redkit/quicklist"
	"github.com/redkit/redkit/stream"
	"github.com/redkit/redkit/zset"
)

// Value is a boxed value: a *str.Buffer, *quicklist.List, *hash.Hash, *set.Set,
// *zset.Set or *stream.Stream. This file is all that the keyspace knows about them.
type Value interface {
	Len() int
	HeapSize() int
}

// Type is the type of a value, as the TYPE command names it.
type Type string

// The types of value.
const (
	TypeNone   Type = "none" // a missing key
	TypeString Type = "string"
	TypeList   Type = "list"
	TypeHash   Type = "hash"
	TypeSet    Type = "set"
	TypeZSet   Type = "zset"
	TypeStream Type = "stream"
)

// Limits says how large a value may be and stay in a compact encoding.
type Limits struct {
	List   quicklist.Options
	Hash   hash.Limits
	Set    set.Limits
	ZSet   zset.Limits
	Stream stream.Limits

	HyperLogLog hyperloglog.Limits
}

// DefaultLimits returns Redis's limits.
func DefaultLimits() Limits {
	return Limits{
		List: quicklist.Options{Fill: -2}, Hash: hash.DefaultLimits(), Set: set.DefaultLimits(), ZSet: zset.DefaultLimits(),
		Stream:      stream.DefaultLimits(),
		HyperLogLog: hyperloglog.DefaultLimits(),
	}
}

func (l *Limits) validate() error {
	if min(l.List.CompressDepth, l.Hash.Entries, l.Hash.Value, l.Set.IntsetEntries, l.Set.Entries, l.Set.Value, l.ZSet.MaxEntries, l.ZSet.MaxValue,
		l.Stream.NodeEntries, l.Stream.NodeBytes, l.HyperLogLog.SparseBytes) < 0 {
		return errors.New("an encoding limit is negative")
	}
	return nil
}

// form numbers the Go types of values.
type form uint8

const (
	fixedForm form = iota
	bufferForm
	listForm
	hashForm
	setForm
	zsetForm
	streamForm
)

// traits is what follows from a value's Go type.
type traits struct {
	kind  Type
	class Class
	boxing
}

var forms = [...]traits{
	fixedForm:  {TypeString, '$', boxingOf[str.Fixed]()},
	bufferForm: {TypeString, '$', boxingOf[str.Buffer]()},
	listForm:   {TypeList, 'l', boxingOf[quicklist.List]()},
	hashForm:   {TypeHash, 'h', boxingOf[hash.Hash]()},
	setForm:    {TypeSet, 's', boxingOf[set.Set]()},
	zsetForm:   {TypeZSet, 'z', boxingOf[zset.Set]()},
	streamForm: {TypeStream, 't', boxingOf[stream.Stream]()},
}

func formOf(v Value) form {
	switch v.(type) {
	case *str.Buffer:
		return bufferForm
	case *quicklist.List:
		return listForm
	case *hash.Hash:
		return hashForm
	case *set.Set:
		return setForm
	case *zset.Set:
		return zsetForm
	case *stream.Stream:
		return streamForm
	}
	return fixedForm
}

func traitsOf(v Value) *traits { return &forms[formOf(v)] }

func typeOf(v Value) Type { return traitsOf(v).kind }

// isVacant reports whether v has no elements, and is of a type whose key then goes.
func isVacant(v Value) bool {
	kind := typeOf(v)
	return kind != TypeString && kind != TypeStream && v.Len() == 0
}

// maxKeySize is the most that a key takes with the struct of its value, whatever the type.
func maxKeySize(keyLen int) (size int) {
	for i := range forms {
		size = max(size, forms[i].keySize(keyLen))
	}
	return size
}

func cloneOf(v Value) Value {
	switch v := v.(type) {
	case *str.Buffer:
		return v.Clone()
	case *quicklist.List:
		return new(v.Clone())
	case *hash.Hash:
		return new(v.Clone())
	case *set.Set:
		return new(v.Clone())
	case *zset.Set:
		return new(v.Clone())
	case *stream.Stream:
		return new(v.Clone())
	}
	return v // a str.Fixed is never edited
}

func encodingOf(v Value) string {
	switch v := v.(type) {
	case *quicklist.List:
		return "quicklist"
	case *hash.Hash:
		return v.Encoding()
	case *set.Set:
		return v.Encoding()
	case *zset.Set:
		return string(v.Encoding())
	case *stream.Stream:
		return "stream"
	}
	return "raw"
}

// isCompact reports whether v is one small block of bytes, which is cheap to copy.
func isCompact(v Value) bool {
	const oneNode = 9 << 10
	switch encodingOf(v) {
	case "ziplist", "intset":
		return true
	case "raw", "quicklist":
		return v.HeapSize() <= oneNode
	}
	return false
}
