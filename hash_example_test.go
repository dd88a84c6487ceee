package redkit_test

import (
	"fmt"
	"slices"

	"github.com/redkit/redkit"
)

func Example_hash() {
	db, _ := redkit.Open(redkit.Options{})
	defer db.Close()

	_, _ = db.HMSet("user:7", redkit.Field{Name: "name", Value: "Ada"}, redkit.Field{Name: "city", Value: "London"})
	_, _ = db.HIncrBy("user:7", "visits", 1)

	fmt.Println(db.HGet("user:7", "name"))
	fmt.Println(db.HGetAll("user:7"))
	// Output:
	// Ada true <nil>
	// map[city:London name:Ada visits:1] <nil>
}

func Example_sets() {
	db, _ := redkit.Open(redkit.Options{})
	defer db.Close()

	_, _ = db.SAdd("follows:ada", "bob", "cy", "dee")
	_, _ = db.SAdd("follows:eve", "dee", "cy", "fay")

	shared, _ := db.SInter("follows:ada", "follows:eve")
	slices.Sort(shared) // a set has no order
	fmt.Println(shared)
	fmt.Println(db.SDiff("follows:eve", "follows:ada"))
	// Output:
	// [cy dee]
	// [fay] <nil>
}
