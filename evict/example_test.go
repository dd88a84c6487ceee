package evict_test

import (
	"fmt"
	"hash/maphash"
	"time"

	"github.com/redkit/redkit/evict"
)

type item struct {
	value string
	usage evict.Usage
}

// cache is a Go map with a limit. It is its own single partition.
type cache struct {
	items   map[string]item
	limit   int
	seed    maphash.Seed
	evictor *evict.Evictor[string]
}

func (c *cache) Len() int { return len(c.items) }

// Sample lacks a true hand, but a map's iteration starts at random, which is nearly as good.
func (c *cache) Sample(into []evict.Candidate[string]) []evict.Candidate[string] {
	want := len(into) + 8
	for key := range c.items {
		candidate, _ := c.Find(key)
		if into = append(into, candidate); len(into) == want {
			break
		}
	}
	return into
}

func (c *cache) Find(key string) (evict.Candidate[string], bool) {
	it, ok := c.items[key]
	return evict.Candidate[string]{Key: key, Hash: maphash.String(c.seed, key), Usage: it.usage}, ok
}

func (c *cache) get(key string) (string, bool) {
	it, ok := c.items[key]
	if now := time.Now().UnixMilli(); ok && !c.evictor.Fresh(it.usage, now) {
		it.usage = c.evictor.Touch(it.usage, maphash.String(c.seed, key), now)
		c.items[key] = it
	}
	return it.value, ok
}

// add stores a key that is not in the cache.
func (c *cache) add(key, value string) {
	now := time.Now().UnixMilli()
	if len(c.items) == c.limit {
		victim, _ := c.evictor.Victim(0, c, now)
		delete(c.items, victim)
		fmt.Println("evicted", victim)
	}
	c.items[key] = item{value, c.evictor.Admit(0, key, maphash.String(c.seed, key), now)}
}

func Example() {
	c := &cache{
		items:   map[string]item{},
		limit:   3,
		seed:    maphash.MakeSeed(),
		evictor: evict.New[string](evict.Config{Policy: evict.AllKeysLRU}),
	}
	c.add("ant", "six legs")
	c.add("bat", "two wings")
	c.add("cat", "four paws")
	c.get("ant")
	c.add("dog", "one tail")
	fmt.Println(c.get("ant"))
	// Output:
	// evicted bat
	// six legs true
}

func ExampleEvictor_Evictable() {
	policy, err := evict.ParsePolicy("volatile-lru")
	if err != nil {
		panic(err)
	}
	e := evict.New[string](evict.Config{Policy: policy, Protected: []string{"job:"}})
	fmt.Println(e.Evictable("page:1", true), e.Evictable("page:1", false), e.Evictable("job:1", true))
	// Output: true false false
}
