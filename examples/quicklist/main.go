// This lesson shows a list's nodes filling, splitting, merging and being compressed.
package main

import (
	"container/list"
	"fmt"
	"strings"

	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/quicklist"
)

func main() {
	lesson.Title("quicklist: a chain of ziplists", `
		A ziplist is dense, but an edit in it moves its bytes, so it must stay small.
		A Redis list can hold millions of elements. The quicklist cuts it into nodes,
		each a ziplist of at most 8 KiB, so that an edit touches one or two of them.`)
	splitAndMerge()
	compression()
	queue()
}

func splitAndMerge() {
	lesson.Section("Filling", `
		To see the nodes, we limit them to four elements. A push goes into the node at
		that end, or starts a new one if it is full.`)
	l := quicklist.New(quicklist.Options{Fill: 4})
	lesson.Figure()
	for _, batch := range []string{"a b c d", "e", "f g h i j k l"} {
		for element := range strings.FieldsSeq(batch) {
			l.Push(quicklist.Back, element)
		}
		drawElements("push "+batch, &l)
	}

	lesson.Section("Splitting and merging", `
		An insertion into a full node splits it. The other nodes do not move.`)
	lesson.Figure()
	l.Insert(6, "X")
	drawElements("insert X after f", &l)

	lesson.Say(`
		Left alone, edits would crumble the list into tiny nodes. So after an edit in
		the middle, neighbours that fit in one node merge.`)
	lesson.Figure()
	l.Remove("e", quicklist.Front, 1, nil)
	drawElements("remove e", &l)
}

func drawElements(step string, l *quicklist.List) {
	var nodes []string
	start := 0
	for _, n := range l.Layout().Nodes {
		nodes = append(nodes, fmt.Sprint(l.AppendRange(nil, start, start+n.Len)))
		start += n.Len
	}
	lesson.Row("%-19s %s", step, strings.Join(nodes, "-"))
}

func compression() {
	lesson.Section("Compression", `
		Lists are mostly used at their ends. With a compress depth of 1, every node
		but the first and the last is kept in LZF. Here are 1000 log lines in nodes of
		the usual size. # is a stored byte and . a saved one, 256 to a character.`)
	l := quicklist.New(quicklist.Options{CompressDepth: 1})
	for i := range 1000 {
		l.Push(quicklist.Back, fmt.Sprintf("GET /products/%04d HTTP/1.1 200 OK", i))
	}
	drawNodes(&l)

	lesson.Say(`
		Pop the whole first node, and the next is unpacked as it becomes the end. So
		pops and pushes pay for LZF once a node, not once an element.`)
	for range l.Layout().Nodes[0].Len {
		l.Pop(quicklist.Front)
	}
	drawNodes(&l)

	lesson.Say(`
		An element too large for any node gets a plain one, with no ziplist around it.
		Pushing it makes the old last node an inner one, which is then compressed.`)
	l.Push(quicklist.Back, strings.Repeat("x", 9000))
	drawNodes(&l)
}

func drawNodes(l *quicklist.List) {
	const scale = 256
	lesson.Figure()
	lesson.Row("%8s  %-7s  %5s  %6s", "elements", "form", "bytes", "stored")
	for _, n := range l.Layout().Nodes {
		form := "ziplist"
		if n.Compressed {
			form = "LZF"
		} else if n.Plain {
			form = "plain"
		}
		bar := strings.Repeat("#", n.Stored/scale) + strings.Repeat(".", n.Size/scale-n.Stored/scale)
		lesson.Row("%8d  %-7s  %5d  %6d  %s", n.Len, form, n.Size, n.Stored, bar)
	}
}

func queue() {
	lesson.Section("How ours differs from Redis's", `
		Redis links its nodes. Ours sit in a slice, so the walk to an index reads
		consecutive memory. And a pop at the front moves no entries, as the ziplist
		lesson shows and times. Either way, the walk skips a node at a time, which a
		plain linked list cannot do. Here is the middle of 100,000 elements:`)
	const n, element = 100_000, "a 16-byte string"
	var ours quicklist.List
	linked := list.New()
	for range n {
		ours.Push(quicklist.Back, element)
		linked.PushBack(element)
	}
	var e *list.Element
	lesson.Race(50,
		lesson.Runner{Name: "container/list", Step: func(int) {
			e = linked.Front()
			for range n / 2 {
				e = e.Next()
			}
		}},
		lesson.Runner{Name: fmt.Sprintf("quicklist of %d nodes", ours.NodeCount()), Step: func(int) { ours.At(n / 2) }})
	lesson.Say(fmt.Sprintf(`Each 16-byte element takes %s bytes of heap in the quicklist.`, lesson.About(float64(ours.HeapSize())/n)))
}
