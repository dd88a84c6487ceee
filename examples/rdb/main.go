// This lesson writes a snapshot file, names each of its bytes, and then damages it.
package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/examples/internal/lesson"
	"github.com/redkit/redkit/intset"
	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/ziplist"
)

func main() {
	lesson.Title("rdb: a snapshot, byte by byte", `
		SAVE writes the whole keyspace to one file, in a format called RDB. It is a
		header, a run of records, and a checksum. The first byte of a record says what
		it is: a high value is a note to the loader, and a low one is a key's type.`)
	file := write()

	lesson.Section("The file", `
		Each string starts with its length. If the top two bits of that byte are both
		set, a special form follows instead: an integer, or LZF data.`)
	annotate(file)
	lesson.Say(`
		The set and the hash are the very bytes that they are in memory, which the
		intset and ziplist lessons explain. Saving them is a copy. A large collection
		is written as a count and then its elements, and is rebuilt on loading.`)

	db := lesson.Must(redkit.Open(redkit.Options{}))
	defer func() { lesson.Check(db.Close()) }()
	load(db, file)
	damage(db, file)

	lesson.Section("How ours differs from Redis's", `
		Redis loads this file as it is. The difference is in how one instant is saved
		while writes go on. Redis forks, and the kernel copies each page that is then
		written to. A Go program cannot fork safely, so here the first write to a key
		that is yet to be saved sets its old value aside. Keys are encoded on several
		cores. docs/performance.md has the times to save and load, beside Redis's.`)
}

// write uses the writer behind DB.WriteSnapshot, which would put the keys in a random order.
func write() []byte {
	var file bytes.Buffer
	w := persist.NewWriter(&file, persist.WriterOptions{})
	w.Aux("ctime", "1700000000")
	w.Select(0)
	w.Resize(5, 1)

	w.Key("city", persist.Meta{})
	w.String("Oslo")
	w.Key("visits", persist.Meta{HasExpiry: true, ExpireAt: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()})
	w.String("1000")
	w.Key("song", persist.Meta{})
	w.String(strings.Repeat("la", 20))

	w.Key("ids", persist.Meta{})
	w.Intset(intset.New(5, 300).Bytes())
	var fields ziplist.List
	fields.PushBack("name", "ada")
	w.Key("user", persist.Meta{})
	w.Ziplist(persist.Hash, fields.Bytes())

	lesson.Check(w.Close())
	return file.Bytes()
}

func load(db *redkit.DB, file []byte) {
	lesson.Section("Loading it", `A store that loads those bytes has the five keys:`)
	lesson.Check(db.LoadSnapshot(context.Background(), bytes.NewReader(file)))
	lesson.Figure()
	for _, name := range slices.Sorted(slices.Values(lesson.Must(db.Keys("*")))) {
		key, _, err := db.Layout(name)
		lesson.Check(err)
		lesson.Row("%-7s %-7s encoded as %s", key.Name, key.Type, key.Encoding)
	}
}

func damage(db *redkit.DB, file []byte) {
	lesson.Section("Damaging it", `
		Change Oslo to Oslu, and every record still makes sense. Only the checksum
		knows, and it comes last. So the store loads into a new keyspace, and switches
		to that only at the end.`)
	try := func(file []byte) error { return db.LoadSnapshot(context.Background(), bytes.NewReader(file)) }
	lesson.Figure()
	refusal := fmt.Sprint(try(bytes.Replace(file, []byte("Oslo"), []byte("Oslu"), 1)))
	lesson.Row("%s", strings.Replace(refusal, " checksum", "\n    checksum", 1))

	flips, cuts := 0, 0
	for i := range file {
		flipped := slices.Clone(file)
		flipped[i] ^= 1
		if try(flipped) != nil {
			flips++
		}
		if try(file[:i]) != nil {
			cuts++
		}
	}
	city, _, err := db.Get("city")
	lesson.Check(err)
	lesson.Figure()
	lesson.Row("a bit flipped in each byte in turn: %d of %d refused", flips, len(file))
	lesson.Row("the file cut at each byte in turn:  %d of %d refused", cuts, len(file))
	lesson.Row("after all that, city is still %q", city)
}
