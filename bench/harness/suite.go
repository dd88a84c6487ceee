// Package harness measures libraries side by side.
//
// A [Suite] compares libraries on cases. For each library, [Run] starts a process that builds a
// [Fixture] once, and then asks the processes in turn for one short round each, so that whatever
// else the machine does falls on all of them alike. A process is frozen between its rounds. Its
// goroutines and its collector thus take nothing from the others, and the work that they have
// left waits for its next round.
package harness

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Suite is one comparison.
type Suite struct {
	Name  string // as -suites has it
	Title string
	// Libraries names the contestants. The first is the subject, which the others are compared with.
	Libraries []string
	// Metrics get a table and a chart each.
	Metrics []Metric
	Targets []Target
	// Quick and Full are the plans that flags then change.
	Quick, Full Plan
	// Cases lists what to measure, with remarks for the report. The default is [Plan.Cases].
	Cases func(Plan) (cases []Case, notes []string, err error)
	// Untimed says that no figure depends on time, so that the libraries may run all at once.
	Untimed bool
	// Note is a remark that always applies.
	Note string
	// Missing says why a library cannot run on this machine, by its name.
	Missing map[string]string
	// Open builds a library's fixture, in the library's own process.
	Open func(library string, data Data) (Fixture, error)
}

// Fixture is a library that holds its data, ready to be measured.
type Fixture interface {
	// Round measures for about r.Length.
	Round(r Round) (Sample, error)
}

// Data is what a fixture holds. Neighbouring cases with equal Data share their processes.
type Data struct {
	Source string // a trace, a pattern or a type
	Size   int    // keys or elements
	Value  int    // bytes in a value
}

// Case is one row of a table. A zero field does not apply, but Writes applies wherever Keys does.
type Case struct {
	Data
	Op         string
	Keys       string // "zipf", "uniform" or the path of a trace
	Writes     int    // percent
	Goroutines int
}

// Round is a request to measure a case once.
type Round struct {
	Case
	Length    time.Duration
	Index, Of int // this is round Index, from 0, of Of
}

// String names the case as benchstat likes it, such as "size=10k/keys=zipf/writes=25".
func (c Case) String() string {
	var parts []string
	add := func(applies bool, name, value string) {
		if applies {
			parts = append(parts, name+"="+strings.ReplaceAll(filepath.Base(value), " ", "_"))
		}
	}
	add(c.Source != "", "data", c.Source)
	add(c.Size > 0, "size", FormatCount(c.Size))
	add(c.Value > 0, "value", strconv.Itoa(c.Value))
	add(c.Op != "", "op", c.Op)
	add(c.Keys != "", "keys", c.Keys)
	add(c.Keys != "", "writes", strconv.Itoa(c.Writes))
	add(c.Goroutines > 0, "g", strconv.Itoa(c.Goroutines))
	return strings.Join(parts, "/")
}

// FormatCount writes whole thousands and millions as 10k and 1M.
func FormatCount(n int) string {
	switch {
	case n%1e6 == 0:
		return fmt.Sprint(n/1e6, "M")
	case n%1e3 == 0:
		return fmt.Sprint(n/1e3, "k")
	}
	return strconv.Itoa(n)
}

// Plan spans a suite's cases. An empty list is a dimension that the suite does not have.
type Plan struct {
	Sources, Ops, Keys                []string
	Sizes, Values, Writes, Goroutines []int
	Traces                            string // the folder of the well-known traces
	Rounds                            int
	Length                            time.Duration // of a round; zero if rounds are not bounded by time
}

// With returns p changed by what the user chose, in the dimensions that p has.
func (p Plan) With(choice Plan) Plan {
	p.Traces = cmp.Or(choice.Traces, p.Traces)
	p.Keys = choose(p.Keys, choice.Keys)
	p.Sizes = choose(p.Sizes, choice.Sizes)
	p.Values = choose(p.Values, choice.Values)
	p.Writes = choose(p.Writes, choice.Writes)
	p.Goroutines = choose(p.Goroutines, choice.Goroutines)
	if p.Length > 0 {
		p.Rounds, p.Length = cmp.Or(choice.Rounds, p.Rounds), cmp.Or(choice.Length, p.Length)
	}
	return p
}

func choose[T any](planned, chosen []T) []T {
	if len(planned) > 0 && len(chosen) > 0 {
		return chosen
	}
	return planned
}

// Cases returns every combination. Within one Data the write share changes last, so that with
// rising shares no case collects the garbage of a heavier one.
func (p Plan) Cases() []Case {
	cases := []Case{{}}
	cases = cross(cases, p.Sources, func(c *Case) *string { return &c.Source })
	cases = cross(cases, p.Sizes, func(c *Case) *int { return &c.Size })
	cases = cross(cases, p.Values, func(c *Case) *int { return &c.Value })
	cases = cross(cases, p.Ops, func(c *Case) *string { return &c.Op })
	cases = cross(cases, p.Writes, func(c *Case) *int { return &c.Writes })
	cases = cross(cases, p.Keys, func(c *Case) *string { return &c.Keys })
	return cross(cases, p.Goroutines, func(c *Case) *int { return &c.Goroutines })
}

func cross[T any](cases []Case, values []T, field func(*Case) *T) []Case {
	if len(values) == 0 {
		return cases
	}
	var all []Case
	for _, c := range cases {
		for _, value := range values {
			*field(&c) = value
			all = append(all, c)
		}
	}
	return all
}
