package quicklist

import (
	"container/list"
	"fmt"
	"strings"
	"testing"
)

const item = "item:00000000042"

func filled(o Options, n int) *List {
	l := New(o)
	for i := range n {
		l.Push(Back, fmt.Sprintf("item:%011d", i))
	}
	return &l
}

// BenchmarkQueue times one push and one pop at a steady length. Both lists keep
// their own copy of each element, except for container/list in "shared".
func BenchmarkQueue(b *testing.B) {
	for _, n := range []int{10, 400, 1_000_000} {
		for name, in := range map[string]End{"forward": Back, "reverse": Front} {
			b.Run(fmt.Sprintf("%d/quicklist/%s", n, name), func(b *testing.B) {
				l := filled(Options{}, n)
				for b.Loop() {
					l.Push(in, item)
					l.Pop(!in)
				}
			})
		}
		b.Run(fmt.Sprintf("%d/quicklist/peek-drop", n), func(b *testing.B) {
			l := filled(Options{}, n)
			for b.Loop() {
				l.Push(Back, item)
				l.Peek(Front)
				l.Drop(Front)
			}
		})
		for name, keep := range map[string]func(string) string{"copied": strings.Clone, "shared": func(s string) string { return s }} {
			b.Run(fmt.Sprintf("%d/container-list/%s", n, name), func(b *testing.B) {
				l := list.New()
				for range n {
					l.PushBack(keep(item))
				}
				for b.Loop() {
					l.PushBack(keep(item))
					l.Remove(l.Front())
				}
			})
		}
	}
}

func BenchmarkMillion(b *testing.B) {
	const n = 1_000_000
	l := filled(Options{}, n)
	for name, op := range map[string]func(){
		"At":           func() { l.At(n / 2) },
		"Set":          func() { l.Set(n/2, item) },
		"InsertDelete": func() { l.Insert(n/2, item); l.Delete(n/2, 1) },
		"Clone":        func() { l.Clone() },
		"All": func() {
			for range l.All() {
			}
		},
		"Find": func() {
			for range l.Find("item:99999999999", Front, n) {
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				op()
			}
		})
	}
}
