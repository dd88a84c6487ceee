package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redkit/redkit/bench/harness"
	"github.com/redkit/redkit/bench/workload"
)

type options struct {
	suites, libraries []string
	full              bool
	choice            harness.Plan
	out               string
}

const examples = `
Examples:
  go -C bench run .                     every suite, small, in about a minute
  go -C bench run . -full               every suite at the sizes of its targets
  go -C bench run . -full -suites zset,dict
  go -C bench run . -suites cache -libs redkit,otter -sizes 1M -writes 25 -goroutines 2
  go -C bench run . -suites cache -sizes 100,100k -values 32,4k -rounds 20 -round 50ms
  go -C bench run . -suites hitratio -keys /data/mine.gz,oltp -sizes 1k,50k
`

func parse(args []string, suites []harness.Suite, help io.Writer) (options, error) {
	var o options
	var suiteNames, libraryNames []string
	for _, s := range suites {
		suiteNames = append(suiteNames, s.Name)
		libraryNames = append(libraryNames, s.Libraries...)
	}
	slices.Sort(libraryNames)

	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&o.full, "full", false, "start from the full plans, not the quick ones")
	flags.StringVar(&o.out, "out", "results", "the `folder` for tables, benchstat input and charts")
	flags.StringVar(&o.choice.Traces, "traces", "", "the `folder` with oltp.gz, p3.gz and gli.gz (default ../../shared/traces)")
	flags.Func("suites", "the `suites` to run (default all)", list(&o.suites, oneOf(suiteNames)))
	flags.Func("libs", "the `libraries` to run (default all)", list(&o.libraries, oneOf(slices.Compact(libraryNames))))
	flags.Func("sizes", "`counts` of keys or elements, from 100 to 10M", list(&o.choice.Sizes, count(100, 10_000_000)))
	flags.Func("values", "`bytes` in a value, from 16 to 1M", list(&o.choice.Values, count(workload.MinValue, 1_000_000)))
	flags.Func("writes", "`percentages` of writes, from 0 to 100", list(&o.choice.Writes, count(0, 100)))
	flags.Func("goroutines", "`counts` of goroutines, from 1 to 1024", list(&o.choice.Goroutines, count(1, 1024)))
	flags.Func("keys", "`choices` of keys: zipf, uniform or the path of a trace; hitratio also has loop, recency, scan, shift, oltp, p3 and gli",
		list(&o.choice.Keys, func(s string) (string, error) { return s, nil }))
	flags.Func("rounds", "the `number` of rounds for each case, from 1 to 1000", func(s string) (err error) {
		o.choice.Rounds, err = count(1, 1000)(s)
		return err
	})
	flags.Func("round", "the `length` of a round, from 1ms to 1m", func(s string) (err error) {
		if o.choice.Length, err = time.ParseDuration(s); err != nil || o.choice.Length < time.Millisecond || o.choice.Length > time.Minute {
			return errors.New("want a duration from 1ms to 1m, such as 50ms")
		}
		return nil
	})

	err := flags.Parse(args)
	if errors.Is(err, flag.ErrHelp) {
		var b strings.Builder
		b.WriteString("Compares libraries, each in its own process, in interleaved rounds.\n\nFlags (lists take commas, and counts take k and M):\n")
		flags.SetOutput(&b)
		flags.PrintDefaults()
		b.WriteString("\nSuites:\n")
		for _, s := range suites {
			fmt.Fprintf(&b, "  %-10s%s (%s)\n", s.Name, s.Title, strings.Join(s.Libraries, ", "))
		}
		_, writeErr := io.WriteString(help, b.String()+examples)
		return o, errors.Join(err, writeErr)
	}
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q: lists take commas, and -suites picks suites", flags.Arg(0))
	}
	slices.Sort(o.choice.Writes) // see Plan.Cases
	return o, err
}

func list[T comparable](into *[]T, parse func(string) (T, error)) func(string) error {
	return func(s string) error {
		for item := range strings.SplitSeq(s, ",") {
			value, err := parse(strings.TrimSpace(item))
			if err != nil {
				return err
			}
			if !slices.Contains(*into, value) {
				*into = append(*into, value)
			}
		}
		return nil
	}
}

func oneOf(names []string) func(string) (string, error) {
	return func(s string) (string, error) {
		if !slices.Contains(names, s) {
			return "", fmt.Errorf("%q is not one of %s", s, strings.Join(names, ", "))
		}
		return s, nil
	}
}

var suffixes = strings.NewReplacer("k", "e3", "K", "e3", "m", "e6", "M", "e6")

func count(least, most float64) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := strconv.ParseFloat(suffixes.Replace(s), 64)
		if err != nil || n < least || n > most || n != float64(int(n)) {
			return 0, fmt.Errorf("%q is not a whole number from %.0f to %.0f", s, least, most)
		}
		return int(n), nil
	}
}
