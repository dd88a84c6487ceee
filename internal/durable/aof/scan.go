package aof

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/resp"
)

const (
	// maxComment is the size of the buffer that Redis reads an annotation into.
	maxComment = 1024
	// sectorUnit divides the size of any sector, so a write that is lost zeroes whole units.
	sectorUnit = 64
)

var (
	errTorn = errors.New("the file is torn here")

	commandStart = regexp.MustCompile(`\r\n\*\d+\r\n\$\d+\r\n[A-Za-z]+\r\n`)
)

func damage(format string, args ...any) error {
	return fmt.Errorf("%w: %w", persist.ErrCorrupt, fmt.Errorf(format, args...))
}

// Extent is what [Scan] has learnt of a file.
type Extent struct {
	// Whole is the offset of the batch, transaction or command at which it stopped.
	// With no error, whatever follows is a torn tail.
	Whole int64
	// Synced is how much of the file is known to be on the disk.
	Synced int64
}

// Scan calls visit for each command from start to size in a file, other than SELECT,
// MULTI and EXEC. It visits nothing of a batch or a transaction that is not whole
// and sound. The arguments are valid until visit returns. Damage wraps persist.ErrCorrupt.
func Scan(r io.ReaderAt, start, size int64, visit func(database int, args []string) error) (e Extent, err error) {
	s := scanner{window: window{r: r, offset: start, end: size}, visit: visit}
	s.parser.NoInline = true
	s.trimZeros()
	for err == nil && s.err == nil && s.left() > 0 {
		err = s.next()
	}
	e = Extent{s.offset, s.synced}
	if errors.Is(err, errTorn) {
		if err = nil; s.syncedPast(e.Whole) {
			err = damage("bytes are missing or zeroed in a part of the file that had been synced")
		}
	}
	if s.err != nil {
		err = s.err
	}
	return e, err
}

type scanner struct {
	window
	visit    func(int, []string) error
	parser   resp.Parser
	headers  headerReader
	args     []string
	database int
	synced   int64
	framed   bool // the last thing read was a batch
}

// next reads a batch, or else a comment, a command or a transaction as Redis writes them.
func (s *scanner) next() error {
	b := s.peek(HeaderSize)
	b = b[:min(len(b), HeaderSize)]
	if len(b) == 0 || b[0] == byte(resp.Array) {
		return s.bare()
	}
	h, sound, unmarked := s.headers.read(b, s.offset)
	marked := bytes.HasPrefix(b, []byte(headerMark))
	line, _, _ := bytes.Cut(b, []byte{'\n'})
	switch {
	case sound:
		return s.batch(h)
	case marked && len(b) < HeaderSize,
		// A header follows Redis's commands only as a seal that is synced before anything else is written.
		bytes.IndexByte(line, 0) >= 0 && (s.framed || s.left() <= HeaderSize):
		return errTorn
	case marked || unmarked:
		return damage("the header of a batch has changed")
	}
	return s.bare()
}

func (s *scanner) batch(h header) error {
	size := HeaderSize + h.length
	b := s.peek(size + maxComment)
	if int64(len(b)) >= size && checksum(b[HeaderSize:size]) == h.sum {
		s.framed, s.synced = true, min(h.synced, s.offset)
		return s.deliver(b[:size])
	}
	body := b[HeaderSize:min(size, int64(len(b)))]
	switch {
	case s.resumedByRedis(b[HeaderSize:], len(body)):
		s.framed = false
		s.skip(HeaderSize)
		return nil
	case int64(len(body)) < h.length, bytes.HasSuffix(body, []byte{0}), hasHole(body, s.offset+HeaderSize):
		return errTorn
	}
	return damage("the batch of %d bytes that starts here fails its checksum", size)
}

// hasHole reports whether bytes from this offset in a file have a whole unit of zeros.
// Shorter runs are common in values, and must not make a changed byte pass for a torn tail.
func hasHole(b []byte, offset int64) bool {
	for at := int(-offset & (sectorUnit - 1)); at+sectorUnit <= len(b); at += sectorUnit {
		if [sectorUnit]byte(b[at:]) == [sectorUnit]byte{} {
			return true
		}
	}
	return false
}

