// Package describe builds a key's [layout.Key] from what its structures say of themselves.
package describe

import (
	"strconv"
	"strings"

	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/set"
	"github.com/redkit/redkit/internal/str"
	"github.com/redkit/redkit/layout"
	"github.com/redkit/redkit/quicklist"
	"github.com/redkit/redkit/stream"
	"github.com/redkit/redkit/ziplist"
	"github.com/redkit/redkit/zset"
)

// Key describes a key, unless it is missing. It does not count as an access.
func Key(op *keyspace.Op, key string, options layout.Options) (layout.Key, bool) {
	r, ok := op.Inspect(key)
	if !ok {
		return layout.Key{}, false
	}
	entry := op.EntryLayout(key)
	d := description{layout.Key{
		Name: Text(key), Type: string(r.Type()), Encoding: r.Encoding(), Len: len(r.Text), Bytes: op.Size(key),
		Blocks: []layout.Block{entryBlock(entry, r)},
	}}
	if r.Value != nil {
		d.Len = r.Value.Len()
		d.value(r.Value, options)
	} else if entry.Box > 0 {
		d.Blocks = append(d.Blocks, textBlock(r.Text))
	}
	return d.Key, true
}

// Text returns a copy of the start of text, which is safe to print.
func Text(text string) string {
	quoted := strconv.Quote(text[:min(len(text), layout.MaxShown)])
	shown := strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
	if len(text) > layout.MaxShown {
		shown += "…"
	}
	return shown
}

type description struct{ layout.Key }

func (d *description) value(v keyspace.Value, options layout.Options) {
	if b, ok := v.(*str.Buffer); ok {
		d.Blocks = append(d.Blocks, sdsBlock(b.Layout(), b.Peek()))
		return
	}
	_, isList := v.(*quicklist.List)
	if d.Partial = v.HeapSize() > layout.MaxBytes || !isList && v.Len() > layout.MaxElements; d.Partial {
		return
	}
	switch v := v.(type) {
	case *quicklist.List:
		d.list(v)
	case *hash.Hash:
		d.hash(v.Whole(), options)
	case *set.Set:
		if ints := v.Intset(); ints != nil {
			d.Blocks = append(d.Blocks, intsetBlock(ints))
		}
		d.ziplist(v.Ziplist())
		d.table(v.Table())
	case *stream.Stream:
		d.stream(v)
	case *zset.Set:
		d.sortedSet(v, options)
	}
}

func (d *description) hash(h *hash.Hash, options layout.Options) {
	d.ziplist(h.Ziplist())
	if deadlines := h.Deadlines(); deadlines != nil {
		if d.sortedSet(deadlines, options); d.Skiplist == nil {
			d.Blocks[len(d.Blocks)-1].Kind = "ziplist of deadlines"
		}
		d.Table = nil // that of the deadlines would pass for the fields'
	}
	d.table(h.Table())
}

func (d *description) ziplist(l *ziplist.List) {
	if l != nil {
		d.Blocks = append(d.Blocks, ziplistBlock(l))
	}
}

func (d *description) encodedZiplist(encoded []byte) {
	l, err := ziplist.Borrow(encoded)
	if err != nil {
		panic(err) // a live structure has written it
	}
	d.ziplist(&l)
}

func (d *description) table(t *dict.Layout[string]) {
	if t != nil {
		shown := 0
		d.Table = new(dict.MapLayout(*t, func(key string) string { shown++; return Text(key) }))
		d.Partial = shown < d.Len
	}
}

func (d *description) list(l *quicklist.List) {
	nodes := l.Layout().Nodes
	d.Partial = len(nodes) > layout.MaxNodes
	start := 0
	for _, n := range nodes[:min(len(nodes), layout.MaxNodes)] {
		node := layout.Node{NodeLayout: n}
		// A plain node can be of any size, which is too much to copy or decompress for a label.
		if !n.Plain {
			first, _ := l.At(start)
			last, _ := l.At(start + n.Len - 1)
			node.First, node.Last = Text(first), Text(last)
		}
		d.Nodes = append(d.Nodes, node)
		start += n.Len
	}
	for first := range l.Nodes() {
		if !first.Plain { // the node at an end is never compressed
			d.encodedZiplist(first.Data)
		}
		break
	}
}

func (d *description) sortedSet(z *zset.Set, options layout.Options) {
	l := z.Layout()
	if l.Encoding == zset.Ziplist {
		d.encodedZiplist(l.Ziplist)
		return
	}
	for _, level := range l.Skiplist.Levels {
		for _, node := range level {
			for i, member := range node.Members {
				node.Members[i] = Text(member)
			}
		}
	}
	d.Skiplist = &l.Skiplist
	d.table(&l.Dict)
	if options.Search {
		d.Path = z.Path(options.Member)
	}
}
