// Package lesson prints the lessons' text, so that each can keep to its subject.
//
// A figure that depends on the machine or on chance is printed after a tilde.
// The tests let those figures vary, and nothing else.
package lesson

import (
	"fmt"
	"log"
	"math"
	"strings"
	"time"

	"github.com/redkit/redkit"
)

// Title opens a lesson.
func Title(title, text string) {
	fmt.Printf("%s\n%s\n", title, strings.Repeat("=", len(title)))
	Say(text)
}

// Section opens a part of a lesson.
func Section(title, text string) {
	fmt.Printf("\n%s\n%s\n", title, strings.Repeat("-", len(title)))
	Say(text)
}

// Say prints a paragraph, without the tabs that indent it in the source.
func Say(text string) {
	fmt.Printf("\n%s\n", strings.TrimSpace(strings.ReplaceAll(text, "\t", "")))
}

// Figure sets the rows that follow apart from what came before.
func Figure() { fmt.Println() }

// Row prints a line of a figure.
func Row(format string, args ...any) {
	fmt.Println(strings.TrimRight("    "+fmt.Sprintf(format, args...), " "))
}

// About formats a figure that varies between runs or machines.
func About[N int | float64](n N) string {
	if x := float64(n); x < 10 {
		return fmt.Sprintf("~%.1f", x)
	}
	return fmt.Sprintf("~%.0f", float64(n))
}

// Key prints the diagram of a key's value, as a figure.
func Key(db *redkit.DB, name string) {
	key, ok, err := db.Layout(name)
	Check(err)
	if !ok {
		log.Fatalf("there is no key %q", name)
	}
	key.Blocks = key.Blocks[1:] // the first is the key's own entry
	_, diagram, _ := strings.Cut(key.String(), "\n")
	Figure()
	for line := range strings.SplitSeq(strings.TrimRight(diagram, "\n"), "\n") {
		Row("%s", line)
	}
}

// Check ends the lesson if there is an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Must returns a call's result, or ends the lesson if the call failed.
func Must[T any](result T, err error) T {
	Check(err)
	return result
}

// A Runner is one side of a [Race].
type Runner struct {
	Name string
	Step func(i int)
}

// Race times the steps 0 to n-1 of each runner, and prints the cost of a step.
// The runners take turns and each keeps its best round, to even out a busy machine.
func Race(n int, runners ...Runner) {
	const rounds = 3
	best := make([]time.Duration, len(runners))
	for r := range best {
		best[r] = math.MaxInt64
	}
	for range rounds {
		for r, runner := range runners {
			start := time.Now()
			for i := range n {
				runner.Step(i)
			}
			best[r] = min(best[r], time.Since(start))
		}
	}
	Figure()
	for r, runner := range runners {
		Row("%-44s %6s ns", runner.Name, About(float64(best[r])/float64(n)))
	}
}
