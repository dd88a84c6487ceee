// This lesson shows requests for keys that do not exist passing through a cache, and two ways to stop them.
package main

import (
	"context"
	"fmt"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/cache"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/examples/internal/source"
)

const items, requests = 100_000, 5000

func main() {
	lesson.Title("penetration: keys that do not exist", `
		A cache fills with what the database finds. What it does not find leaves nothing
		to store, so every such request goes through.`)

	lesson.Section("A few dead links", `
		Ten missing keys are asked for again and again. Caching "not found", for a
		shorter time than values, brings that down to one load each.`)
	lesson.Figure()
	run("nothing", 10, cache.Options[string]{NotFoundTTL: -1})
	run(`"not found" cached`, 10, cache.Options[string]{})

	lesson.Section("A scan of made-up keys", `
		Now no key comes twice. Caching "not found" saves no load, and fills the store
		as well. The guard is a Bloom filter of the 100,000 keys that do exist. It lets
		at most about one in a hundred of the others pass, and has a fixed size.`)
	lesson.Figure()
	run("nothing", requests, cache.Options[string]{NotFoundTTL: -1})
	run(`"not found" cached`, requests, cache.Options[string]{})
	run("a guard", requests, cache.Options[string]{Guard: true})

	lesson.Say(`
		The guard is 1,024 of those keys. It is kept in the store, so that when one
		process adds a row and calls Set or Delete, no other process turns the new key
		away.`)
}

func run(remedy string, distinct int, options cache.Options[string]) {
	db := lesson.Must(redkit.Open(redkit.Options{}))
	defer func() { lesson.Check(db.Close()) }()
	var database source.Source
	options.Name, options.TTL, options.Load = "items", time.Hour, database.Load
	c := lesson.Must(cache.New(db, options))
	defer c.Close()
	if options.Guard {
		lesson.Check(c.BuildGuard(context.Background(), cache.GuardSize{Keys: items}, everyKey))
	}
	for i := range requests {
		source.Ask(c, fmt.Sprint("ghost", i%distinct))
	}
	loads, _ := database.Loads()
	lesson.Row("%-20s requests %d   loads %4d   keys in the store %4d", remedy, requests, loads, lesson.Must(db.DBSize()))
}

func everyKey(yield func(string, error) bool) {
	for i := range items {
		if !yield(fmt.Sprint("item", i), nil) {
			return
		}
	}
}
