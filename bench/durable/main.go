// Durable measures what durability costs, beside real servers that it starts on loopback:
//
//	go -C bench run ./durable
//	go -C bench run ./durable -parts fsync,stall -rounds 9
//
// Rounds alternate between the contestants. Keys have 16 bytes, and values 32 random
// hexadecimal digits. Files go to the system's temporary folder, so TMPDIR chooses the disk.
// A missed target does not change the exit status.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/redkit/redkit/compat/realserver"
)

type part struct {
	name string
	run  func(*bench)
}

var parts = []part{{"fsync", (*bench).fsync}, {"file", (*bench).file}, {"stall", (*bench).stall}, {"huge", (*bench).huge}, {"replay", (*bench).replay}}

// bench is one part's run. A failure ends it, as it would a test.
type bench struct {
	testing.TB
	out          io.Writer // aligns the columns between tabs
	keys, rounds int
}

func (p part) measure(tb testing.TB, out io.Writer, keys, rounds int) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	p.run(&bench{tb, table, keys, rounds})
	return table.Flush()
}

func (b *bench) printf(format string, args ...any) {
	_, err := fmt.Fprintf(b.out, format+"\n", args...)
	b.must(err)
}

func (b *bench) must(err error) {
	if err != nil {
		b.Fatalf("%v", err)
	}
}

func main() {
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	list := flag.String("parts", strings.Join(names, ","), "what to measure")
	keys := flag.Int("keys", 1_000_000, "the keys in a store, or the elements in a huge key; the targets are for a million")
	rounds := flag.Int("rounds", 5, "how often each thing is measured")
	flag.Parse()
	log.SetFlags(0)
	chosen := strings.Split(*list, ",")
	if i := slices.IndexFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }); i >= 0 {
		log.Fatalf("there is no part %q: there are %v", chosen[i], names)
	}
	if *keys < minKeys || *rounds < 1 || flag.NArg() > 0 {
		log.Fatalf("-keys must be at least %d and -rounds at least 1, and there are no arguments", minKeys)
	}
	for _, name := range chosen {
		var program realserver.Program
		err := parts[slices.Index(names, name)].measure(&program, os.Stdout, *keys, *rounds)
		if program.Close(); err != nil {
			log.Fatal(err)
		}
	}
}