// resumedByRedis reports whether Redis has cut a torn batch back to a whole command,
// and appended its own. Those begin with SELECT, which a journal spells in lower case.
func (s *scanner) resumedByRedis(b []byte, length int) bool {
	defer s.parser.Reset()
	for at := 0; at < length+HeaderSize; {
		args, n, err := s.parse(b[at:])
		if err != nil {
			return false
		}
		if len(args) > 0 && string(args[0]) == "SELECT" {
			return true
		}
		if at += n; at >= length && !is(args, "multi") && len(args) > 0 {
			return false
		}
	}
	return false
}

// bare reads what has no header.
func (s *scanner) bare() error {
	size, open := 0, false
	for size == 0 || open {
		args, n, err := s.parse(s.ahead[size:])
		switch {
		case errors.Is(err, resp.ErrIncomplete):
			if s.grow() {
				continue
			}
			if commandStart.Match(s.ahead[size:]) {
				return damage("a length runs over later commands and past the end of the file")
			}
			return errTorn
		case err != nil:
			return damage("%w", err)
		case is(args, "multi") && open, is(args, "exec") && !open:
			return damage("MULTI and EXEC do not pair up")
		case is(args, "multi"), is(args, "exec"):
			open = !open
		case !open: // a lone command needs no second parsing
			if err = s.run(args); err == nil {
				s.framed = false
				s.skip(n)
			}
			return err
		}
		size += n
	}
	s.framed = false
	return s.deliver(s.ahead[:size])
}

// parse reads a command, or a comment, which has no arguments.
func (s *scanner) parse(b []byte) (args [][]byte, n int, err error) {
	if len(b) == 0 || b[0] != '#' {
		args, n, err = s.parser.Parse(b)
		if err == nil && len(args) == 0 {
			err = errors.New("a command is empty")
		}
		return args, n, err
	}
	for i, c := range b {
		if c == '\n' {
			return nil, i + 1, nil
		}
		if i == maxComment || c < ' ' && c != '\r' && c != '\t' {
			return nil, 0, errors.New("an annotation is not a short line of text")
		}
	}
	return nil, 0, resp.ErrIncomplete
}

func is(args [][]byte, name string) bool {
	return len(args) > 0 && len(args[0]) == len(name) && strings.EqualFold(view.String(args[0]), name)
}

// deliver visits the commands in the next bytes, and skips them.
func (s *scanner) deliver(b []byte) error {
	for at := 0; at < len(b); {
		args, n, err := s.parse(b[at:])
		if err != nil {
			return damage("%w", err)
		}
		if err = s.run(args); err != nil {
			return err
		}
		at += n
	}
	s.skip(len(b))
	return nil
}

// run visits a command, unless it only frames others.
func (s *scanner) run(args [][]byte) error {
	switch {
	case len(args) == 0, is(args, "multi"), is(args, "exec"):
		return nil
	case is(args, "select"):
		database, ok := number.ParseInt(view.String(args[len(args)-1]))
		if !ok || len(args) != 2 || database < 0 || database > math.MaxInt32 {
			return damage("SELECT names no database")
		}
		s.database = int(database)
		return nil
	}
	s.args = s.args[:0]
	for _, arg := range args {
		s.args = append(s.args, view.String(arg))
	}
	return s.visit(s.database, s.args)
}

// syncedPast searches the rest of the file for a header which says that the byte at offset had been synced.
func (s *scanner) syncedPast(offset int64) bool {
	for {
		b := s.peek(HeaderSize)
		if len(b) < HeaderSize {
			return false
		}
		switch i := bytes.Index(b, []byte(headerMark)); {
		case i < 0:
			s.skip(len(b) - len(headerMark))
		case i > 0:
			s.skip(i)
		default:
			if h, sound, _ := s.headers.read(b, s.offset); sound && h.synced > offset {
				return true
			}
			s.skip(1)
		}
	}
}
