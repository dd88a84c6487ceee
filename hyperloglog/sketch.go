package hyperloglog

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/redkit/redkit/internal/alloc"
)

// Registers is how many registers a sketch has. The standard error is 1.04/√Registers, or 0.81%.
const Registers = 1 << indexBits

const (
	indexBits = 14
	rankBits  = 64 - indexBits // the rest of a hash

	magic      = "HYLL"
	encodingAt = 4
	cacheAt    = 8
	staleAt    = 15 // the byte whose highest bit marks the cached count as stale
	staleBit   = 0x80
	headerSize = 16

	denseEncoding  = 0
	sparseEncoding = 1

	// empty is a sparse header with a cached count of 0, and one run of all the registers.
	empty = magic + "\x01\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00" + "\x7f\xff"
)

// Only bytes from elsewhere can cause these errors. A call that returns one has changed nothing.
var (
	ErrNotSketch = errors.New("hyperloglog: the bytes are not a HyperLogLog")
	ErrCorrupt   = errors.New("hyperloglog: the runs of a sparse HyperLogLog do not add up")
)

// Limits says when a sketch leaves its sparse encoding. The zero value makes it dense at its first element.
type Limits struct {
	SparseBytes int // with the header; Redis's hll-sparse-max-bytes
}

// DefaultLimits returns Redis's limit of 3,000 bytes.
func DefaultLimits() Limits { return Limits{SparseBytes: 3000} }

// Sketch estimates how many distinct elements it has been given. The zero value is
// empty and ready to use. Any number of goroutines may read it while none writes.
//
// Assignment moves a Sketch: only one of the two may stay in use. Copy it with [Sketch.Clone].
type Sketch struct {
	data []byte // nil until the first write
}

// FromBytes returns a copy of the sketch that Redis stores as the string b. It is safe on any input. O(len(b)).
func FromBytes(b []byte) (Sketch, error) {
	s, err := Wrap(b)
	if err == nil {
		err = s.Check()
	}
	if err != nil {
		return Sketch{}, err
	}
	return s.Clone(), nil
}

// Wrap is [FromBytes] without the copy: a write changes b, and may use its spare
// capacity. Like Redis it checks only the header, and leaves [ErrCorrupt] to the call that meets the damage. O(1).
func Wrap(b []byte) (Sketch, error) {
	if len(b) < headerSize || string(b[:len(magic)]) != magic ||
		b[encodingAt] != sparseEncoding && (b[encodingAt] != denseEncoding || len(b) != headerSize+denseSize) {
		return Sketch{}, ErrNotSketch
	}
	return Sketch{b}, nil
}

// Bytes returns the sketch as Redis stores it. The bytes belong to the sketch: do
// not change them, or keep them after it changes. O(1).
func (s *Sketch) Bytes() []byte {
	if s.data == nil {
		return []byte(empty)
	}
	return s.data
}

func (s *Sketch) body() []byte { return s.Bytes()[headerSize:] }

// Dense reports whether the sketch has the dense encoding, whose bytes never move or grow. O(1).
func (s *Sketch) Dense() bool { return s.data != nil && s.data[encodingAt] == denseEncoding }

// Add counts an element, and reports whether that raised a register. If not, the estimate is as before.
// O(len(element)), plus O(limits.SparseBytes) while the sketch is sparse.
func (s *Sketch) Add(element string, limits Limits) (changed bool, err error) {
	register, rank := Locate(element)
	if changed, err = s.raise(register, rank, limits); changed {
		s.Invalidate()
	}
	return changed, err
}

// Covers reports whether adding an element would change nothing. That is so for every
// element that has been added, and for more and more others. It costs what [Sketch.Add] does.
func (s *Sketch) Covers(element string) bool {
	register, rank := Locate(element)
	if s.Dense() {
		return denseRank(s.body(), register) >= rank
	}
	r, _, _, _ := seek(s.body(), register)
	return r.rank >= rank
}

// raise gives a register a rank, unless it has that or more.
func (s *Sketch) raise(register int, rank uint8, limits Limits) (changed bool, err error) {
	if !s.Dense() {
		if changed, err = s.raiseSparse(register, rank, limits); !errors.Is(err, errOutgrown) {
			return changed, err
		}
		if err = s.ToDense(); err != nil {
			return false, err
		}
	}
	return raiseDense(s.data[headerSize:], register, rank), nil
}

// ToDense converts the sketch to the dense encoding, which takes 12,304 bytes. O(Registers).
func (s *Sketch) ToDense() error {
	if s.Dense() {
		return nil
	}
	var u Union
	if err := u.Add(s); err != nil {
		return err
	}
	s.setDense(&u.ranks)
	return nil
}

func (s *Sketch) setDense(r *ranks) {
	if !s.Dense() {
		s.data = slices.Grow(s.Bytes()[:headerSize], denseSize)[:headerSize+denseSize]
		s.data[encodingAt] = denseEncoding
	}
	r.pack(s.data[headerSize:])
}

// Count returns the estimate. O(1) if it is cached, else O(Registers). Reading never fills the cache: see [Sketch.Refresh].
func (s *Sketch) Count() (int64, error) {
	if count, ok := s.Cached(); ok {
		return count, nil
	}
	if s.Dense() {
		var u Union
		u.ranks.mergeDense(s.body())
		return u.Count(), nil
	}
	if err := checkRuns(s.body()); err != nil {
		return 0, err
	}
	var h histogram
	for _, r := range allRuns(s.body()) {
		h[r.rank] += r.length
	}
	return h.estimate(), nil
}

// Cached returns the estimate that the header holds, unless that is stale. O(1).
func (s *Sketch) Cached() (count int64, ok bool) {
	if count = int64(binary.LittleEndian.Uint64(s.Bytes()[cacheAt:])); count < 0 {
		return 0, false
	}
	return count, true
}

// Refresh is [Sketch.Count] that caches the estimate in the header, as PFCOUNT does. It is a write.
func (s *Sketch) Refresh() (int64, error) {
	count, err := s.Count()
	if err == nil {
		binary.LittleEndian.PutUint64(s.Bytes()[cacheAt:], uint64(count))
	}
	return count, err
}

// Invalidate marks the cached estimate as stale, as every change to a register does. O(1).
func (s *Sketch) Invalidate() {
	s.data = s.Bytes()
	s.data[staleAt] |= staleBit
}

// Clone returns an independent copy. O(bytes).
func (s *Sketch) Clone() Sketch { return Sketch{slices.Clone(s.data)} }

// HeapSize returns the heap bytes of the encoding and its spare room. O(1).
func (s *Sketch) HeapSize() int { return alloc.Size(cap(s.data)) }
