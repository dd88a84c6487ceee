package main

import (
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

// huge times the first write to a huge key that a snapshot is reading, which has to copy it.
func (b *bench) huge() {
	b.printf("\nThe first write to a key of %d elements during a snapshot\n\tMB in the key\tMB allocated\tms in each round", b.keys)
	for _, kind := range []struct {
		name string
		add  func(db *redkit.DB, element string) (err error)
	}{
		{"hash", func(db *redkit.DB, e string) (err error) { _, err = db.HSet("huge", e, e); return err }},
		{"set", func(db *redkit.DB, e string) (err error) { _, err = db.SAdd("huge", e); return err }},
		{"zset", func(db *redkit.DB, e string) (err error) {
			_, err = db.ZAdd("huge", redkit.Z{Member: e, Score: rand.Float64()})
			return err
		}},
		{"list", func(db *redkit.DB, e string) (err error) { _, err = db.RPush("huge", e); return err }},
	} {
		db := b.open(redkit.Options{})
		for element := range b.pairs() {
			b.must(kind.add(db, string(element)))
		}
		var stalls []float64
		var before, after runtime.MemStats
		for round := range b.rounds {
			runtime.GC()
			b.must(db.WriteSnapshot(b.Context(), &interruption{func() {
				element := string(new(key).of(b.keys + round))
				runtime.ReadMemStats(&before)
				stalls = append(stalls, milliseconds(timed(func() { b.must(kind.add(db, element)) })))
				runtime.ReadMemStats(&after)
			}}))
		}
		require.Len(b, stalls, b.rounds)
		slices.Sort(stalls)
		b.printf("%s\t%.1f\t%.1f\t%.2f", kind.name, float64(db.Stats().Memory)/1e6, float64(after.TotalAlloc-before.TotalAlloc)/1e6, stalls)
		b.must(db.Close())
	}
}

// interruption discards a file, and calls a function when the first bytes come.
type interruption struct{ call func() }

func (i *interruption) Write(p []byte) (int, error) {
	i.call()
	i.call = func() {}
	return len(p), nil
}
