package prefetch

import (
	"iter"
	"runtime"
)

// Worthwhile is the number of elements from which a collection is unlikely to be in the processor's cache.
const Worthwhile = 1 << 14

// batch is about how many cache misses a processor can wait for at once.
const batch = 32

// Ahead yields what all does, but first shows each batch of names to fetch. The names must not change.
func Ahead[V any](all iter.Seq2[string, V], fetch func(names []string)) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		names, values := make([]string, 0, batch), make([]V, 0, batch)
		drain := func() bool {
			fetch(names)
			for i, name := range names {
				if !yield(name, values[i]) {
					return false
				}
			}
			names, values = names[:0], values[:0]
			return true
		}
		for name, value := range all {
			if names, values = append(names, name), append(values, value); len(names) == batch && !drain() {
				return
			}
		}
		drain()
	}
}

// Texts comes before the use of items[i], in a pass over them all. In a long
// pass it loads a batch of their texts now and then, so that the misses overlap.
func Texts[T any](items []T, i int, text func(T) string) {
	if i%batch == 0 && len(items) >= Worthwhile {
		load(items[i:], text)
	}
}

func load[T any](items []T, text func(T) string) {
	for _, item := range items[:min(len(items), batch)] {
		if s := text(item); s != "" {
			runtime.KeepAlive(s[0])
		}
	}
}
