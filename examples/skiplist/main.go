// This lesson follows a search through a skiplist, adding up spans to get a rank.
package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/skiplist"
)

type list = skiplist.List[int]

func main() {
	lesson.Title("skiplist: express lanes over a sorted list", `
		ZRANK asks how many members come before this one. A sorted list would have to
		count them. A skiplist adds express lanes, whose entries each stand for a
		stretch of the lane below and know its length, the span. A search adds up the
		spans that it skips.`)
	firstSplit()
	search()
	race()
}

// add inserts the scores 10*from to 10*to. Each entry's member is its number.
func add(l *list, from, to int) {
	for i := from; i <= to; i++ {
		lesson.Check(l.Insert(float64(10*i), i))
	}
}

func firstSplit() {
	l := skiplist.New[int]()
	width := l.Layout().Width
	lesson.Section("The first express lane", fmt.Sprintf(`
		Level 0 holds every entry, in nodes of up to %d. With the scores 10, 20, 30
		and so on, here is a full node:`, width))
	add(l, 1, width)
	draw(l)
	lesson.Say(`
		One more entry splits it. A new level repeats the first score of each node,
		with its span in parentheses.`)
	add(l, width+1, width+1)
	draw(l)
	lesson.Say(`
		From now on a full node shares with a neighbour that has room, or splits if
		none has. Each split adds an entry to level 1, until that splits in its turn.`)
	add(l, width+2, 2*width)
	draw(l)
}

func draw(l *list) {
	lesson.Figure()
	for level, nodes := range slices.Backward(l.Layout().Levels) {
		var drawn []string
		for _, n := range nodes {
			entries := labels(n)
			if level == 0 {
				entries = []string{entries[0], entries[1], "..", entries[len(entries)-1]}
			}
			drawn = append(drawn, fmt.Sprint(entries))
		}
		lesson.Row("level %d  %s", level, strings.Join(drawn, "-"))
	}
}

func labels(n skiplist.NodeLayout[int]) []string {
	entries := make([]string, len(n.Scores))
	for i, score := range n.Scores {
		entries[i] = fmt.Sprint(score)
		if n.Spans != nil {
			entries[i] += fmt.Sprintf("(%d)", n.Spans[i])
		}
	}
	return entries
}

func search() {
	const entries, member = 1000, 511
	lesson.Section("A search", fmt.Sprintf(`
		With %d entries there are three levels. What is the rank of score %d?
		On each level, go to the last entry that is not past it, and drop into the
		node under that entry. Only the nodes that the search visits are drawn.`, entries, 10*member))
	l := skiplist.New[int]()
	add(l, 1, entries)
	levels := l.Layout().Levels
	path, _ := l.Path(10*member, member)
	var skips []string
	for _, step := range path {
		entries := labels(levels[step.Level][step.Node])
		skipped := "[" + strings.Join(append(entries[:step.Slot:step.Slot], ""), " ")
		rest := entries[step.Slot:]
		if len(rest) > 3 {
			rest = append(rest[:2:2], "..")
		}
		verb := "drop"
		if step.Level == 0 {
			verb = "found"
		}
		lesson.Figure()
		lesson.Row("level %d, node %d of %d", step.Level, step.Node+1, len(levels[step.Level]))
		lesson.Row("%s%s]", skipped, strings.Join(rest, " "))
		lesson.Row(" %s^ skip %d, %s", strings.Repeat("-", len(skipped)-1), step.Skipped, verb)
		skips = append(skips, fmt.Sprint(step.Skipped))
	}
	rank, _ := l.Rank(10*member, member)
	lesson.Figure()
	lesson.Row("rank = %s = %d, counting from 0", strings.Join(skips, " + "), rank)

	lesson.Say(`
		The same spans lead from a rank to its entry, which is how ZRANGE starts. And
		ZCOUNT is two searches and a subtraction, however many entries lie between:`)
	lo, hi := l.RanksByScore(skiplist.ScoreRange{Min: 2000, Max: 7000})
	lesson.Figure()
	lesson.Row("scores 2000 to 7000: %d - %d = %d entries", hi, lo, hi-lo)
}
