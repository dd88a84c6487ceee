// This lesson shows how a string makes room to grow.
package main

import (
	"fmt"
	"strings"

	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/sds"
)

func main() {
	lesson.Title("sds: a string that can grow", `
		APPEND adds bytes to the end of a string. If each call had to copy the whole
		string to a larger place, building a long one would take quadratic time.
		Redis's answer is the simple dynamic string, sds: one block of memory that
		holds a small header, the content, and spare room.`)
	spareRoom()
	doubling()
	givingBack()
	lesson.Section("How ours differs from Redis's", `
		It grows by the same rule. It has no closing NUL byte, as no C function reads
		it. And it gives room back by itself, where Redis's waits to be told.

		Why not a Go []byte? That takes three words of its owner, and an sds takes one.`)
}

func spareRoom() {
	lesson.Section("Spare room", `
		Most strings never change, so a new one gets no spare room. The first append
		is a hint that more will come: the string moves to a block with twice the
		length that it needs. Each dot is a spare byte.`)
	lesson.Figure()
	lesson.Row("%-15s %6s %8s  %s", "", "length", "capacity", "content")
	s := lesson.Must(sds.New("red"))
	draw(`new "red"`, s, "")
	for _, text := range []string{"is", "_in", "_g", "o", "_is_fun"} {
		note := "fits"
		if s.Layout().Spare < len(text) {
			note = "moved"
		}
		lesson.Check(s.Append(text))
		draw(fmt.Sprintf("add %q", text), s, note)
	}
}

func draw(step string, s sds.String, note string) {
	l := s.Layout()
	block := "[" + s.String() + strings.Repeat(".", l.Spare) + "]"
	lesson.Row("%-15s %6d %8d  %-25s %s", step, l.Len, l.Len+l.Spare, block, note)
}

func doubling() {
	lesson.Section("Doubling, up to a point", `
		Now we append 100 bytes at a time until the string passes 5 MB, and print a
		row each time that it moves.`)
	lesson.Figure()
	lesson.Row("%8s %10s %10s %7s", "append", "length", "spare", "header")
	var s sds.String
	piece := strings.Repeat("x", 100)
	appends, moves, copied := 0, 0, 0
	for s.Len() < 5_000_000 {
		before := s.Layout()
		lesson.Check(s.Append(piece))
		appends++
		if before.Spare < len(piece) {
			moves++
			copied += before.Len
			l := s.Layout()
			lesson.Row("%8d %10d %10d %7d", appends, l.Len, l.Spare, l.Header)
		}
	}
	lesson.Say(fmt.Sprintf(`
		%d appends took %d moves, which copied each byte %.1f times on average.
		From 1 MiB on, the spare room stays at 1 MiB (1048576 bytes), or a huge string
		could waste as much as it holds. The header grows too: its length and capacity
		take one byte each, then two, then four, after a byte that says which.`,
		appends, moves, float64(copied)/float64(s.Len())))
}

func givingBack() {
	lesson.Section("Giving room back", `
		A string that is cut a little keeps its room, as it may grow again. Cut to
		under a quarter of its capacity, it moves to a smaller block.`)
	lesson.Figure()
	s := lesson.Must(sds.New("abcdefghijklmnopqrst"))
	draw("new", s, "")
	for _, n := range []int{12, 6, 4} {
		s.Truncate(n)
		draw(fmt.Sprint("cut to ", n), s, "")
	}
}
