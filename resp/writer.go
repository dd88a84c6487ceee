package resp

import (
	"slices"
	"strconv"

	"github.com/redkit/redkit/internal/number"
)

// Writer appends replies to a buffer. The zero value writes RESP2.
//
// An aggregate is its header, such as [Writer.Array], followed by its elements.
// No method allocates, except to grow the buffer.
type Writer struct {
	Buf   []byte // what has been written; the owner sends it and cuts it back
	RESP3 bool

	// Limit, unless it is zero, bounds a reply that repeats a large value. Once Buf is
	// longer, bulk strings are left out and Overflowed is set: Buf must then not be sent.
	Limit      int
	Overflowed bool
}

// header appends a kind and a number.
func header(b []byte, kind Kind, n int64) []byte {
	switch {
	case uint64(n) < 10:
		return append(b, byte(kind), '0'+byte(n), '\r', '\n')
	case uint64(n) < 100:
		return append(b, byte(kind), '0'+byte(n/10), '0'+byte(n%10), '\r', '\n')
	}
	return append(strconv.AppendInt(append(b, byte(kind)), n, 10), '\r', '\n')
}

// AppendCommand appends a command, in the form that clients send.
func AppendCommand[T string | []byte](dst []byte, args ...T) []byte {
	w := Writer{Buf: dst}
	writeBulks(&w, args)
	return w.Buf
}

func writeBulks[T string | []byte](w *Writer, texts []T) {
	w.Array(len(texts))
	for _, text := range texts {
		writeBulk(w, text)
	}
}

// line turns line breaks into spaces, as they would let text pass for a further reply.
func (w *Writer) line(kind Kind, text string) {
	b := append(append(w.Buf, byte(kind)), text...)
	for i := len(b) - len(text); i < len(b); i++ {
		if b[i] == '\r' || b[i] == '\n' {
			b[i] = ' '
		}
	}
	w.Buf = append(b, '\r', '\n')
}

// either writes one of two fixed replies.
func (w *Writer) either(resp2, resp3 string) {
	if w.RESP3 {
		w.Buf = append(w.Buf, resp3...)
	} else {
		w.Buf = append(w.Buf, resp2...)
	}
}

// OK writes the simple string OK.
func (w *Writer) OK() { w.Buf = append(w.Buf, "+OK\r\n"...) }

// Simple writes a simple string. Line breaks become spaces.
func (w *Writer) Simple(text string) { w.line(Simple, text) }

// Error writes an error, whose text starts with a code such as "ERR". Line breaks become spaces.
func (w *Writer) Error(text string) { w.line(Error, text) }

// Int writes an integer.
func (w *Writer) Int(n int64) { w.Buf = header(w.Buf, Integer, n) }

// Bulk writes a string of any bytes.
func (w *Writer) Bulk(text string) { writeBulk(w, text) }

// BulkBytes is [Writer.Bulk] for bytes.
// It is not inlined, as in another package the generic call would move the caller's buffer to the heap.
//
//go:noinline
func (w *Writer) BulkBytes(text []byte) { writeBulk(w, text) }

func writeBulk[T string | []byte](w *Writer, text T) {
	if w.Limit > 0 && len(w.Buf) > w.Limit {
		w.Overflowed = true
		return
	}
	w.Buf = append(append(header(w.Buf, Bulk, int64(len(text))), text...), '\r', '\n')
}

// BulkUint writes a number as a bulk string, which is how a cursor travels.
func (w *Writer) BulkUint(n uint64) {
	var digits [20]byte
	w.BulkBytes(strconv.AppendUint(digits[:0], n, 10))
}

// Bulks writes a whole array of bulk strings.
func (w *Writer) Bulks(texts []string) { writeBulks(w, texts) }

// Null writes a missing string.
func (w *Writer) Null() { w.either("$-1\r\n", "_\r\n") }

// NullArray writes a missing array, which only RESP2 tells from a missing string.
func (w *Writer) NullArray() { w.either("*-1\r\n", "_\r\n") }

// Bool writes a boolean, which in RESP2 is 1 or 0. Redis's commands on data
// answer yes and no with integers in RESP3 too.
func (w *Writer) Bool(b bool) {
	if b {
		w.either(":1\r\n", "#t\r\n")
	} else {
		w.either(":0\r\n", "#f\r\n")
	}
}

