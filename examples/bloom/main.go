// This lesson shows a Bloom filter's bits being set, a false positive, and what accuracy costs.
package main

import (
	"fmt"

	"github.com/redkit/redkit/bloom"
	"github.com/redkit/redkit/examples/internal/lesson"
)

func main() {
	lesson.Title("bloom: a set that keeps no members", `
		To know that a key is not among a million, you need not keep the million. Let
		each key set a few bits, chosen by its hash. If one of a key's bits is clear, it
		was never added. If all are set, it probably was.`)

	lesson.Section("Eight bits for a key", `
		This filter is one block: eight words of 64 bits. A key has one bit in each
		word. Here are ann, bob and cy. A # is a bit of ann's, and a 1 is any other that
		is set.`)
	f := lesson.Must(bloom.New(10, 0.01))
	for _, name := range []string{"ann", "bob", "cy"} {
		f.Add(name)
	}
	draw(f, "ann")
	lesson.Say(`
		Now we ask for dee. An o is a bit of hers that is clear, and one is enough for a
		no.`)
	draw(f, "dee")

	lesson.Section("A false positive", `
		After 50 more keys, over half the bits are set. Sooner or later a stranger finds
		all of its eight set by others. Bits are shared, which is also why no key can be
		removed.`)
	for i := range 50 {
		f.Add(member(i))
	}
	i := 0
	for !f.Contains(stranger(i)) {
		i++
	}
	draw(f, stranger(i))

	lesson.Section("What accuracy costs", `
		Each filter has 10,000 keys, and is asked for 200,000 others. The length of the
		keys does not matter.`)
	lesson.Figure()
	for _, rate := range []float64{0.1, 0.01, 0.001} {
		measure(fmt.Sprintf("made for %g%%", 100*rate), 10_000, rate)
	}
	lesson.Say(`
		A filter cannot grow, as it no longer knows its keys. These were made for 1%,
		and for too few:`)
	lesson.Figure()
	for _, capacity := range []int{5000, 2500} {
		measure(fmt.Sprint("room for ", capacity), capacity, 0.01)
	}

	lesson.Section("How ours differs from Redis's", `
		Redis's BF commands scatter a key's bits over the whole filter, so a lookup in a
		large one waits for memory several times. Ours keeps them in one block, which is
		one cache line. Some blocks get more keys than others, so 1% takes 10.1 bits a
		key, not 9.6.`)
}

func member(i int) string   { return fmt.Sprint("member", i) }
func stranger(i int) string { return fmt.Sprint("stranger", i) }

func draw(f *bloom.Filter, key string) {
	place := f.Place(key)
	lesson.Figure()
	for w, word := range place.Words {
		row := make([]byte, 64)
		for bit := range row {
			marks := ".1"
			if bit == place.Probes[w] {
				marks = "o#"
			}
			row[bit] = marks[word>>bit&1]
		}
		lesson.Row("%s", row)
	}
	lesson.Row("Contains(%q) = %t", key, f.Contains(key))
}

func measure(label string, capacity int, rate float64) {
	const members, strangers = 10_000, 200_000
	f := lesson.Must(bloom.New(capacity, rate))
	for i := range members {
		f.Add(member(i))
	}
	wrong := 0
	for i := range strangers {
		if f.Contains(stranger(i)) {
			wrong++
		}
	}
	lesson.Row("%-14s %4.1f bits a key   %5.2f%% false positives", label, float64(f.Layout().Bits)/members, 100*float64(wrong)/strangers)
}
