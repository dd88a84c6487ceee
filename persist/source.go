package persist

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/redkit/redkit/lzf"
)

// bufferSize is how much is read or written at a time. It is small enough for
// the bytes to be in the CPU's cache still when the checksum visits them.
const bufferSize = 64 << 10

// source reads the lengths and strings that all records are made of.
//
// The first failure is kept in err. From then on every read returns zero or
// nil, so a caller can read several things and check once. Returned bytes are
// valid until the next read.
type source struct {
	in  io.Reader // nil if buf is the whole input
	buf []byte    // buf[pos:] is received and not yet read
	pos int

	start int64  // the offset of buf[0] in the input
	crc   uint64 // of the input before buf[0]

	expanded []byte // the last string that was stored as an integer or as LZF
	err      *ReadError
}

func (s *source) offset() int64 {
	return s.start + int64(s.pos)
}

func (s *source) fail(cause error) {
	if s.err == nil {
		s.err = &ReadError{Offset: s.offset(), Err: cause}
		s.buf = s.buf[:s.pos] // sends every later read to fill
	}
}

func (s *source) corrupt(cause error) {
	s.fail(fmt.Errorf("%w: %w", ErrCorrupt, cause))
}

// discardRead drops the bytes already read, after adding them to the checksum.
func (s *source) discardRead() {
	s.crc = updateChecksum(s.crc, s.buf[:s.pos])
	s.start = s.offset()
	s.buf = s.buf[:copy(s.buf, s.buf[s.pos:])]
	s.pos = 0
}

// fill waits until n unread bytes are there. The buffer grows only when
// received bytes have filled it, so a false n cannot cause a large allocation.
func (s *source) fill(n int) bool {
	if s.err != nil {
		return false
	}
	err := io.EOF
	if s.in != nil {
		s.discardRead()
		for err = nil; err == nil && len(s.buf) < n; {
			have := len(s.buf)
			if have == cap(s.buf) {
				s.buf = append(make([]byte, 0, max(bufferSize, min(2*have, n+bufferSize))), s.buf...)
			}
			var got int
			got, err = io.ReadAtLeast(s.in, s.buf[have:cap(s.buf)], min(n, cap(s.buf))-have)
			s.buf = s.buf[:have+got]
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("%w: %d bytes are needed and %d are left", errCut, n, len(s.buf)-s.pos)
	}
	if err != nil {
		s.fail(err)
	}
	return err == nil
}

func (s *source) take(n int) []byte {
	if n > len(s.buf)-s.pos && !s.fill(n) {
		return nil
	}
	start := s.pos
	s.pos += n
	return s.buf[start:s.pos:s.pos]
}

func (s *source) byte() byte {
	if s.pos == len(s.buf) && !s.fill(1) {
		return 0
	}
	s.pos++
	return s.buf[s.pos-1]
}

// int reads a signed little-endian integer of 1 to 8 bytes.
func (s *source) int(size int) int64 {
	return signed(s.take(size))
}

// signed decodes a little-endian integer of up to 8 bytes.
func signed(b []byte) int64 {
	if len(b) == 8 {
		return int64(binary.LittleEndian.Uint64(b))
	}
	var v int64
	for _, c := range b {
		v = int64(uint64(v)>>8) | int64(c)<<56
	}
	return v >> (64 - 8*len(b))
}

func (s *source) length() uint64 {
	return s.lengthFrom(s.byte())
}

// lengthFrom reads the rest of a length whose first byte is given.
func (s *source) lengthFrom(first byte) uint64 {
	var n uint64
	var more int
	switch {
	case first < length14:
		return uint64(first)
	case first < length32:
		n, more = uint64(first-length14), 1
	case first == length32:
		more = 4
	case first == length64:
		more = 8
	default:
		s.corrupt(fmt.Errorf("no length starts with %#x", first))
	}
	for _, b := range s.take(more) {
		n = n<<8 | uint64(b)
	}
	return n
}

// atMost returns n as an int, or fails if it is past the limit.
func (s *source) atMost(n uint64, limit int, what string) int {
	if n > uint64(limit) {
		s.corrupt(fmt.Errorf("%s %d is past the limit of %d", what, n, limit))
		return 0
	}
	return int(n)
}

func (s *source) string() []byte {
	// Most strings are short and lie whole in the buffer.
	if rest := s.buf[s.pos:]; len(rest) > length14 && rest[0] < length14 {
		end := 1 + int(rest[0])
		s.pos += end
		return rest[1:end:end]
	}
	switch first := s.byte(); first {
	case stringInt8, stringInt16, stringInt32:
		s.expanded = strconv.AppendInt(s.expanded[:0], s.int(1<<(first-stringInt8)), 10)
		return s.expanded
	case stringLZF:
		return s.compressedString()
	default:
		return s.take(s.atMost(s.lengthFrom(first), MaxStringLen, "string length"))
	}
}

// ownString reads a string that outlasts the next read.
func (s *source) ownString() string { return string(s.string()) }

func (s *source) compressedString() []byte {
	packedLen := s.atMost(s.length(), MaxStringLen, "compressed length")
	size := s.atMost(s.length(), min(MaxStringLen, lzf.MaxDecompressedLen(packedLen)), "expanded length")
	packed := s.take(packedLen)
	if s.err != nil {
		return nil
	}
	s.expanded = slices.Grow(s.expanded[:0], size)[:size]
	if err := lzf.Decompress(s.expanded, packed); err != nil {
		s.corrupt(err)
		return nil
	}
	return s.expanded
}

// times reads a count and yields that often, or until the source fails.
func (s *source) times(yield func() bool) {
	for n := s.length(); n > 0 && s.err == nil && yield(); {
		n--
	}
}

// accept reads text if that comes next. It waits for no byte after the first that differs.
func (s *source) accept(text string) bool {
	for i := range len(text) {
		if s.pos+i == len(s.buf) && (s.in == nil || !s.fill(i+1)) || s.buf[s.pos+i] != text[i] {
			return false
		}
	}
	s.pos += len(text)
	return true
}
