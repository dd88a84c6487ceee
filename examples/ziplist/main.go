// This lesson reads a ziplist byte by byte, and sets off a cascade update.
package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/ziplist"
)

func main() {
	lesson.Title("ziplist: a list with no pointers", `
		In a linked list, the pointers around a short element take more room than the
		element. A ziplist lays its entries end to end in one block, at about two
		bytes of overhead each. Small hashes, sets and sorted sets are ziplists, and
		so are the pieces of a list.`)
	bytes()
	walkBackward()
	cascade()
	popFront()
}

func bytes() {
	lesson.Section("The bytes", `
		Here is HSET user name ada age 7 born 1815. A hash stores each field and then
		its value. The columns are the offset, the part, its bytes and their meaning.`)
	db := lesson.Must(redkit.Open(redkit.Options{}))
	defer func() { lesson.Check(db.Close()) }()
	lesson.Must(db.HSet("user", "name", "ada"))
	lesson.Must(db.HSet("user", "age", "7"))
	lesson.Must(db.HSet("user", "born", "1815"))
	lesson.Key(db, "user")
	lesson.Say(`
		The header gives the size in bytes (zlbytes), the offset of the last entry
		(zltail) and the number of entries (zllen). Each entry then has:

		  prevlen    the size of the entry before it
		  encoding   what follows: str6 is text whose length fits in 6 bits
		  data       the text, or an integer in binary

		"1815" became two bytes. "7" has no data bytes: 0 to 12 are "immediate", held
		in the encoding byte itself.`)
}

func walkBackward() {
	lesson.Section("Walking backward", `
		The encoding tells how long an entry is, which leads to the next. To go the
		other way, start at zltail and subtract each prevlen.`)
	var l ziplist.List
	l.PushBack("name", "ada", "age", "7", "born", "1815")
	lesson.Figure()
	for _, prevlen := range slices.Backward(prevlens(&l)) {
		lesson.Row("offset %2d  %-6q  prevlen %s", prevlen.Offset, l.Get(ziplist.Pos(prevlen.Offset)), prevlen.Value)
	}
}

func prevlens(l *ziplist.List) []ziplist.Field {
	return slices.DeleteFunc(l.Layout().Fields, func(f ziplist.Field) bool { return f.Name != "prevlen" })
}

func cascade() {
	lesson.Section("A cascade update", `
		A prevlen takes one byte for a size below 254, and five for any other: fe and
		then the size. Take four entries that are just under that limit, and two
		short ones. "a x 250" is the letter a, 250 times.`)
	var l ziplist.List
	for _, letter := range []string{"a", "b", "c", "d"} {
		l.PushBack(strings.Repeat(letter, 250))
	}
	l.PushBack("eee", "fff")
	drawEntries(&l)

	lesson.Say(`
		Now put a large entry in front. The prevlen of "a" must widen, which makes "a"
		four bytes longer and takes it past the limit. So the prevlen of "b" must
		widen, and so on, until an entry is short enough to take the growth.`)
	l.PushFront(strings.Repeat("Z", 300))
	drawEntries(&l)

	lesson.Say(`
		One insertion grew five entries. Growing them one by one would move the rest
		of the list each time, which is quadratic. So the list first measures how far
		the cascade goes, and then moves each entry once. Redis 7's listpack has no
		cascade: there, each entry ends with its own size.`)
}

func drawEntries(l *ziplist.List) {
	sizes := make([]int, l.Len())
	for _, f := range l.Layout().Fields {
		if f.Entry >= 0 {
			sizes[f.Entry] += len(f.Bytes)
		}
	}
	lesson.Figure()
	lesson.Row("%-10s %-22s %s", "text", "prevlen and its bytes", "entry size")
	for i, prevlen := range prevlens(l) {
		text := l.Get(ziplist.Pos(prevlen.Offset)).String()
		lesson.Row("%-10s %-22s %10d", fmt.Sprintf("%c x %d", text[0], len(text)), fmt.Sprintf("%3s: % x", prevlen.Value, prevlen.Bytes), sizes[i])
	}
}

func popFront() {
	lesson.Section("How ours differs from Redis's", `
		The bytes are the same. But to remove the first entry, Redis moves all the
		others down. Ours moves the ten-byte header up, and keeps the gap as spare
		room for the next push.`)
	var l ziplist.List
	const element = "a 16-byte string"
	for l.Size() < 8000 {
		l.PushBack(element)
	}
	l.Reserve(0, 0)
	lesson.Figure()
	for dropped := range 3 {
		lesson.Row("%d removed: [ %2d spare | ziplist of %d bytes ]", dropped, l.Layout().SpareFront, l.Size())
		l.DropFront()
	}

	lesson.Say(`Here is a pop and a push at the front, beside the two moves that they avoid:`)
	block, entry := slices.Clone(l.Bytes()), len(element)+2
	lesson.Race(20_000,
		lesson.Runner{Name: "moving 8 KB down and up again", Step: func(int) {
			copy(block, block[entry:])
			copy(block[entry:], block)
		}},
		lesson.Runner{Name: "ours: the whole pop and push", Step: func(int) {
			l.DropFront()
			l.PushFront(element)
		}})
}
