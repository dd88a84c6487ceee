package resp

import (
	"strconv"
	"strings"
)

// Kind is the type of a value. Most are the byte that starts it on the wire.
type Kind byte

// The kinds of RESP2, and then those that RESP3 adds.
const (
	Simple    Kind = '+'
	Error     Kind = '-'
	Integer   Kind = ':'
	Bulk      Kind = '$'
	Array     Kind = '*'
	Null      Kind = '_' // RESP2 writes it as a bulk string of length -1
	NullArray Kind = 'N' // an array of length -1, in RESP2 only

	Boolean   Kind = '#'
	Double    Kind = ','
	BigNumber Kind = '('
	Verbatim  Kind = '='
	Map       Kind = '%'
	Set       Kind = '~'
	Push      Kind = '>'

	// A Reader turns the first into an Error, and skips the second.
	bulkError Kind = '!'
	attribute Kind = '|'
)

// width returns how many values follow for each one that an aggregate's header counts.
func (k Kind) width() int64 {
	if k == Map || k == attribute {
		return 2
	}
	return 1
}

// Value is a reply. It owns its memory.
type Value struct {
	Kind   Kind
	Text   string  // of a string or an error; a Double or a BigNumber as it was written
	Format string  // of a Verbatim
	Int    int64   // of an Integer; 1 or 0 for a Boolean
	Elems  []Value // of an aggregate; a Map has its keys and values in turn
}

// String returns one line that tells any two values apart, such as *["a" :1 nil].
func (v Value) String() string {
	switch v.Kind {
	case Null:
		return "nil"
	case NullArray:
		return "*nil"
	case Bulk:
		return strconv.Quote(v.Text)
	case Integer, Boolean:
		return string(v.Kind) + strconv.FormatInt(v.Int, 10)
	case Array, Map, Set, Push:
		elems := make([]string, len(v.Elems))
		for i, e := range v.Elems {
			elems[i] = e.String()
		}
		return string(v.Kind) + "[" + strings.Join(elems, " ") + "]"
	default:
		return string(v.Kind) + v.Format + strconv.Quote(v.Text)
	}
}
