package persist_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"slices"

	"github.com/redkit/redkit/persist"
)

// A plain map is saved as a file that Redis loads, and read back.
func Example() {
	capitals := map[string]string{"france": "Paris", "japan": "Tokyo"}

	var file bytes.Buffer
	w := persist.NewWriter(&file, persist.WriterOptions{})
	for key, value := range capitals {
		w.Key(key, persist.Meta{})
		w.String(value)
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	r, err := persist.NewReader(&file, persist.ReaderOptions{})
	if err != nil {
		log.Fatal(err)
	}
	loaded := map[string]string{}
	for {
		rec, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			log.Fatal(err)
		}
		if rec.Kind == persist.KindKey && rec.Type == persist.String {
			loaded[string(rec.Key)] = string(rec.Value)
		}
	}
	fmt.Println(loaded)
	// Output: map[france:Paris japan:Tokyo]
}

// A sorted set travels as a DUMP payload, one element at a time.
func ExampleAppendDump() {
	scores := map[string]float64{"ada": 12.5, "bob": 7}
	payload, err := persist.AppendDump(nil, persist.WriterOptions{}, func(e *persist.Encoder) {
		e.Begin(persist.SortedSet, len(scores))
		for _, name := range slices.Sorted(maps.Keys(scores)) {
			e.Scored(name, scores[name])
		}
	})
	if err != nil {
		log.Fatal(err)
	}

	rec, err := persist.ParseDump(payload)
	if err != nil {
		log.Fatal(err)
	}
	for element, err := range rec.Elements() {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%v %s %v\n", rec.Type, element.Member, element.Score)
	}
	// Output:
	// zset ada 12.5
	// zset bob 7
}

// A batch holds bare records, so each goroutine can encode its own.
func ExampleBatch() {
	var batch persist.Batch
	batch.Select(0)
	batch.Key("a", persist.Meta{})
	batch.String("1")
	batch.Key("b", persist.Meta{})
	batch.Begin(persist.List, 2)
	batch.Member("x")
	batch.Member("yz")
	records, err := batch.Bytes()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("% x\n", records)

	w := persist.NewWriter(io.Discard, persist.WriterOptions{})
	fmt.Println(w.WriteBatch(records), w.Close())
	// Output:
	// fe 00 00 01 61 c0 01 01 01 62 02 01 78 02 79 7a
	// <nil> <nil>
}
