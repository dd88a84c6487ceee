package resp

import (
	"bytes"
	"cmp"
	"errors"
	"math"

	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
)

// ErrIncomplete means that the buffer ends before the command does.
var ErrIncomplete = errors.New("resp: the command is incomplete")

// ProtocolError is input that is not RESP, or is past a limit. Nothing after it
// can be trusted. For a command, its text is what Redis replies after "ERR ".
type ProtocolError string

func (e ProtocolError) Error() string { return "Protocol error: " + string(e) }

const errNoCRLF = ProtocolError("expected CRLF after a bulk string")

// The limits of a [Parser], which are Redis's.
const (
	DefaultMaxArgs = math.MaxInt32
	DefaultMaxBulk = 512 << 20
	MaxLine        = 64 << 10 // the bytes in an inline command, or in a line that holds a length
)

// maxKeptArgs is the most arguments that a parser keeps room for between commands.
const maxKeptArgs = 1024

// Parser cuts commands out of a buffer that the caller fills. It copies nothing,
// and allocates only for arguments that have arrived. The zero value is ready.
// Its fields may change between commands.
type Parser struct {
	MaxArgs  int  // the most arguments in a multibulk; 0 means DefaultMaxArgs
	MaxBulk  int  // the most bytes in one of them; 0 means DefaultMaxBulk
	NoInline bool // refuse inline commands, as the reader of a log does

	args  [][]byte
	words []byte // the unquoted arguments of an inline command
	progress
}

// progress is how far an incomplete command has been checked, so that no byte is searched twice.
type progress struct {
	next     int // where the first unchecked argument starts, or 0 before the count is known
	missing  int // the arguments from there on
	searched int // no line ends before this
}

// Parse returns the command at the start of buf, and its length in bytes. An
// empty line or array is a command of no arguments, which a server skips.
// The arguments are valid until the next call, or until buf changes.
//
// After [ErrIncomplete], call it again with a buffer that starts with the same
// bytes and has more; it may have moved. However a command is split up, the
// work is linear in its length. Any other error is a [ProtocolError].
func (p *Parser) Parse(buf []byte) (args [][]byte, n int, err error) {
	if cap(p.args) > maxKeptArgs {
		p.args = nil
	}
	p.args = p.args[:0]
	switch {
	case len(buf) == 0:
		return nil, 0, ErrIncomplete
	case buf[0] == byte(Array):
		n, err = p.multibulk(buf)
	case p.NoInline:
		err = expected(Array, buf[0])
	default:
		n, err = p.inline(buf)
	}
	if err == nil {
		p.Reset()
		return p.args, n, nil
	}
	if !errors.Is(err, ErrIncomplete) {
		p.Reset()
	}
	return nil, 0, err
}

// Reset forgets an incomplete command.
func (p *Parser) Reset() { p.progress = progress{} }

func expected(kind Kind, got byte) error {
	return ProtocolError("expected '" + string(kind) + "', got '" + string([]byte{got}) + "'")
}

func (p *Parser) multibulk(buf []byte) (int, error) {
	if p.next > 0 {
		// The arguments seen earlier point into a buffer that may be gone. So
		// the rest is only checked, and a second pass collects them all.
		if _, err := p.bulks(buf, p.next, p.missing); err != nil {
			return 0, err
		}
		p.Reset()
		p.args = p.args[:0]
	}
	count, at := shortLength(buf, 0, Array)
	if at == 0 {
		var err error
		if count, at, err = p.length(buf, 0, Array); err != nil {
			return 0, err
		}
	}
	if count > int64(cmp.Or(p.MaxArgs, DefaultMaxArgs)) {
		return 0, errArrayLength
	}
	return p.bulks(buf, at, int(max(0, count)))
}

// bulks collects count arguments from an offset on, and returns where they end.
func (p *Parser) bulks(buf []byte, at, count int) (int, error) {
	limit := uint64(cmp.Or(p.MaxBulk, DefaultMaxBulk))
	for ; count > 0; count-- {
		size, start := shortLength(buf, at, Bulk)
		if start == 0 {
			var err error
			if size, start, err = p.length(buf, at, Bulk); err != nil {
				p.next, p.missing = at, count
				return 0, err
			}
		}
		if uint64(size) > limit {
			return 0, errBulkLength
		}
		if size > int64(len(buf)-start-2) {
			p.next, p.missing = at, count
			return 0, ErrIncomplete
		}
		end := start + int(size)
		if buf[end] != '\r' || buf[end+1] != '\n' {
			return 0, errNoCRLF
		}
		p.args = append(p.args, buf[start:end:end])
		at = end + 2
	}
	return at, nil
}

// shortLength reads a header of one or two digits, as nearly all are. For any other, next is 0.
func shortLength(buf []byte, at int, kind Kind) (n int64, next int) {
	if b := buf[at:]; len(b) >= 5 && b[0] == byte(kind) {
		first, second := b[1]-'0', b[2]-'0'
		if first <= 9 && string(b[2:4]) == "\r\n" {
			return int64(first), at + 4
		}
		if first-1 < 9 && second <= 9 && string(b[3:5]) == "\r\n" {
			return int64(first*10 + second), at + 5
		}
	}
	return 0, 0
}

const (
	errArrayLength = ProtocolError("invalid multibulk length")
	errBulkLength  = ProtocolError("invalid bulk length")
)

// length reads any header.
func (p *Parser) length(buf []byte, at int, kind Kind) (n int64, next int, err error) {
	var tooBig, invalid error = ProtocolError("too big bulk count string"), errBulkLength
	if kind == Array {
		tooBig, invalid = ProtocolError("too big mbulk count string"), errArrayLength
	}
	if at < len(buf) && buf[at] != byte(kind) {
		return 0, 0, expected(kind, buf[at])
	}
	end, err := p.find(buf, at, '\r', tooBig)
	if err != nil {
		return 0, 0, err
	}
	if end+1 == len(buf) {
		return 0, 0, ErrIncomplete
	}
	n, ok := number.ParseInt(view.String(buf[at+1 : end]))
	if !ok || buf[end+1] != '\n' {
		return 0, 0, invalid
	}
	return n, end + 2, nil
}

// find returns the offset of the byte that ends the line which starts at start.
func (p *Parser) find(buf []byte, start int, terminator byte, tooBig error) (int, error) {
	from, to := max(start, p.searched), start+min(len(buf)-start, MaxLine+1)
	if i := bytes.IndexByte(buf[from:to], terminator); i >= 0 {
		return from + i, nil
	}
	if to-start > MaxLine {
		return 0, tooBig
	}
	p.searched = to
	return 0, ErrIncomplete
}
