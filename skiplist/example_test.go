package skiplist_test

import (
	"fmt"
	"log"
	"math"

	"github.com/redkit/redkit/skiplist"
)

func Example() {
	board := skiplist.New[string]()
	for name, points := range map[string]float64{"ada": 30, "bob": 10, "cy": 20, "di": 20} {
		if err := board.Insert(points, name); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(board.Rank(20, "di"))

	overTen := skiplist.ScoreRange{Min: 10, ExcludeMin: true, Max: math.Inf(1)}
	for points, name := range board.Descend(board.RanksByScore(overTen)) {
		fmt.Println(name, points)
	}
	// Output:
	// 2 true
	// ada 30
	// di 20
	// cy 20
}

func ExampleList_Path() {
	list := skiplist.New[int]()
	for i := range 1000 {
		if err := list.Append(float64(i), i); err != nil {
			log.Fatal(err)
		}
	}
	steps, _ := list.Path(777, 777)
	for _, step := range steps {
		fmt.Printf("level %d skips %d\n", step.Level, step.Skipped)
	}
	// Output:
	// level 2 skips 420
	// level 1 skips 336
	// level 0 skips 21
}
