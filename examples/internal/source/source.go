// Package source is the database that the lessons on caching protect. It counts its loads.
package source

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
)

// Source has every key that starts with "item". The zero value answers at once.
type Source struct {
	// Slow, if set, runs in each load.
	Slow func()

	mu                   sync.Mutex
	loads, running, peak int
}

// Load is a loader for package cache.
func (s *Source) Load(_ context.Context, key string) (value string, ok bool, err error) {
	s.mu.Lock()
	s.loads++
	s.running++
	s.peak = max(s.peak, s.running)
	s.mu.Unlock()
	if s.Slow != nil {
		s.Slow()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running--
	return "row of " + key, strings.HasPrefix(key, "item"), nil
}

// Loads returns how many loads have begun, and the most that ran at once.
func (s *Source) Loads() (all, peak int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.loads, s.peak
}

// ByHand is the cache that everybody writes first: look, load on a miss, and store.
func (s *Source) ByHand(db *redkit.DB, key string, ttl time.Duration) {
	_, ok, err := db.Get(key)
	lesson.Check(err)
	if ok {
		return
	}
	value, ok, err := s.Load(context.Background(), key)
	lesson.Check(err)
	if ok {
		lesson.Check(db.SetEx(key, value, ttl))
	}
}

// Getter is a cache of strings.
type Getter interface {
	Get(ctx context.Context, key string) (value string, ok bool, err error)
}

// Ask gets a key from a cache, and ends the lesson if that fails.
func Ask(c Getter, key string) string {
	value, _, err := c.Get(context.Background(), key)
	lesson.Check(err)
	return value
}

// Crowd has n callers call at once, and waits for them.
func Crowd(n int, call func(i int)) {
	var callers sync.WaitGroup
	for i := range n {
		callers.Go(func() { call(i) })
	}
	callers.Wait()
}

// Until waits for a condition, so that a lesson can stage a race and get the same figures every time.
func Until(done func() bool) {
	for !done() {
		time.Sleep(time.Millisecond)
	}
}
