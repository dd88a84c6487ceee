// This lesson watches a hash table grow a step at a time, and scans it meanwhile.
package main

import (
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/redkit/redkit/dict"
	"github.com/redkit/redkit/examples/internal/lesson"
)

// table is the core of package dict, which lets us see the hashes.
type table = dict.Table[string]

func main() {
	lesson.Title("dict: a hash table that never stops to resize", `
		A table that doubles in one go must move every key, and with millions of keys
		every client waits. Redis keeps two arrays for a while instead, and moves a
		few keys on each write. This is incremental rehashing.`)
	rehash()
	scan()
	race()
}

// filled returns a table of n two-letter keys. Its hash is the same in every run.
func filled(n int) *table {
	d := new(table)
	d.Init(func(key *string) uint64 { return dict.StableHash(*key) })
	for i := range n {
		add(d, name(i))
	}
	return d
}

func add(d *table, key string) { d.Insert(dict.StableHash(key), key) }

func remove(d *table, key string) {
	d.Remove(dict.StableHash(key), func(k *string) bool { return *k == key })
}

func name(i int) string { return string([]byte{'a' + byte(i/26), 'a' + byte(i%26)}) }

func rehash() {
	lesson.Section("A full table", `
		The first bits of a key's hash pick its chain: three bits for eight chains.
		A chain is a bucket of six slots, linked to another if it overflows. With 48
		keys for 48 slots, this table is due to grow.`)
	d := filled(48)
	draw(d)

	lesson.Section("Halfway", `
		The next write, which adds "bw", makes an array of twice the size and moves
		only four chains. One more bit of the hash splits each: 000 into 0000 and 0001.`)
	add(d, name(48))
	draw(d)

	lesson.Say(`
		The table works as usual meanwhile. A key whose old chain has moved is in the
		new array, and any other is in the old one, so a lookup reads just one chain.
		(Redis moves a chain at a time, and on reads too. Our reads change nothing.)`)
	lesson.Figure()
	for _, key := range []string{"aa", "ab", "ac"} {
		l, hash := d.Layout(), dict.StableHash(key)
		where := "has not moved: read old " + label(int(hash>>61), len(l.Old))
		if int(hash>>61) < l.Moved {
			where = "has moved:     read new " + label(int(hash>>60), len(l.Next))
		}
		lesson.Row("%s hashes to %08b..., and chain %03b %s", key, hash>>56, hash>>61, where)
	}

	lesson.Section("Done", `
		Another write moves the other four chains, and the old array is freed. However
		large the table is, no write moves more than four while it grows.`)
	add(d, name(49))
	draw(d)
}

// label is the hash bits that pick chain i of n.
func label(i, n int) string { return fmt.Sprintf("%0*b", bits.Len(uint(n-1)), i) }

func draw(d *table) {
	l := d.Layout()
	chain := func(array []dict.Chain[string], i int) string {
		var buckets []string
		for _, bucket := range array[i] {
			buckets = append(buckets, fmt.Sprint(bucket))
		}
		return label(i, len(array)) + " " + strings.Join(buckets, "-")
	}
	lesson.Figure()
	if l.Next == nil {
		for i := range l.Old {
			lesson.Row("%s", chain(l.Old, i))
		}
		return
	}
	lesson.Row("%-40s %s", "old array", "new array")
	for i := range l.Old {
		old := chain(l.Old, i)
		if i < l.Moved {
			old += " moved " + strings.Repeat("-", 24) + ">"
		}
		lesson.Row("%-40s %s", old, chain(l.Next, 2*i))
		lesson.Row("%-40s %s", "", chain(l.Next, 2*i+1))
	}
}

func scan() {
	lesson.Section("Why a scan survives resizing", `
		SCAN returns a few keys and a cursor, and the server remembers nothing. A chain
		number would be a poor cursor, as a resize renumbers the chains.

		Picture all hashes as a line, which the chains cut into equal parts. A resize
		changes the cuts, but no key moves along the line. So the cursor is a place on
		the line: all that is left of it is done. Each row is one call, where # is
		the part that it reads and = is done. The table grows and shrinks under it.`)
	const keys, extra = 20, 60
	d, seen := filled(keys), map[string]int{}
	lesson.Figure()
	lesson.Row("%6s  %6s  %-34s  %s", "chains", "cursor", "the line of hashes", "keys")
	for call, cursor := 1, uint64(0); ; call++ {
		found, next := d.Scan(nil, cursor)
		for _, key := range found {
			seen[key]++
		}
		lesson.Row("%6d  %6d  %s  %d", len(d.Layout().Old), cursor, line(cursor, next), len(found))
		if cursor = next; cursor == 0 {
			break
		}
		switch call {
		case 1:
			lesson.Row("%16s%d other keys are added", "", extra)
			for i := range extra {
				add(d, name(keys+i))
			}
		case 4:
			lesson.Row("%16sthey are deleted, and so are %d of the first %d", "", keys/2, keys)
			for i := keys / 2; i < keys+extra; i++ {
				remove(d, name(i))
			}
		}
	}
	once := 0
	for key := range d.All() {
		if seen[key] == 1 {
			once++
		}
	}
	lesson.Figure()
	lesson.Row("keys present throughout: %d, of which returned exactly once: %d", d.Len(), once)
	lesson.Row("most times that any key was returned: %d", slices.Max(slices.Collect(maps.Values(seen))))
	lesson.Say(`
		The cursor seems to jump about because it is the place with its bits reversed.
		A quarter of the way along is 0.01 in binary, which reversed is 10, or 2.
		That is the "reverse binary" cursor of Redis, whose chains are picked by the
		last bits of the hash. After a shrink Redis reads the whole merged chain, and
		may repeat keys. Ours leaves out the part that is done.`)
}

// line draws the hashes between two cursors.
func line(cursor, next uint64) string {
	const width = 32
	place := func(cursor uint64) int { return int(bits.Reverse64(cursor) >> 59) }
	from, to := place(cursor), place(next)
	if next == 0 {
		to = width
	}
	return fmt.Sprintf("|%-*s|", width, strings.Repeat("=", from)+strings.Repeat("#", to-from))
}
