// This lesson races eviction policies on one workload whose character changes.
package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
)

const (
	capacity = 2000   // keys in each store
	requests = 60_000 // in each lap
)

var policies = []redkit.Policy{redkit.AllKeysRandom, redkit.AllKeysLRU, redkit.AllKeysLFU, redkit.AllKeysAdaptive}

func main() {
	lesson.Title("evict: who leaves a full cache?", fmt.Sprintf(`
		A full cache must drop a key to take one. The best to drop is the one needed
		furthest in the future, and each policy is a guess at which that is:

		  random     any key
		  lru        the least recently used
		  lfu        the least frequently used
		  adaptive   ours: recency or frequency, whichever is paying off

		Four real stores of %d keys get the same requests: GET, and SET on a miss.
		They run four laps of %d without a restart. Each bar is the share of hits.`, capacity, requests))
	stores := make([]*redkit.DB, len(policies))
	for i, policy := range policies {
		stores[i] = lesson.Must(redkit.Open(redkit.Options{MaxKeys: capacity, Eviction: policy}))
		defer func() { lesson.Check(stores[i].Close()) }()
	}
	rng := rand.New(rand.NewPCG(1, 2))
	popular := rand.NewZipf(rng, 1.01, 20, 20*capacity)
	page := func() string { return fmt.Sprint("page:", popular.Uint64()) }

	lesson.Section("Lap 1: steady favourites", `
		A few pages are popular and most are not. Counting uses tells them apart better
		than the last use does, so LFU leads LRU.`)
	lap(stores, func(int) string { return page() })

	lesson.Section("Lap 2: a crawler", `
		Now every other request is for a page that is never wanted again, so 50% is the
		most to hope for. To LRU each of them is the newest key, and they push the
		favourites out. To LFU they are the least used, and leave first.`)
	lap(stores, func(i int) string {
		if i%2 == 0 {
			return fmt.Sprint("crawled:", i)
		}
		return page()
	})

	lesson.Section("Lap 3: the news", `
		Interest moves on: readers want the latest thousand stories, and new ones keep
		coming. That is LRU's ideal. LFU clings to the old favourites, as its counts
		fade by only one a minute.`)
	lap(stores, func(i int) string { return fmt.Sprint("story:", i/10+rng.IntN(capacity/2)) })

	lesson.Section("Lap 4: a loop", `
		A job reads the same rows again and again, a quarter more than fit. LRU drops
		each row shortly before its turn comes, and does worse than chance. The way to
		win is to keep some of the rows and let the rest pass through.`)
	lap(stores, func(i int) string { return fmt.Sprint("row:", i%(capacity*5/4)) })

	lesson.Section("How ours differs from Redis's", `
		Neither keeps an exact order, which would cost two pointers a key and a write
		on every read. Both look at a few keys and evict the worst. But Redis's LRU
		clock ticks in seconds, so it cannot tell apart the keys of one second, and
		a lap here is shorter than that. Ours ticks as keys are admitted.

		Redis has no adaptive policy. Ours keeps a new key on probation, and remembers
		the fingerprints of keys that it evicted. From those that come back, it learns
		how long probation should be. It needs time to follow a change, so it need not
		win a lap; its aim is to lose none badly. docs/performance.md has hit ratios on
		recorded traces.`)
}

// lap sends the same requests to every store, and draws their hit ratios.
func lap(stores []*redkit.DB, request func(i int) string) {
	keys := make([]string, requests)
	for i := range keys {
		keys[i] = request(i)
	}
	lesson.Figure()
	for i, db := range stores {
		before := db.Stats().Hits
		for _, key := range keys {
			_, hit, err := db.Get(key)
			lesson.Check(err)
			if !hit {
				lesson.Check(db.Set(key, "value"))
			}
		}
		percent := 100 * float64(db.Stats().Hits-before) / requests
		lesson.Row("%-16s %4s%% |%-50s|", policies[i], lesson.About(percent), strings.Repeat("#", int(percent/2)))
	}
}
