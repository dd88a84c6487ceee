package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/redkit/redkit/bench/harness"
	"github.com/redkit/redkit/bench/workload"
)

// publicTraces has the capacities at which each well-known trace is replayed.
var publicTraces = map[string][]int{"oltp": {1_000, 2_000}, "p3": {50_000, 200_000}, "gli": {500, 1_000}}

const (
	defaultTraces = "../../shared/traces"
	// fitted stands for the capacities that suit each source, until the user picks some.
	fitted = -1
)

// HitRatios replays traces: it looks each key up, and inserts it on a miss. A size is a capacity in keys.
func HitRatios(libraries ...Library[Cache]) harness.Suite {
	patterns := []string{"zipf", "loop", "recency", "scan", "shift"}
	return with(harness.Suite{
		Name: "hitratio", Title: "Hit ratio", Metrics: []harness.Metric{harness.HitRatio}, Cases: traceCases, Untimed: true,
		Quick: harness.Plan{Keys: append([]string{"gli"}, patterns...), Sizes: []int{fitted}},
		Full:  harness.Plan{Keys: append([]string{"oltp", "p3", "gli"}, patterns...), Sizes: []int{fitted}},
	}, libraries, func(library Library[Cache], data harness.Data) (harness.Fixture, error) {
		return roundFunc(func(harness.Round) (harness.Sample, error) { return replay(library, data) }), nil
	})
}

func traceCases(plan harness.Plan) (cases []harness.Case, notes []string, err error) {
	for _, source := range plan.Keys {
		sizes, public := publicTraces[source]
		if public {
			source = filepath.Join(cmp.Or(plan.Traces, defaultTraces), source+".gz")
			if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) && plan.Traces == "" {
				notes = append(notes, source+" is left out, as it is not there: name its folder with -traces.")
				continue
			}
		} else {
			sizes = []int{2_000}
		}
		if _, err := requests(harness.Data{Source: source, Size: 1}); err != nil {
			return nil, nil, err
		}
		if plan.Sizes[0] != fitted {
			sizes = plan.Sizes
		}
		for _, size := range sizes {
			cases = append(cases, harness.Case{Data: harness.Data{Source: source, Size: size}})
		}
	}
	return cases, notes, nil
}

func requests(data harness.Data) ([]uint32, error) {
	if slices.Contains(workload.Patterns, data.Source) {
		return workload.Pattern(data.Source, data.Size, min(200*data.Size, max(20_000_000, 10*data.Size))), nil
	}
	ids, err := workload.ReadTrace(data.Source)
	if err != nil {
		return nil, fmt.Errorf("keys are one of %v or a trace: %w", workload.Patterns, err)
	}
	return ids, nil
}

func replay(library Library[Cache], data harness.Data) (s harness.Sample, err error) {
	ids, err := requests(data)
	if err != nil {
		return s, err
	}
	cache, err := library.New(Spec{Capacity: data.Size, Value: workload.MinValue, Replay: true})
	if err != nil {
		return s, err
	}
	scratch := make([]byte, workload.MinValue)
	for _, id := range ids {
		key := workload.Key(int(id))
		s.Reads++
		switch value, ok := cache.Get(key, scratch); {
		case !ok:
			cache.Set(key, workload.Value(key, 0, len(scratch)), 0)
			settle(cache)
		case workload.Belongs(value, key, len(scratch)):
			s.Hits++
		default:
			s.Wrong++
		}
	}
	// Keeping more than the capacity would be the easy way to win. Caches may round it up a little.
	held := 0
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if _, ok := cache.Get(workload.Key(int(id)), scratch); ok {
			held++
		}
	}
	s.Wrong += int64(max(0, held-data.Size-data.Size/50))
	return s, nil
}
