// Commands times every command of redkit beside Redis 8.8, and ranks the gaps. See the README of this module.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/compat/realserver"
)

func main() {
	var (
		filter  = flag.String("run", "", "a regular expression for the cases, as the table names them, in any letter case")
		sizes   = flag.String("sizes", "small,medium,large", "the sizes to run")
		slice   = flag.String("slice", "1/1", "`K/N` runs every Nth case, from the Kth on")
		turn    = flag.Duration("turn", 6*time.Millisecond, "the length of a turn; each way of running a case has three")
		scaling = flag.Bool("scaling", false, "compare large values with ones ten times their size")
		tools   = flag.Bool("tools", false, "time the subcommands of the redkit program")
		profile = flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	)
	flag.Parse()
	var p realserver.Program
	defer p.Close()
	chosen, err := choose(*filter, *slice)
	require.NoError(&p, err)
	chosenSizes, err := chooseSizes(*sizes)
	require.NoError(&p, err)
	if *profile != "" {
		f, err := os.Create(*profile)
		require.NoError(&p, err)
		require.NoError(&p, pprof.StartCPUProfile(f))
		defer pprof.StopCPUProfile()
	}
	switch {
	case *tools:
		timeTools(&p, 1_009, 150_001)
	case *scaling:
		reportGrowth(newArena(&p).grow(chosen, *turn))
	default:
		reportGaps(newArena(&p).race(chosen, chosenSizes, *turn))
	}
}

func choose(filter, slice string) (chosen []benchCase, err error) {
	pattern, err := regexp.Compile("(?i)" + filter)
	if err != nil {
		return nil, err
	}
	var k, n int
	if _, err = fmt.Sscanf(slice, "%d/%d", &k, &n); err != nil || k < 1 || k > n {
		return nil, fmt.Errorf("-slice %q is not like 2/8", slice)
	}
	for i, c := range allCases() {
		if i%n == k-1 && pattern.MatchString(c.run) {
			chosen = append(chosen, c)
		}
	}
	if chosen == nil {
		return nil, fmt.Errorf("no case matches %q", filter)
	}
	return chosen, nil
}

func chooseSizes(names string) (chosen []size, err error) {
	known := map[string]size{small.name: small, medium.name: medium, large.name: large, huge.name: huge}
	for name := range strings.SplitSeq(names, ",") {
		s, ok := known[name]
		if !ok {
			return nil, fmt.Errorf("the size %q is none of small, medium, large and huge", name)
		}
		chosen = append(chosen, s)
	}
	return chosen, nil
}

func (a *arena) race(cases []benchCase, sizes []size, turn time.Duration) (results []result) {
	for _, c := range cases {
		for i, s := range sizes {
			if i == 0 || c.sized() {
				results = append(results, a.prepare(c, s, a.ours, a.theirs).measure(turn))
			}
		}
	}
	return results
}

// tolerance is how many times Redis's execution time a command may take.
const tolerance = 1.25

func (r result) gap() float64 { return r.execution / r.redisExecution }

func reportGaps(results []result) {
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(b.gap(), a.gap()) })
	fmt.Printf("%6s %10s %10s %10s %6s %10s %10s %9s  %-6s %s\n",
		"gap", "exec ns", "Redis ns", "typed ns", "wire x", "cmd/s", "Redis/s", "alloc B", "size", "case")
	within := 0
	for _, r := range results {
		fmt.Printf("%6.2f %10.0f %10.0f %10.0f %6.2f %10.0f %10.0f %9.0f  %-6s %s\n", r.gap(), r.execution,
			r.redisExecution, r.typed, r.redisWire/r.wire, 1e9/r.wire, 1e9/r.redisWire, r.allocated, r.size.name, r.title())
		if r.gap() <= tolerance {
			within++
		}
	}
	fmt.Printf("%d of %d take at most %.2f times Redis's execution time.\n", within, len(results), tolerance)
}
