package main

import (
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/skiplist"
)

func race() {
	lesson.Section("How ours differs from Redis's", `
		Redis gives each entry a node of its own, and tosses coins to choose its
		levels: one entry in four reaches the next. Each step of a search follows a
		pointer, and in a large list most are cache misses. Our wide nodes keep scores
		side by side, and come from splits, not chance. That makes ours a counted
		B+ tree too. Here are both designs in Go, finding a rank among 100,000.`)
	const n, searches = 100_000, 20_000
	rng := rand.New(rand.NewPCG(1, 2))
	ours, theirs := skiplist.New[int](), classic{make([]link, maxLevels)}
	scores := rng.Perm(n) // so each score is also its rank
	for _, score := range scores {
		lesson.Check(ours.Insert(float64(score), score))
		theirs.insert(float64(score), rng)
	}
	rng.Shuffle(n, func(i, j int) { scores[i], scores[j] = scores[j], scores[i] })
	check := func(i, rank int) {
		if rank != scores[i] {
			log.Fatalf("score %d has rank %d", scores[i], rank)
		}
	}
	lesson.Race(searches,
		lesson.Runner{Name: "Redis's design: a node for each entry", Step: func(i int) {
			_, ranks := theirs.search(float64(scores[i]))
			check(i, ranks[0])
		}},
		lesson.Runner{Name: fmt.Sprintf("ours: a search visits %d wide nodes", len(ours.Layout().Levels)), Step: func(i int) {
			rank, _ := ours.Rank(float64(scores[i]), scores[i])
			check(i, rank)
		}})
}

const maxLevels = 10

// classic is a skiplist in Redis's design, for distinct scores. It holds the first link of each level.
type classic struct{ links []link }

// A link leads to the next node of one level, span entries further on.
type link struct {
	next *node
	span int
}

type node struct {
	score float64
	links []link
}

// search returns, for each level, the link that passes over score and the entries up to that link.
func (c *classic) search(score float64) (path [maxLevels]*link, ranks [maxLevels]int) {
	links, rank := c.links, 0
	for level := maxLevels - 1; level >= 0; level-- {
		for l := links[level]; l.next != nil && l.next.score < score; l = links[level] {
			links, rank = l.next.links, rank+l.span
		}
		path[level], ranks[level] = &links[level], rank
	}
	return path, ranks
}

func (c *classic) insert(score float64, rng *rand.Rand) {
	height := 1
	for height < maxLevels && rng.IntN(4) == 0 {
		height++
	}
	n := &node{score, make([]link, height)}
	path, ranks := c.search(score)
	for level, l := range path {
		if level >= height {
			l.span++
			continue
		}
		before := ranks[0] - ranks[level]
		n.links[level] = link{l.next, l.span - before}
		*l = link{n, before + 1}
	}
}
