// This lesson shows a crowd missing one key, and how a lease turns its loads into one.
package main

import (
	"context"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/cache"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/examples/internal/source"
)

const callers = 1000

func main() {
	lesson.Title("breakdown: one hot key expires", `
		A popular key hides a thousand requests from the database, until it expires.
		Everybody who comes before the first load has ended misses too.`)
	db := lesson.Must(redkit.Open(redkit.Options{}))
	defer func() { lesson.Check(db.Close()) }()

	lesson.Section("By hand", `
		GET, load on a miss, SET. The load is slow enough for all the callers to arrive.`)
	var plain source.Source
	plain.Slow = func() { source.Until(func() bool { all, _ := plain.Loads(); return all == callers }) }
	source.Crowd(callers, func(int) { plain.ByHand(db, "item", time.Hour) })
	report(&plain)

	lesson.Section("With a lease", `
		The same callers, in four processes that share a store. In each process they
		wait for one flight. One flight puts a lease where the value will be, and loads.
		The other three find the lease, and watch for the value.`)
	var shared source.Source
	var processes [4]*cache.Cache[string]
	shared.Slow = func() {
		source.Until(func() bool {
			var misses int64
			for _, p := range processes {
				misses += p.Stats().Misses
			}
			return misses == callers
		})
	}
	for i := range processes {
		processes[i] = lesson.Must(cache.New(db, cache.Options[string]{Name: "items", TTL: time.Hour, Load: shared.Load}))
		defer processes[i].Close()
	}
	source.Crowd(callers, func(i int) { source.Ask(processes[i%len(processes)], "item") })
	report(&shared)

	overtakenLoad(db)
}

func report(s *source.Source) {
	all, _ := s.Loads()
	lesson.Figure()
	lesson.Row("callers %d   loads %d", callers, all)
}

func overtakenLoad(db *redkit.DB) {
	lesson.Section("The lease's other job", `
		A load reads a price of 10. Before it is stored, somebody changes the price to
		12 and deletes the key. By hand, the 10 is then stored, and served until it
		expires. But a delete destroys a lease, and a load is stored only in exchange
		for its lease.`)
	price := "10"
	slowLoad := func(invalidate func()) string {
		read := price
		if price == "10" { // the writer gets in between the read and the store
			price = "12"
			invalidate()
		}
		return read
	}
	lesson.Check(db.SetEx("price", slowLoad(func() { lesson.Must(db.Del("price")) }), time.Hour))
	served, _, err := db.Get("price")
	lesson.Check(err)
	lesson.Figure()
	lesson.Row("by hand        the source has %s   the next caller gets %s", price, served)

	price = "10"
	var prices *cache.Cache[string]
	prices = lesson.Must(cache.New(db, cache.Options[string]{Name: "prices", TTL: time.Hour,
		Load: func(ctx context.Context, key string) (string, bool, error) {
			return slowLoad(func() { lesson.Check(prices.Delete(ctx, key)) }), true, nil
		}}))
	defer prices.Close()
	source.Ask(prices, "price")
	served = source.Ask(prices, "price")
	lesson.Row("with a lease   the source has %s   the next caller gets %s", price, served)
}
