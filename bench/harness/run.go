package harness

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// Result is a suite with its cases chosen and, after [Run], measured.
type Result struct {
	Suite  // whose Libraries are those that take part
	Rounds int
	Length time.Duration
	Rows   []Row
	Notes  []string
}

// Row holds each library's rounds of one case.
type Row struct {
	Case
	Samples map[string][]Sample
}

// Total sums a library's rounds.
func (r Row) Total(library string) Sample { return Sum(r.Samples[library]...) }

// maxValueBytes guards the machine's memory, which holds every library's data at once.
const maxValueBytes = 2e9

// Prepare lays out a run of the suite by a plan, for the named libraries or, given none, for all.
func (s Suite) Prepare(plan Plan, libraries []string) (*Result, error) {
	r := &Result{Suite: s, Rounds: max(1, plan.Rounds), Length: plan.Length}
	cases := plan.Cases()
	if s.Cases != nil {
		var err error
		if cases, r.Notes, err = s.Cases(plan); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Name, err)
		}
	}
	if s.Note != "" {
		r.Notes = append(r.Notes, s.Note)
	}
	for _, c := range cases {
		if int64(c.Size)*int64(c.Value) > maxValueBytes {
			return nil, fmt.Errorf("%s: %d values of %d bytes pass the limit of 2 GB for each library: lower -sizes or -values", s.Name, c.Size, c.Value)
		}
		r.Rows = append(r.Rows, Row{c, map[string][]Sample{}})
	}
	r.Libraries = nil
	for _, library := range s.Libraries {
		switch why, missing := s.Missing[library]; {
		case len(libraries) > 0 && !slices.Contains(libraries, library):
		case missing:
			r.Notes = append(r.Notes, fmt.Sprintf("%s is left out: %s.", library, why))
		default:
			r.Libraries = append(r.Libraries, library)
		}
	}
	return r, nil
}

// Steps returns how often [Run] reports progress.
func (r Result) Steps() int { return len(r.Rows) * r.Rounds }

// Run measures every row of r, and calls progress between rounds. See [ServeIfChild].
func Run(ctx context.Context, r *Result, progress func()) error {
	for rows := r.Rows; len(rows) > 0; {
		n := 1
		for n < len(rows) && rows[n].Data == rows[0].Data {
			n++
		}
		if err := r.runRows(ctx, rows[:n], progress); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		rows = rows[n:]
	}
	return nil
}

// runRows measures rows that share their fixtures.
func (r Result) runRows(ctx context.Context, rows []Row, progress func()) error {
	children := make([]*child, len(r.Libraries))
	for i := range children {
		c, err := startChild(ctx)
		if err != nil {
			return err
		}
		defer c.end()
		children[i] = c
	}
	order := rand.New(rand.NewPCG(1, 2)) // nobody always follows the same rival
	for _, row := range rows {
		for round := range r.Rounds {
			samples, failures := make([]Sample, len(children)), make([]error, len(children))
			var running sync.WaitGroup
			for _, i := range order.Perm(len(children)) {
				running.Go(func() {
					samples[i], failures[i] = children[i].measure(request{r.Name, r.Libraries[i], Round{row.Case, r.Length, round, r.Rounds}})
				})
				if !r.Untimed {
					running.Wait()
				}
			}
			running.Wait()
			for i, library := range r.Libraries {
				if failures[i] != nil {
					return fmt.Errorf("%s, %s, %v: %w", r.Name, library, row.Case, failures[i])
				}
				row.Samples[library] = append(row.Samples[library], samples[i])
			}
			progress()
		}
	}
	return nil
}
