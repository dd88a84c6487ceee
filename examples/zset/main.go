// This lesson watches a sorted set outgrow its ziplist, and weighs the two encodings.
package main

import (
	"fmt"
	"strings"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/zset"
)

func main() {
	lesson.Title("zset: one type, two encodings", `
		A sorted set answers two kinds of question: "what is ada's score?" and "who is
		in the top ten?". A dict is quick at the first and a skiplist at the second,
		so a large set keeps both. A small one is not worth either.`)
	conversion()
	limits()
	price()
	lesson.Section("How ours differs from Redis's", `
		The limits are the same. Redis 7 packs a small set in a listpack, the
		ziplist's successor. Our skiplist and dict have wide nodes and buckets where
		Redis allocates a node for each member, and their lessons time the gain.`)
}

func conversion() {
	db := lesson.Must(redkit.Open(redkit.Options{Limits: redkit.Limits{ZSetEntries: 3}}))
	defer func() { lesson.Check(db.Close()) }()

	lesson.Section("Packed", `
		A small set is one ziplist: member, score, member, score, in order of score.
		Every command walks it. Here is ZADD board 30 ada 10 bob 20.5 cy. A whole
		score is stored as an integer, and any other as text.`)
	lesson.Must(db.ZAdd("board", redkit.Z{Member: "ada", Score: 30}, redkit.Z{Member: "bob", Score: 10}, redkit.Z{Member: "cy", Score: 20.5}))
	lesson.Key(db, "board")

	lesson.Section("The conversion", `
		We have lowered the limit to three members, so ZADD board 15 dee converts the
		set. Now each member is in both structures, though its bytes are stored once.
		ZSCORE asks the dict. ZRANGE asks the skiplist. ZRANK gets the score from the
		dict, and searches the skiplist for it. So far each is one node or bucket.`)
	lesson.Must(db.ZAdd("board", redkit.Z{Member: "dee", Score: 15}))
	lesson.Key(db, "board")

	lesson.Say(`
		It does not convert back, or a set that hovers at the limit would be rebuilt
		again and again. After ZREM board ada bob:`)
	lesson.Must(db.ZRem("board", "ada", "bob"))
	lesson.Key(db, "board")
}

func member(i int) string { return fmt.Sprintf("player:%09d", i) }

func build(n int, limits zset.Limits) *zset.Set {
	var s zset.Set
	for i := range n {
		lesson.Must(s.Add(member(i), float64(i), limits))
	}
	return &s
}

func limits() {
	limits := zset.DefaultLimits()
	lesson.Section("The real limits", fmt.Sprintf(`
		By default a set stays packed up to %d members of up to %d bytes. Passing
		either limit converts it, and its memory jumps.`, limits.MaxEntries, limits.MaxValue))
	lesson.Figure()
	report := func(what string, s *zset.Set) {
		lesson.Row("%-32s %-8s %7s bytes", what, s.Layout().Encoding, lesson.About(s.HeapSize()))
	}
	for _, n := range []int{limits.MaxEntries, limits.MaxEntries + 1} {
		report(fmt.Sprintf("%d members of 16 bytes", n), build(n, limits))
	}
	for _, size := range []int{limits.MaxValue, limits.MaxValue + 1} {
		var s zset.Set
		lesson.Must(s.Add(strings.Repeat("x", size), 1, limits))
		report(fmt.Sprintf("1 member of %d bytes", size), &s)
	}
}

func price() {
	lesson.Say(`
		Why not raise the limit and keep the memory? Because a walk takes time in
		proportion to the set. Here is ZSCORE of the middle member:`)
	for _, n := range []int{8, 128, 2048} {
		middle := member(n / 2)
		score := func(s *zset.Set) lesson.Runner {
			return lesson.Runner{Name: fmt.Sprintf("%4d members, %s", n, s.Encoding()), Step: func(int) { s.Score(middle) }}
		}
		lesson.Race(1000, score(build(n, zset.Limits{MaxEntries: n, MaxValue: 64})), score(build(n, zset.Limits{})))
	}
}
