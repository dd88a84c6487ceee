package peer

import (
	"container/list"
	"strconv"
	"sync"
	"time"

	"github.com/redkit/redkit/bench/suite"
)

// The caches that a reader might write in an afternoon.
var (
	// ExactLRU is for one goroutine, and ignores lifetimes.
	ExactLRU = cache("exact-lru", func(spec suite.Spec) (suite.Cache, error) {
		return &exactLRU{capacity: spec.Capacity, index: map[string]*list.Element{}}, nil
	})
	// MutexMap has no cap, and ignores lifetimes.
	MutexMap = suite.Plain("mutex-map", func() suite.Cache { return &mutexMap{values: map[string]string{}} })
	// Allocator only keeps what it is given, so its stalls are the allocator's and the machine's.
	// It is for [suite.Growing] alone, whose keys count up from 0.
	Allocator = suite.Plain("allocator", func() suite.Cache { return new(allocator) })
)

type entry struct{ key, value string }

type exactLRU struct {
	capacity int
	order    list.List // of entry, the most recent first
	index    map[string]*list.Element
}

func (c *exactLRU) Get(key string, _ []byte) (string, bool) {
	e, ok := c.index[key]
	if !ok {
		return "", false
	}
	c.order.MoveToFront(e)
	return e.Value.(entry).value, true
}

func (c *exactLRU) Set(key, value string, _ time.Duration) {
	if old, ok := c.index[key]; ok {
		c.order.Remove(old)
	}
	c.index[key] = c.order.PushFront(entry{key, value})
	if c.order.Len() > c.capacity {
		delete(c.index, c.order.Remove(c.order.Back()).(entry).key)
	}
}

type mutexMap struct {
	mu     sync.RWMutex
	values map[string]string
}

func (c *mutexMap) Get(key string, _ []byte) (string, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	value, ok := c.values[key]
	return value, ok
}

func (c *mutexMap) Set(key, value string, _ time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values[key] = value
}

const page = 256

type allocator struct {
	pages []*[page]entry
	n     int
}

func (a *allocator) Get(key string, _ []byte) (string, bool) {
	id, err := strconv.Atoi(key[len("key:"):])
	must(err)
	return a.pages[id/page][id%page].value, true
}

func (a *allocator) Set(key, value string, _ time.Duration) {
	if a.n%page == 0 {
		a.pages = append(a.pages, new([page]entry))
	}
	a.pages[a.n/page][a.n%page] = entry{key, value}
	a.n++
}
