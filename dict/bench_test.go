package dict

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func BenchmarkAgainstMap(b *testing.B) {
	for _, n := range []int{1 << 10, 1 << 20} {
		keys := make([]string, n)
		d, m := new(Dict[string, int]), map[string]int{}
		for i := range keys {
			keys[i] = fmt.Sprintf("key:%012d", i)
			d.Set(keys[i], i)
			m[keys[i]] = i
		}
		rand.Shuffle(n, func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		run := func(name string, op func(i int, key string)) {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				for i := 0; b.Loop(); i = (i + 1) & (n - 1) {
					op(i, keys[i])
				}
			})
		}
		sum := 0
		run("get/dict", func(_ int, key string) { v, _ := d.Get(key); sum += v })
		run("get/map", func(_ int, key string) { sum += m[key] })
		run("fill/dict", func(i int, key string) {
			if i == 0 {
				d.Clear()
			}
			d.Set(key, i)
		})
		run("fill/map", func(i int, key string) {
			if i == 0 {
				m = map[string]int{}
			}
			m[key] = i
		})
	}
}
