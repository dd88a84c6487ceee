// Package layout describes how a key is stored, for drawing it. DB.Layout
// returns a [Key], which prints as a diagram:
//
//	key, ok, err := db.Layout("leaderboard")
//	fmt.Print(key)
//
// A Key is plain data, copied from the live structures. Its texts are for
// display: each is cut to [MaxShown] bytes, and has Go's escapes for whatever a
// terminal cannot show. The types are stable, but the layouts that they describe
// may change in any release.
package layout

import (
	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/quicklist"
	"github.com/redkit/redkit/skiplist"
)

// These bound the work and the size of a description.
const (
	MaxShown    = 64      // bytes kept of a field or a text
	MaxElements = 10_000  // in a hash, set or sorted set whose inside is described
	MaxBytes    = 4 << 20 // in any collection whose inside is described
	MaxNodes    = 256     // described, from the front of a list
)

// Key describes a key and its value.
type Key struct {
	Name     string
	Type     string // as TYPE names it
	Encoding string // as OBJECT ENCODING names it
	Len      int    // elements, or the bytes of a string
	Bytes    int    // of heap, as MEMORY USAGE counts them

	// Blocks are the runs of bytes that make up the key: always its entry, and
	// then the text, sds, intset or ziplist of its value, if it has one. A list
	// has the ziplist of its first node, and a stream its first node.
	Blocks []Block

	Nodes    []Node                   // of a list
	Table    *dict.Layout[string]     // the fields or members of a large hash, set or sorted set
	Skiplist *skiplist.Layout[string] // of a large sorted set, or of many field deadlines
	Path     []skiplist.Step          // of the search that DB.LayoutWith was asked for

	// Partial means that some of the value is not described: it is past a bound, or
	// is a set with a table of integers and one of texts, of which Table is the larger,
	// or a stream with groups or further nodes.
	Partial bool
}

// Block is a run of bytes, cut into fields.
type Block struct {
	Kind   string // entry, text, sds, intset, node, ziplist, or a hash's "ziplist of deadlines"
	Size   int    // the sum of the fields' sizes
	Fields []Field
}

// Field is a run of bytes with one meaning.
type Field struct {
	Name    string
	Element int // the index of the element that it belongs to, or -1
	Offset  int
	Size    int
	Bytes   []byte // the first MaxShown; none for pointers and unused room
	Value   string // what the bytes mean
}

// Node is a node of a list.
type Node struct {
	quicklist.NodeLayout
	First, Last string // its outermost elements
}

// Options are the flags of DB.LayoutWith.
type Options struct {
	// Search asks for the path to Member through a sorted set's skiplist.
	// There is none if the key has no skiplist, or no such member.
	Search bool
	Member string
}