// Double writes a number in Redis's notation. In RESP2 it is a bulk string.
func (w *Writer) Double(f float64) {
	if w.RESP3 {
		w.Buf = append(number.AppendFloat(append(w.Buf, byte(Double)), f), '\r', '\n')
		return
	}
	var text [number.MaxFloatLen]byte
	w.BulkBytes(number.AppendFloat(text[:0], f))
}

// numeral writes a number that is text already.
func (w *Writer) numeral(kind Kind, text string) {
	if w.RESP3 {
		w.line(kind, text)
	} else {
		w.Bulk(text)
	}
}

// BigNumber writes the digits of an integer of any size. In RESP2 it is a bulk string.
func (w *Writer) BigNumber(digits string) { w.numeral(BigNumber, digits) }

// formatLen is the length of a verbatim string's format.
const formatLen = 3

// Verbatim writes text for people to read, in a format of three letters such as
// "txt". In RESP2 it is a bulk string.
func (w *Writer) Verbatim(format, text string) {
	if len(format) != formatLen {
		panic("resp: a verbatim string's format must have three bytes")
	}
	if !w.RESP3 {
		w.Bulk(text)
		return
	}
	b := append(header(w.Buf, Verbatim, int64(formatLen+1+len(text))), format...)
	w.Buf = append(append(append(b, ':'), text...), '\r', '\n')
}

// aggregate appends a header, which in RESP2 is always that of a flat array.
func (w *Writer) aggregate(b []byte, kind Kind, n int) []byte {
	if w.RESP3 {
		return header(b, kind, int64(n))
	}
	return header(b, Array, int64(n)*kind.width())
}

// Array starts an array of n elements.
func (w *Writer) Array(n int) { w.Buf = header(w.Buf, Array, int64(n)) }

// Map starts a map of n keys, each followed by its value.
func (w *Writer) Map(n int) { w.Buf = w.aggregate(w.Buf, Map, n) }

// Set starts a set of n elements.
func (w *Writer) Set(n int) { w.Buf = w.aggregate(w.Buf, Set, n) }

// Push starts a message of n elements that answers no command.
func (w *Writer) Push(n int) { w.Buf = w.aggregate(w.Buf, Push, n) }

// Pairs starts a list of n pairs, each of which starts with [Writer.Pair].
// RESP3 nests them, and RESP2 has one flat array: ZRANGE WITHSCORES is an example.
func (w *Writer) Pairs(n int) { w.Array(w.pairsLen(n)) }

func (w *Writer) pairsLen(n int) int {
	if w.RESP3 {
		return n
	}
	return 2 * n
}

// Pair starts one of [Writer.Pairs]. Its two elements follow.
func (w *Writer) Pair() { w.either("", "*2\r\n") }

// Mark is the place of a header whose count is not yet known.
type Mark int

// Defer starts an aggregate of unknown length. Write its elements, then pass the
// mark to an End method, which moves them up to fit the header in: O(their bytes).
// Marks nest, and the innermost ends first.
func (w *Writer) Defer() Mark { return Mark(len(w.Buf)) }

func (w *Writer) end(m Mark, kind Kind, n int) {
	var line [1 + number.MaxIntLen + 2]byte
	w.Buf = slices.Insert(w.Buf, int(m), w.aggregate(line[:0], kind, n)...)
}

// EndArray makes an array of the n elements written since the mark.
func (w *Writer) EndArray(m Mark, n int) { w.end(m, Array, n) }

// EndMap makes a map of the n keys and values written since the mark.
func (w *Writer) EndMap(m Mark, n int) { w.end(m, Map, n) }

// Value writes a whole value, such as one that a [Reader] gave.
func (w *Writer) Value(v Value) {
	switch v.Kind {
	case Simple, Error:
		w.line(v.Kind, v.Text)
	case Integer:
		w.Int(v.Int)
	case Bulk:
		w.Bulk(v.Text)
	case Null:
		w.Null()
	case NullArray:
		w.NullArray()
	case Boolean:
		w.Bool(v.Int != 0)
	case Double, BigNumber:
		w.numeral(v.Kind, v.Text)
	case Verbatim:
		w.Verbatim(v.Format, v.Text)
	case Array, Map, Set, Push:
		w.Buf = w.aggregate(w.Buf, v.Kind, len(v.Elems)/int(v.Kind.width()))
		for _, e := range v.Elems {
			w.Value(e)
		}
	default:
		panic("resp: a value of no known kind")
	}
}
