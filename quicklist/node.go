package quicklist

import (
	"slices"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/lzf"
	"github.com/redkit/redkit/ziplist"
)

// Compression has to be worth a decompression on every later read.
const (
	minCompressSize = 48
	minSaving       = 8
)

// A node is a run of elements: a live ziplist or, if blob is set, a blob.
type node struct {
	zl   ziplist.List
	blob *blob
}

// A blob is a compressed ziplist, or one oversized element that may be
// compressed. It never changes, so clones and returned strings can share it.
type blob struct {
	data           []byte
	size           int // before compression
	count          int32
	plain          bool
	incompressible bool // spares a huge element a second attempt
}

func (b *blob) compressed() bool { return len(b.data) < b.size }

// expand returns the uncompressed bytes, in *scratch if they need room.
func (b *blob) expand(scratch *[]byte) []byte {
	if !b.compressed() {
		return b.data
	}
	*scratch = slices.Grow((*scratch)[:0], b.size)[:b.size]
	must(lzf.Decompress(*scratch, b.data))
	return *scratch
}

// must guards the decoding of bytes that this package itself encoded.
func must(err error) {
	if err != nil {
		panic("quicklist: damaged node: " + err.Error())
	}
}

// newNode returns a node that holds only value.
func newNode(value string, lim limits) node {
	if lim.oversized(value) {
		return node{blob: &blob{data: []byte(value), size: len(value), count: 1, plain: true}}
	}
	var n node
	n.zl.PushBack(value)
	return n
}

func (n *node) plain() bool      { return n.blob != nil && n.blob.plain }
func (n *node) compressed() bool { return n.blob != nil && n.blob.compressed() }

func (n *node) len() int {
	if n.blob != nil {
		return int(n.blob.count)
	}
	return n.zl.Len()
}

// size returns the node's bytes before compression.
func (n *node) size() int {
	if n.blob != nil {
		return n.blob.size
	}
	return n.zl.Size()
}

// stored returns the node's bytes as they are kept.
func (n *node) stored() []byte {
	if n.blob != nil {
		return n.blob.data
	}
	return n.zl.Bytes()
}

func (n *node) heapSize() int {
	if n.blob != nil {
		return alloc.Of[blob]() + alloc.Size(len(n.blob.data))
	}
	return n.zl.HeapSize()
}

// read returns the ziplist of a node that is not plain, for reading only.
func (n *node) read(scratch *[]byte) ziplist.List {
	if n.blob == nil {
		return n.zl
	}
	zl, err := ziplist.Borrow(n.blob.expand(scratch))
	must(err)
	return zl
}

// compress replaces the node's bytes with LZF's if that saves enough.
func (n *node) compress() {
	if n.size() < minCompressSize || n.compressed() || n.plain() && n.blob.incompressible {
		return
	}
	b := blob{size: n.size(), count: int32(n.len()), plain: n.plain()}
	var scratch [defaultNodeSize + defaultNodeSize/16]byte // the compressor wants some room past the input's size
	switch packed, ok := lzf.Compress(scratch[:0], n.stored()); {
	case ok && len(packed)+minSaving <= b.size:
		b.data = append(alloc.Bytes(len(packed))[:0], packed...)
	case b.plain:
		b.data, b.incompressible = n.blob.data, true
	default:
		return
	}
	*n = node{blob: new(b)}
}

// decompress undoes compress.
func (n *node) decompress() {
	if !n.compressed() {
		return
	}
	var raw []byte
	if n.plain() {
		n.blob = &blob{data: n.blob.expand(&raw), size: n.blob.size, count: 1, plain: true}
		return
	}
	zl := n.read(&raw)
	*n = node{zl: zl.Clone()}
}
