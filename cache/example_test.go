package cache_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/cache"
)

func Example() {
	db, err := redkit.Open(redkit.Options{MaxMemory: 64 << 20, Eviction: redkit.AllKeysAdaptive})
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()

	type User struct{ Name string }
	table := map[string]User{"7": {"Ann"}}
	users, err := cache.New(db, cache.Options[User]{
		Name: "users",
		TTL:  10 * time.Minute,
		Load: func(_ context.Context, id string) (User, bool, error) {
			fmt.Println("loading", id)
			user, ok := table[id]
			return user, ok, nil
		},
	})
	if err != nil {
		log.Panic(err)
	}
	defer users.Close()

	ctx := context.Background()
	fmt.Println(users.Get(ctx, "7"))
	fmt.Println(users.Get(ctx, "7"))

	table["7"] = User{"Anna"} // change the source first
	if err := users.Delete(ctx, "7"); err != nil {
		log.Panic(err)
	}
	fmt.Println(users.Get(ctx, "7"))
	// Output:
	// loading 7
	// {Ann} true <nil>
	// {Ann} true <nil>
	// loading 7
	// {Anna} true <nil>
}

// lengths returns a cache that loads three keys at a time, and has a guard.
func lengths() (c *cache.Cache[int], db *redkit.DB) {
	db, err := redkit.Open(redkit.Options{})
	if err != nil {
		log.Panic(err)
	}
	c, err = cache.New(db, cache.Options[int]{
		Name: "lengths", TTL: time.Hour, BatchSize: 3, Guard: true,
		LoadMany: func(_ context.Context, words []string) (map[string]int, error) {
			fmt.Println("loading", words)
			found := map[string]int{}
			for _, word := range words {
				found[word] = len(word)
			}
			return found, nil
		},
	})
	if err != nil {
		log.Panic(err)
	}
	return c, db
}

func ExampleCache_Preheat() {
	c, db := lengths()
	defer db.Close()
	defer c.Close()

	words := []string{"one", "two", "three", "four"}
	_, err := c.Preheat(context.Background(), slices.Values(words), func(p cache.Progress) {
		fmt.Printf("%d of %d\n", p.Keys, len(words))
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(c.GetMany(context.Background(), "one", "four"))
	// Output:
	// loading [one two three]
	// 3 of 4
	// loading [four]
	// 4 of 4
	// map[four:4 one:3] <nil>
}

func ExampleCache_BuildGuard() {
	c, db := lengths()
	defer db.Close()
	defer c.Close()

	ctx := context.Background()
	err := c.BuildGuard(ctx, cache.GuardSize{Keys: 1000}, func(yield func(string, error) bool) {
		_ = yield("one", nil) && yield("two", nil)
	})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(c.GetMany(ctx, "one", "nonsense"))
	// Output:
	// loading [one]
	// map[one:3] <nil>
}
