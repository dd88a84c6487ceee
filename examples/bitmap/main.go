// This lesson shows a string used as a row of bits, and as a row of small integers.
package main

import (
	"fmt"
	"strconv"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
)

func main() {
	lesson.Title("bitmap: a string, one bit at a time", `
		Who came today? If users have small numbers, the answer needs one bit for each.
		Redis has no type for that: the bitmap commands work on any string.`)
	db := lesson.Must(redkit.Open(redkit.Options{}))
	defer func() { lesson.Check(db.Close()) }()

	lesson.Section("The bits", `
		Bit 0 is the highest bit of the first byte, so a bitmap reads from left to
		right. SETBIT pads the string with zeros to reach its bit.`)
	lesson.Figure()
	for _, user := range []int64{1, 2, 7, 20} {
		lesson.Must(db.SetBit("monday", user, true))
		draw(db, fmt.Sprint("SETBIT monday ", user, " 1"), "monday")
	}

	lesson.Section("Sets, by arithmetic", `
		BITOP combines bitmaps a machine word at a time, and pads the shorter with
		zeros. AND is an intersection, OR a union, and BITCOUNT gives the size.`)
	for _, user := range []int64{2, 7, 9} {
		lesson.Must(db.SetBit("tuesday", user, true))
	}
	lesson.Figure()
	draw(db, "monday", "monday")
	draw(db, "tuesday", "tuesday")
	for _, operator := range []redkit.BitOperator{redkit.BitAnd, redkit.BitOr, redkit.BitDiff} {
		lesson.Must(db.BitOp(operator, "result", "monday", "tuesday"))
		draw(db, fmt.Sprintf("%s: %d users", operator, lesson.Must(db.BitCount("result"))), "result")
	}

	price(db)
	counters(db)

	lesson.Section("How ours differs from Redis's", `
		The bytes are the same, and both edit them in place. But a Go string must never
		change, and Get usually returns the store's own bytes. So for a bitmap of over
		4 KiB it returns a copy. The read pays for what it takes, and the next SETBIT
		does not have to copy the whole bitmap to change one bit.`)
}

func draw(db *redkit.DB, label, key string) {
	text, _, err := db.Get(key)
	lesson.Check(err)
	row := ""
	for _, b := range []byte(text) {
		row += fmt.Sprintf("%08b ", b)
	}
	lesson.Row("%-24s %s", label, row)
}

func price(db *redkit.DB) {
	lesson.Section("The price", `
		A bitmap pays for every possible member, and a set for every actual one. With
		numbers up to 100,000, a bitmap wins once a few in a hundred are there.`)
	const users = 100_000
	lesson.Figure()
	lesson.Row("%8s %12s %12s", "members", "bitmap, KiB", "set, KiB")
	for _, members := range []int{10, 1000, 50_000} {
		lesson.Must(db.Del("bits", "set"))
		for user := users - 1; user >= 0; user -= users / members {
			lesson.Must(db.SetBit("bits", int64(user), true))
			lesson.Must(db.SAdd("set", strconv.Itoa(user)))
		}
		kibibytes := func(key string) string {
			size, _, err := db.MemoryUsage(key)
			lesson.Check(err)
			return lesson.About(float64(size) / 1024)
		}
		lesson.Row("%8d %12s %12s", members, kibibytes("bits"), kibibytes("set"))
	}
}

func counters(db *redkit.DB) {
	lesson.Section("Small integers", `
		BITFIELD reads the same bits as integers of any width. Here are three counters
		of 4 bits, which hold 15 at most. Each gains 6 at a time. The first wraps
		round, the second saturates, and the third fails and keeps its value.`)
	lesson.Figure()
	for range 3 {
		var steps []redkit.BitFieldOp
		for i, overflow := range []redkit.Overflow{redkit.OverflowWrap, redkit.OverflowSaturate, redkit.OverflowFail} {
			steps = append(steps, redkit.Unsigned(4).Index(int64(i)).IncrBy(6).OnOverflow(overflow))
		}
		label := ""
		for _, result := range lesson.Must(db.BitField("counters", steps...)) {
			if result.OK {
				label += fmt.Sprintf("%-5d", result.Value)
			} else {
				label += "fails"
			}
		}
		draw(db, label, "counters")
	}
}
