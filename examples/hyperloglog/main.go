// This lesson shows how 12 KiB can count a million distinct elements.
package main

import (
	"strconv"
	"strings"

	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/hyperloglog"
)

func main() {
	lesson.Title("hyperloglog: counting without remembering", `
		To count distinct visitors exactly, you must keep them all. But toss a coin for
		each until it shows heads, and keep only the longest wait: a wait of 10 tosses
		suggests about 2^10 visitors. Let the visitor's hash be the coin, and a second
		visit changes nothing. One such guess is wild, so a sketch averages 16,384.`)

	lesson.Section("Registers and ranks", `
		Part of the hash picks a register. The rest gives the wait, called the rank.
		PFADD raises the register to that rank, if it is lower.`)
	var s hyperloglog.Sketch
	lesson.Figure()
	for _, name := range []string{"ada", "bob", "eve", "ada"} {
		register, rank := hyperloglog.Locate(name)
		lesson.Row("%s   register %5d   rank %d   changed: %v", name, register, rank, lesson.Must(s.Add(name, hyperloglog.DefaultLimits())))
	}

	lesson.Section("The sparse bytes", `
		Nearly all registers are still 0, so after a header of 16 bytes the sketch
		lists runs of equal ones. Each new element splits a run into three.`)
	lesson.Figure()
	body := s.Bytes()[16:]
	for _, run := range s.Layout().Runs {
		lesson.Row("%-6x %5d of rank %d", body[:run.Bytes], run.Registers, run.Rank)
		body = body[run.Bytes:]
	}

	growth()
	union()

	lesson.Section("How ours differs from Redis's", `
		The bytes and the estimates are the same. Redis's PFCOUNT is a read that writes:
		it caches the estimate in the header. Ours does so where it may write, and only
		computes the estimate in a read-only transaction or on a replica.`)
}

func visit(s *hyperloglog.Sketch, from, to int) {
	for id := from; id < to; id++ {
		lesson.Must(s.Add(strconv.Itoa(id), hyperloglog.DefaultLimits()))
	}
}

func growth() {
	lesson.Section("Growing", `
		Past 3,000 bytes, walking the runs costs too much, and the sketch turns dense:
		6 bits for each register. Then it never grows again. The standard error is
		0.81%.`)
	var s hyperloglog.Sketch
	lesson.Figure()
	lesson.Row("%9s %9s %7s %6s  %s", "elements", "estimate", "error", "bytes", "dense")
	for n := 10; n <= 1_000_000; n *= 10 {
		visit(&s, 0, n)
		count, l := lesson.Must(s.Count()), s.Layout()
		lesson.Row("%9d %9d %+6.2f%% %6d  %v", n, count, 100*float64(count-int64(n))/float64(n), l.Bytes, l.Dense)
	}

	lesson.Say(`
		The estimate needs only how many registers have each rank. Each has seen about
		61 of the million elements, near 2^6. Twice the elements would move this hill
		down by one row.`)
	var registers [64]int
	for _, rank := range s.Layout().Ranks {
		registers[rank]++
	}
	lesson.Figure()
	for rank := 3; rank <= 14; rank++ {
		lesson.Row("rank %2d %5d %s", rank, registers[rank], strings.Repeat("#", registers[rank]/100))
	}
}

func union() {
	lesson.Section("Unions", `
		Take the higher rank in each register, and you have the very sketch that both
		days' visitors together would have made. That is PFMERGE, and PFCOUNT of several
		keys. Here each day has 60,000 visitors, and 20,000 come on both.`)
	var monday, tuesday, together hyperloglog.Sketch
	visit(&monday, 0, 60_000)
	visit(&tuesday, 40_000, 100_000)
	visit(&together, 0, 100_000)
	var both hyperloglog.Union
	lesson.Check(both.Add(&monday))
	lesson.Check(both.Add(&tuesday))
	lesson.Figure()
	lesson.Row("%-22s %6d", "monday", lesson.Must(monday.Count()))
	lesson.Row("%-22s %6d", "tuesday", lesson.Must(tuesday.Count()))
	lesson.Row("%-22s %6d", "their union", both.Count())
	lesson.Row("%-22s %6d", "one sketch of them all", lesson.Must(together.Count()))
}
