package quicklist

import (
	"slices"

	"github.com/redkit/redkit/internal/view"
)

// AppendRange appends the elements with indexes from start up to, but not
// including, stop. The strings never change, and those from one node share an
// allocation. O(nodes + node size) to start, then O(their size).
func (l *List) AppendRange(dst []string, start, stop int) []string {
	start, stop = max(start, 0), min(stop, l.Len())
	if start >= stop {
		return dst
	}
	dst = slices.Grow(dst, stop-start)
	var scratch []byte
	nodes, want := l.nodes(), len(dst)+stop-start
	for k, offset := l.seek(start); len(dst) < want; k, offset = k+1, 0 {
		if n := &nodes[k]; n.plain() {
			var own []byte
			dst = append(dst, view.String(n.blob.expand(&own)))
		} else {
			zl := n.read(&scratch)
			dst = zl.AppendStrings(dst, zl.Index(offset), want-len(dst))
		}
	}
	return dst
}
