package resp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/redkit/redkit/internal/number"
)

// MaxDepth is how deep the aggregates of a reply may nest.
const MaxDepth = 512

// Reader reads replies of either protocol. Its memory follows the bytes that
// arrive, whatever lengths they claim. It skips RESP3's attributes.
type Reader struct {
	source interface {
		io.Reader
		ReadString(delimiter byte) (string, error)
	}
}

// NewReader returns a reader that buffers r. Given a *bufio.Reader of the default
// size or more, it takes from it no more than the values that it returns.
func NewReader(r io.Reader) *Reader { return &Reader{bufio.NewReader(r)} }

// Decode returns the one reply that b holds.
func Decode(b []byte) (Value, error) {
	source := bytes.NewBuffer(b)
	v, err := (&Reader{source}).Read()
	if err == nil && source.Len() > 0 {
		return Value{}, ProtocolError("bytes follow the reply")
	}
	return v, err
}

// Read returns the next reply. An error reply is a value, of kind [Error]. The
// error is io.EOF between replies, io.ErrUnexpectedEOF inside one, a
// [ProtocolError], or that of the source.
func (r *Reader) Read() (Value, error) { return r.read(0) }

func (r *Reader) read(depth int) (Value, error) {
	if depth > MaxDepth {
		return Value{}, ProtocolError("the reply nests too deep")
	}
	line, err := r.source.ReadString('\n')
	if err != nil {
		if depth > 0 || line != "" {
			err = unexpected(err)
		}
		return Value{}, err
	}
	line, ok := strings.CutSuffix(line, "\r\n")
	if !ok || line == "" || strings.Contains(line, "\r") {
		return Value{}, ProtocolError("malformed line in reply")
	}
	kind, text := Kind(line[0]), line[1:]
	n, isInt := number.ParseInt(text)
	isLength := isInt && n >= 0 && n < math.MaxInt64/2
	switch {
	case kind == Simple, kind == Error, kind == Double, kind == BigNumber:
		return Value{Kind: kind, Text: text}, nil
	case kind == Integer && isInt:
		return Value{Kind: kind, Int: n}, nil
	case line == "_", line == "$-1":
		return Value{Kind: Null}, nil
	case line == "*-1":
		return Value{Kind: NullArray}, nil
	case line == "#t":
		return Value{Kind: Boolean, Int: 1}, nil
	case line == "#f":
		return Value{Kind: Boolean}, nil
	case isLength && (kind == Bulk || kind == Verbatim || kind == bulkError):
		return r.readString(kind, n)
	case isLength && (kind == Array || kind == Map || kind == Set || kind == Push || kind == attribute):
		return r.readAggregate(kind, n, depth)
	}
	return Value{}, ProtocolError("invalid type, length or number in reply")
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// trusted is the most bytes or elements that are allocated on a header's word.
const trusted = 1024

func (r *Reader) readString(kind Kind, n int64) (Value, error) {
	b := make([]byte, 0, min(n+2, trusted))
	for missing := n + 2; missing > 0; {
		have, step := len(b), int(min(missing, int64(max(len(b), trusted))))
		b = append(b, make([]byte, step)...)
		if _, err := io.ReadFull(r.source, b[have:]); err != nil {
			return Value{}, unexpected(err)
		}
		missing -= int64(step)
	}
	text, ok := strings.CutSuffix(string(b), "\r\n")
	switch {
	case !ok:
		return Value{}, errNoCRLF
	case kind == Bulk:
		return Value{Kind: Bulk, Text: text}, nil
	case kind == bulkError:
		return Value{Kind: Error, Text: text}, nil
	case len(text) <= formatLen || text[formatLen] != ':':
		return Value{}, ProtocolError("verbatim string without a format")
	}
	return Value{Kind: Verbatim, Format: text[:formatLen], Text: text[formatLen+1:]}, nil
}

func (r *Reader) readAggregate(kind Kind, n int64, depth int) (Value, error) {
	v := Value{Kind: kind}
	for range n * kind.width() {
		e, err := r.read(depth + 1)
		if err != nil {
			return Value{}, err
		}
		v.Elems = append(v.Elems, e)
	}
	if kind == attribute {
		return r.read(depth + 1)
	}
	return v, nil
}
