// This lesson shows how single fields of a hash expire.
package main

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
)

// now is the store's clock, in milliseconds.
var now atomic.Int64

func main() {
	now.Store(0)
	lesson.Title("fieldttl: deadlines inside a hash", `
		A session can last for days, while its login code is good for seconds. HEXPIRE
		gives one field a TTL of its own. In this lesson we move the clock by hand, in
		milliseconds from 0.`)
	db := lesson.Must(redkit.Open(redkit.Options{Clock: func() time.Time { return time.UnixMilli(now.Load()) }}))
	defer func() { lesson.Check(db.Close()) }()
	secondList(db)
	dying(db)
	price(db)
}

func secondList(db *redkit.DB) {
	lesson.Section("A second, sorted list", `
		The fields stay where they were. Those with a TTL also go into a sorted set,
		scored by deadline, so the next to die is always first. We set "token" to die
		at 9000 and then "code" at 3000; "name" has no TTL.`)
	lesson.Must(db.HSet("session", "name", "Ada"))
	lesson.Check(db.HSetEx("session", "token", "k3", 9*time.Second))
	lesson.Check(db.HSetEx("session", "code", "xyz", 3*time.Second))
	lesson.Key(db, "session")
	lesson.Say(`
		The keyspace's expiry index knows only the first deadline, as if it were the
		key's. When that comes, the sweeper removes what is due and files the next.`)
}

func dying(db *redkit.DB) {
	lesson.Section("Dead at once, freed later", `
		No command waits for the sweeper. A lookup compares the field's deadline with
		the time, and HLEN subtracts the time's rank in the sorted set. At 4000 we give
		"name" a TTL too. A hash with no live field is a dead key.`)
	lesson.Figure()
	lesson.Row("%6s  %4s  %6s  %s", "time", "HLEN", "EXISTS", "HKEYS")
	for _, t := range []int64{3000, 3001, 4000, 5001, 9001} {
		if now.Store(t); t == 4000 {
			lesson.Must(db.HExpire("session", time.Second, "name"))
		}
		lesson.Row("%6d  %4d  %6d  %v", t, lesson.Must(db.HLen("session")), lesson.Must(db.Exists("session")), lesson.Must(db.HKeys("session")))
	}
}

func price(db *redkit.DB) {
	lesson.Section("How ours differs from Redis's", `
		Redis keeps a deadline in the field itself and groups fields in buckets of
		time. That takes less memory, but cannot count: its HLEN includes dead fields
		until they are removed. Our sorted set holds each name a second time. A hash
		pays for it only while it has a TTL. These are bytes a field:`)
	lesson.Figure()
	lesson.Row("%7s  %8s  %9s  %14s", "fields", "no TTL", "all TTLs", "after HPERSIST")
	for _, n := range []int{10, 10_000} {
		key, names := fmt.Sprint("hash:", n), make([]string, n)
		for i := range names {
			names[i] = fmt.Sprintf("field:%010d", i)
			lesson.Must(db.HSet(key, names[i], "sixteen bytes..."))
		}
		perField := func() string {
			bytes, _, err := db.MemoryUsage(key)
			return lesson.About(lesson.Must(bytes, err) / n)
		}
		plain := perField()
		lesson.Must(db.HExpire(key, time.Hour, names...))
		timed := perField()
		lesson.Must(db.HPersist(key, names...))
		lesson.Row("%7d  %8s  %9s  %14s", n, plain, timed, perField())
	}
}
