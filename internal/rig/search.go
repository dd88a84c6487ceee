package rig

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redkit/redkit/internal/history"
)

// Search is the choice of histories that a test's flags make.
type Search struct {
	seed          uint64
	seeds, length int
	families      string
}

// NewSearch defines the flags -seed, -seeds, -length and -family, with a test package's defaults.
func NewSearch(seeds, length int) *Search {
	s := new(Search)
	flag.Uint64Var(&s.seed, "seed", 1, "the seed of the first history")
	flag.IntVar(&s.seeds, "seeds", seeds, "the number of histories for each test")
	flag.IntVar(&s.length, "length", length, "the commands in a history")
	flag.StringVar(&s.families, "family", "", "only these families, with commas between: "+strings.Join(history.Families(), ","))
	return s
}

// Whole reports whether the histories draw on every family.
func (s *Search) Whole() bool { return s.families == "" }

// Run checks a property on each history. The first that fails is shrunk and
// printed. A property must start from nothing, as it is called many times. With -short there is one history.
func (s *Search) Run(t *testing.T, options history.Options, property func([]history.Command) error) {
	t.Helper()
	options.Length = s.length
	if !s.Whole() {
		options.Families = strings.Split(s.families, ",")
	}
	seeds := s.seeds
	if testing.Short() {
		seeds = 1
	}
	for i := range seeds {
		options.Seed = s.seed + uint64(i)
		commands, err := history.New(options)
		if err != nil {
			t.Fatal(err)
		}
		all := slices.Collect(commands)
		if err = try(property, all); err != nil {
			all, err = shrink(all, err, property)
			t.Fatalf("%v\n\nwith -seed=%d -seeds=1 -length=%d -family=%s, which shrinks to %d commands:\n%s",
				err, options.Seed, s.length, s.families, len(all), listing(all))
		}
	}
}

func try(property func([]history.Command) error, commands []history.Command) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return property(commands)
}

// shrink drops ever shorter runs of commands, while what is left still fails and there is time.
func shrink(commands []history.Command, failure error, property func([]history.Command) error) ([]history.Command, error) {
	const patience = 3 * time.Second
	start := time.Now()
	for run := (len(commands) + 1) / 2; run > 0; run /= 2 {
		for end := len(commands); end > 0 && time.Since(start) < patience; end -= run {
			shorter := slices.Concat(commands[:max(0, end-run)], commands[end:])
			if err := try(property, shorter); err != nil {
				commands, failure = shorter, err
			}
		}
	}
	return commands, failure
}

func listing(commands []history.Command) string {
	const most = 40
	var b strings.Builder
	if len(commands) > most {
		commands = commands[len(commands)-most:]
		b.WriteString("...\n")
	}
	for _, c := range commands {
		fmt.Fprintf(&b, "%.300v\n", c)
	}
	return b.String()
}
