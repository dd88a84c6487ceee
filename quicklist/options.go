package quicklist

import (
	"math"

	"github.com/redkit/redkit/ziplist"
)

// Options tune a list. The zero value gives Redis's defaults.
type Options struct {
	// Fill bounds a node, as list-max-ziplist-size does. A positive value is a
	// number of elements, within 8 KiB. -1, -2, -3, -4 and -5 (or less) are 4, 8,
	// 16, 32 and 64 KiB. Zero selects -2.
	Fill int

	// CompressDepth is the number of nodes at each end that stay uncompressed, as
	// list-compress-depth is. Zero (or less) turns compression off.
	CompressDepth int
}

const (
	defaultNodeSize = 8 << 10
	unlimited       = math.MaxInt32

	// entryOverhead bounds what a ziplist adds to an element of up to 16 KiB:
	// five bytes of prevlen and two of length. Limits are approximate past that, as in Redis.
	entryOverhead = 7
)

// limits are Options in the form that the code uses.
type limits struct {
	size, count, depth int32
}

func (o Options) limits() limits {
	lim := limits{size: defaultNodeSize, count: unlimited, depth: int32(min(max(o.CompressDepth, 0), unlimited/4))}
	if o.Fill > 0 {
		lim.count = int32(min(o.Fill, unlimited))
	} else if o.Fill < 0 {
		lim.size = 2 << 10 << -max(o.Fill, -5)
	}
	return lim
}

// allow reports whether a node may have this size and count.
func (lim limits) allow(size, count int) bool {
	return size <= int(lim.size) && count <= int(lim.count)
}

// oversized reports whether value is too large even for a node of its own.
func (lim limits) oversized(value string) bool {
	return !lim.hasRoom(ziplist.EmptySize, 0, value)
}

// admit reports whether value may join n.
func (lim limits) admit(n *node, value string) bool {
	return !n.plain() && lim.hasRoom(n.size(), n.len(), value)
}

// hasRoom reports whether value may join a ziplist of this size and count.
func (lim limits) hasRoom(size, count int, value string) bool {
	return len(value) <= int(lim.size)-size-entryOverhead && count < int(lim.count)
}

// canMerge reports whether a and b fit in one node.
func (lim limits) canMerge(a, b *node) bool {
	return !a.plain() && !b.plain() && lim.allow(a.size()+b.size()-ziplist.EmptySize, a.len()+b.len())
}
