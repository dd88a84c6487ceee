package redkit_test

import (
	"fmt"

	"github.com/redkit/redkit"
)

func Example_leaderboard() {
	db, _ := redkit.Open(redkit.Options{})
	defer func() { _ = db.Close() }()

	_, _ = db.ZAdd("board", redkit.Z{Member: "ada", Score: 30}, redkit.Z{Member: "bob", Score: 10}, redkit.Z{Member: "cy", Score: 20})
	_, _ = db.ZIncrBy("board", "bob", 15)

	fmt.Println(db.ZRangeWithScores("board", redkit.ByRank(0, 1).Rev()))
	fmt.Println(db.ZRevRank("board", "cy"))
	fmt.Println(db.ZRangeWith("board", redkit.ByScore(20, 30).ExcludeMax()))
	// Output:
	// [{ada 30} {bob 25}] <nil>
	// 2 true <nil>
	// [cy bob] <nil>
}

func ExampleZCombineOptions() {
	db, _ := redkit.Open(redkit.Options{})
	defer func() { _ = db.Close() }()

	_, _ = db.ZAdd("today", redkit.Z{Member: "go", Score: 4})
	_, _ = db.ZAdd("yesterday", redkit.Z{Member: "go", Score: 2}, redkit.Z{Member: "c", Score: 6})

	fading := redkit.ZCombineOptions{Weights: []float64{1, 0.5}}
	fmt.Println(db.ZUnionWith(fading, "today", "yesterday"))
	// Output: [{c 3} {go 5}] <nil>
}
