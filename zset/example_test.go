package zset_test

import (
	"fmt"
	"log"

	"github.com/redkit/redkit/zset"
)

func Example() {
	var board zset.Set
	for _, name := range []string{"ada", "bob", "ada", "cy", "ada", "cy"} {
		if _, err := board.AddWith(name, 10, zset.AddOptions{Increment: true}, zset.DefaultLimits()); err != nil {
			log.Fatal(err)
		}
	}
	for name, points := range board.Descend(board.Len()-2, board.Len()) {
		fmt.Println(name, points)
	}
	fmt.Println(board.Rank("bob"))
	fmt.Println(board.Encoding())
	// Output:
	// ada 30
	// cy 20
	// 0 true
	// ziplist
}

// With equal scores, a set is an index of prefixes.
func ExampleSet_RanksByLex() {
	words, err := zset.Build([]zset.Pair{{Member: "skip"}, {Member: "zip"}, {Member: "set"}, {Member: "dict"}}, zset.DefaultLimits())
	if err != nil {
		log.Fatal(err)
	}
	startsWithS := zset.LexRange{Min: zset.LexBound{Member: "s"}, Max: zset.LexBound{Member: "t", Kind: zset.Exclusive}}
	for word := range words.Ascend(words.RanksByLex(startsWithS)) {
		fmt.Println(word)
	}
	// Output:
	// set
	// skip
}
