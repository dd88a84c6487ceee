package main

import (
	"fmt"
	"hash/maphash"
	"log"
	"math/rand/v2"

	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/examples/internal/lesson"
)

func race() {
	lesson.Section("How ours differs from Redis's", `
		Redis allocates a node for each key and links the nodes of a chain, so each
		link is a likely cache miss. Our bucket keeps seven bits of each key's hash in
		one word, which rules out the wrong slots without reading their keys. Here are
		both designs in Go, with 250,000 keys. The time is for one lookup.`)
	const n = 250_000
	var ours dict.Dict[string, int]
	theirs := linked{maphash.MakeSeed(), make([]*node, 1<<18)}
	key := func(i int) string { return fmt.Sprintf("key:%012d", i) }
	for i := range n {
		ours.Set(key(i), i)
		theirs.add(key(i), i)
	}
	for first, which := range []string{"present", "absent"} {
		asked := make([]string, n/2)
		for i := range asked {
			asked[i] = key(first*n + rand.IntN(n))
		}
		lookUp := func(design string, get func(string) (int, bool)) lesson.Runner {
			return lesson.Runner{Name: "key " + which + ", " + design, Step: func(i int) {
				if _, found := get(asked[i]); found != (first == 0) {
					log.Fatalf("%s: wrong about %s", design, asked[i])
				}
			}}
		}
		lesson.Race(len(asked), lookUp("linked nodes", theirs.get), lookUp("our buckets", ours.Get))
	}
	lesson.Say(`
		Expect the larger gain for an absent key, which the seven bits usually settle.
		A key that is present must be fetched and compared in either design.`)
}

// linked is a table in Redis's design, at the size that Redis would grow it to.
type linked struct {
	seed   maphash.Seed
	chains []*node
}

type node struct {
	key   string
	value int
	next  *node
}

func (t *linked) chain(key string) **node {
	return &t.chains[maphash.String(t.seed, key)&uint64(len(t.chains)-1)]
}

func (t *linked) add(key string, value int) {
	head := t.chain(key)
	*head = &node{key, value, *head}
}

func (t *linked) get(key string) (int, bool) {
	for n := *t.chain(key); n != nil; n = n.next {
		if n.key == key {
			return n.value, true
		}
	}
	return 0, false
}
