package ziplist

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// smallHash returns n field, value pairs with 16-byte fields and 32-byte values.
func smallHash(n int) (l List, fields []string) {
	for i := range n {
		fields = append(fields, fmt.Sprintf("field:%010d", i))
		l.PushBack(fields[i], fmt.Sprintf("value:%026d", i))
	}
	return l, fields
}

func BenchmarkFind(b *testing.B) {
	for _, n := range []int{8, 128} {
		b.Run(strconv.Itoa(n)+"pairs", func(b *testing.B) {
			l, fields := smallHash(n)
			for i := 0; b.Loop(); i++ {
				l.Find(l.First(), fields[i&(n-1)], 1)
			}
		})
	}
}

func BenchmarkEdit(b *testing.B) {
	l, fields := smallHash(128)
	middle := l.Index(128)
	b.Run("Replace", func(b *testing.B) {
		for b.Loop() {
			l.Replace(middle, fields[0])
		}
	})
	b.Run("InsertDelete", func(b *testing.B) {
		for b.Loop() {
			l.Delete(l.Insert(middle, "field", "value"), 2)
		}
	})
}

// The time for each entry stays level as the run grows, because the cascade is linear.
func BenchmarkCascade(b *testing.B) {
	for _, n := range []int{100, 10_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			l, long := listOf(brink(n)...), strings.Repeat("x", 300)
			for b.Loop() {
				c := l.Clone()
				c.PushFront(long)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(n), "ns/entry")
		})
	}
}
