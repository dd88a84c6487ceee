// This lesson shows many keys expiring together, and three ways to spare the database.
package main

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/cache"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/examples/internal/source"
)

const keys = 500

func main() {
	lesson.Title("avalanche: every key expires at once", `
		Keys that are loaded together, as after a restart, with one TTL, expire
		together. One load for each key is no help when the keys are all different.`)

	lesson.Section("Jitter", `
		500 keys are loaded with a TTL of ten minutes, and each is read once a minute.
		Jitter cuts each TTL short by a random share, here of up to a half.`)
	lesson.Figure()
	lesson.Row("no jitter   loads in the worst minute  %d", worstMinute(-1))
	lesson.Row("jitter      loads in the worst minute %s", lesson.About(worstMinute(0.5)))

	lesson.Section("A limit, and stale values", `
		If the keys do expire together, a limit keeps the database alive, but callers
		queue for their turn. With stale values nobody waits: each gets the old value,
		while as many keys are refreshed as the limit allows. The rest are left for
		later callers.`)
	lesson.Figure()
	stampede("nothing", cache.Options[string]{MaxLoads: keys})
	stampede("8 loads at most", cache.Options[string]{MaxLoads: 8})
	stampede("and stale values", cache.Options[string]{MaxLoads: 8, StaleWhileRefresh: time.Hour})
}

// site is a warm cache on a store whose clock the lesson moves.
type site struct {
	*cache.Cache[string]
	database source.Source
	db       *redkit.DB
	minutes  atomic.Int64
}

func newSite(options cache.Options[string]) *site {
	s, start := new(site), time.Now()
	s.db = lesson.Must(redkit.Open(redkit.Options{Clock: func() time.Time {
		return start.Add(time.Duration(s.minutes.Load()) * time.Minute)
	}}))
	options.Name, options.TTL, options.Load = "items", 10*time.Minute, s.database.Load
	s.Cache = lesson.Must(cache.New(s.db, options))
	s.readAll()
	return s
}

func (s *site) read(i int) { source.Ask(s, fmt.Sprint("item", i)) }

func (s *site) readAll() (loads int) {
	before, _ := s.database.Loads()
	for i := range keys {
		s.read(i)
	}
	after, _ := s.database.Loads()
	return after - before
}

func (s *site) close() {
	s.Close()
	lesson.Check(s.db.Close())
}

func worstMinute(jitter float64) (worst int) {
	s := newSite(cache.Options[string]{Jitter: jitter})
	defer s.close()
	for range 11 {
		s.minutes.Add(1)
		worst = max(worst, s.readAll())
	}
	return worst
}

func stampede(remedy string, options cache.Options[string]) {
	s := newSite(options)
	defer s.close()
	s.minutes.Add(11)

	// The database answers only once every caller has come, and the limit is reached.
	answer := make(chan struct{})
	s.database.Slow = func() { <-answer }
	var served atomic.Int64
	done := make(chan struct{})
	go func() {
		defer close(done)
		source.Crowd(keys, func(i int) {
			s.read(i)
			served.Add(1)
		})
	}()
	source.Until(func() bool {
		_, peak := s.database.Loads()
		waiting := s.Stats().Misses - keys
		return peak == options.MaxLoads && waiting+served.Load() == keys
	})
	waiting := keys - served.Load()
	close(answer)
	<-done
	all, peak := s.database.Loads()
	lesson.Row("%-18s loads %3d   at once %3d   callers kept waiting %3d", remedy, all-keys, peak, waiting)
}
