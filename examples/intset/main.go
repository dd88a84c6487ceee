// This lesson shows a set of integers packed into bytes, and its upgrade to wider ones.
package main

import (
	"fmt"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/intset"
)

func main() {
	lesson.Title("intset: integers, sorted and packed", `
		A hash table spends tens of bytes on each member. While a set is small and
		holds only integers, Redis keeps a sorted array instead, and finds a member by
		binary search. Every member has the same width: 2, 4 or 8 bytes.`)
	db := lesson.Must(redkit.Open(redkit.Options{}))
	defer func() { lesson.Check(db.Close()) }()

	lesson.Section("The bytes", `
		After SADD ids 300 -1 5 the members are in order. The columns are the offset,
		the field, its bytes and their meaning. The low byte comes first, so 2c 01 is
		0x012c, or 300.`)
	lesson.Must(db.SAdd("ids", "300", "-1", "5"))
	lesson.Key(db, "ids")

	lesson.Section("An upgrade", `
		Two bytes hold -32768 to 32767. SADD ids 70000 does not fit, so every member is
		rewritten at four. The newcomer needs no search: being out of the old range,
		it is either the largest member or the smallest.`)
	lesson.Must(db.SAdd("ids", "70000"))
	lesson.Key(db, "ids")

	lesson.Say(`
		There is no downgrade. After SREM ids 70000 the width is still four, so a large
		member that comes and goes does not rewrite the set each time.`)
	lesson.Must(db.SRem("ids", "70000"))
	lesson.Key(db, "ids")

	oneWideMember()

	lesson.Section("Leaving the intset", `
		An insertion shifts all larger members, which is cheap only while there are
		few. So a set changes its encoding at the 513th member, or at the first that
		is no integer. The next lesson is about the ziplist.`)
	for i := range 512 {
		lesson.Must(db.SAdd("many", fmt.Sprint(i)))
	}
	lesson.Figure()
	addAndReport(db, "many", "512")
	addAndReport(db, "ids", "seven")

	reallocations()
}

func oneWideMember() {
	lesson.Say(`The upgrade also means that one wide member sets the price for all:`)
	var s intset.Set
	for i := range int64(500) {
		s.Add(i)
	}
	lesson.Figure()
	report := func(step string) {
		l := s.Layout()
		lesson.Row("%-16s 8 + %d members x %d bytes = %d bytes", step, l.Len, l.Width, l.Size)
	}
	report("0 to 499")
	for _, wide := range []int64{100_000, 5_000_000_000} {
		s.Add(wide)
		report(fmt.Sprint("add ", wide))
	}
}

func addAndReport(db *redkit.DB, key, member string) {
	before, _, err := db.Layout(key)
	lesson.Check(err)
	lesson.Must(db.SAdd(key, member))
	after, _, err := db.Layout(key)
	lesson.Check(err)
	lesson.Row("%-16s %s of %d -> %s of %d", "SADD "+key+" "+member, before.Encoding, before.Len, after.Encoding, after.Len)
}

func reallocations() {
	lesson.Section("How ours differs from Redis's", `
		The bytes are the same. Redis calls realloc for every new member. Go has no
		realloc, and a new block each time would be slow. But Go's allocator rounds
		sizes up, so ours uses what it is given, and moves only when that is full.`)
	var s intset.Set
	moves := 0
	for i := range int64(512) {
		before := s.HeapSize()
		s.Add(i)
		if s.HeapSize() != before {
			moves++
		}
	}
	lesson.Figure()
	lesson.Row("%d insertions, %d allocations", s.Len(), moves)
}
