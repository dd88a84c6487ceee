package redkit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/redkit/redkit"
)

// A list that is trimmed after each push keeps the latest few of anything.
func Example_recentItems() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	for _, page := range []string{"home", "search", "item", "basket"} {
		_, _ = db.LPush("visited", page)
		_ = db.LTrim("visited", 0, 2)
	}
	fmt.Println(db.LRange("visited", 0, -1))
	// Output: [basket item search] <nil>
}

// A worker moves each job to a second list, where it stays until it is done.
func Example_workQueue() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	go func() { _, _ = db.RPush("jobs", "resize", "upload") }()

	for range 2 {
		job, err := db.BLMove(context.Background(), "jobs", "running", redkit.Left, redkit.Right)
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Println("running", job)
		_, _ = db.LRem("running", 1, job)
	}
	// Output:
	// running resize
	// running upload
}

func ExampleSortOptions() {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = db.Close() }()

	for item, price := range map[string]string{"tea": "3", "cake": "12", "soup": "7.5"} {
		_, _ = db.RPush("menu", item)
		_ = db.Set("price:"+item, price)
	}
	dearest, _ := db.SortWith("menu", redkit.SortOptions{By: "price:*", Get: []string{"#", "price:*"}, Desc: true, Count: 2})
	for i := 0; i < len(dearest); i += 2 {
		fmt.Println(dearest[i].Value, dearest[i+1].Value)
	}
	// Output:
	// cake 12
	// soup 7.5
}
