package layout

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/redkit/redkit/dict"
)

// What a diagram shows of a long run, so that it fits a terminal.
const (
	maxRows     = 40
	maxRowBytes = 8
	maxRowItems = 8
)

// String returns a diagram of the key, as lines of text. A long run of fields,
// nodes or chains has its middle left out.
func (k Key) String() string {
	var out strings.Builder
	d := diagram{tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)}
	d.line("%s: %s of length %d, encoded as %s, in %d bytes", k.Name, k.Type, k.Len, k.Encoding, k.Bytes)
	for i, b := range k.Blocks {
		d.block(b)
		if i == 0 && k.Nodes != nil {
			d.nodes(k.Nodes)
		}
	}
	if k.Skiplist != nil {
		d.skiplist(k)
	}
	if t := k.Table; t != nil && t.Next == nil {
		d.chains("dict", t.Old)
	} else if t != nil {
		d.chains(fmt.Sprintf("dict, old array (%d moved)", t.Moved), t.Old)
		d.chains("dict, next array", t.Next)
	}
	if k.Partial {
		d.line("Part of the value is not shown.")
	}
	_ = d.w.Flush() // a Builder takes every write
	return out.String()
}

type diagram struct{ w *tabwriter.Writer }

func (d diagram) line(format string, args ...any) {
	_, _ = fmt.Fprintln(d.w, strings.TrimRight(fmt.Sprintf(format, args...), "\t "))
}

// rows calls row for each index below n, or for those at both ends if there are many.
func (d diagram) rows(n int, row func(i int)) {
	for i := 0; i < n; i++ {
		if i == maxRows/2 && n > maxRows+1 {
			d.line("  ... %d more", n-maxRows)
			i = n - maxRows/2
		}
		row(i)
	}
}

func (d diagram) block(b Block) {
	d.line("%s, %d bytes", b.Kind, b.Size)
	d.rows(len(b.Fields), func(i int) {
		f := b.Fields[i]
		shown := f.Bytes[:min(len(f.Bytes), maxRowBytes)]
		hex := fmt.Sprintf("% x", shown)
		if len(shown) < f.Size {
			hex = strings.TrimSpace(fmt.Sprintf("%s (%d bytes)", hex, f.Size))
		}
		d.line("  %d\t%s\t%s\t%s", f.Offset, f.Name, hex, f.Value)
	})
}

func (d diagram) nodes(nodes []Node) {
	d.line("quicklist nodes")
	d.rows(len(nodes), func(i int) {
		n := nodes[i]
		form := fmt.Sprintf("ziplist of %d bytes", n.Size)
		if n.Plain {
			form = fmt.Sprintf("plain, %d bytes", n.Size)
		}
		if n.Compressed {
			form += fmt.Sprintf(", LZF to %d", n.Stored)
		}
		d.line("  %d\tlength %d\t%s\t%s .. %s", i, n.Len, form, n.First, n.Last)
	})
}

func (d diagram) skiplist(k Key) {
	for level, nodes := range slices.Backward(k.Skiplist.Levels) {
		d.line("skiplist, level %d", level)
		d.rows(len(nodes), func(i int) {
			entries := make([]string, len(nodes[i].Members))
			for slot, member := range nodes[i].Members {
				entries[slot] = fmt.Sprintf("%s=%v", member, nodes[i].Scores[slot])
				if level > 0 {
					entries[slot] += fmt.Sprintf("(%d)", nodes[i].Spans[slot])
				}
			}
			d.line("  %d\t%s", i, bracket(entries))
		})
	}
	rank := 0
	for _, step := range k.Path {
		rank += step.Skipped
		d.line("search: level %d, node %d, slot %d: skips %d, rank %d", step.Level, step.Node, step.Slot, step.Skipped, rank)
	}
}

func (d diagram) chains(title string, chains []dict.Chain[string]) {
	d.line("%s, size %d", title, len(chains))
	d.rows(len(chains), func(i int) {
		buckets := make([]string, len(chains[i]))
		for j, bucket := range chains[i] {
			buckets[j] = bracket(bucket)
		}
		d.line("  %d\t%s", i, strings.Join(buckets, " -> "))
	})
}

func bracket(items []string) string {
	if n := len(items); n > maxRowItems {
		items = append(items[:maxRowItems-2:maxRowItems-2], fmt.Sprintf("... %d more ...", n-maxRowItems+1), items[n-1])
	}
	return "[" + strings.Join(items, " ") + "]"
}
