// Package cli is the command line around a set of suites.
package cli

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/klauspost/cpuid/v2"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/redkit/redkit/bench/harness"
	"github.com/redkit/redkit/bench/report"
)

// Main is the whole of a benchmark program's main function.
func Main(suites ...harness.Suite) {
	harness.ServeIfChild(suites)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	progress := io.Discard
	if term.IsTerminal(int(os.Stderr.Fd())) {
		progress = os.Stderr
	}
	err := Run(ctx, suites, os.Args[1:], os.Stdout, progress)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// Run does what args ask. It prints each suite's tables to out, and saves them, as the suite ends.
func Run(ctx context.Context, suites []harness.Suite, args []string, out, progress io.Writer) error {
	o, err := parse(args, suites, out)
	if err != nil {
		return err
	}
	results, err := o.prepare(suites)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(o.out, 0o777); err != nil {
		return err
	}
	d := document{folder: o.out, terminal: out}
	fmt.Fprintf(&d.benchstat, "goos: %s\ngoarch: %s\ncpu: %s\n", runtime.GOOS, runtime.GOARCH, cpuid.CPU.BrandName)
	if err := d.add(fmt.Sprintf("# Benchmarks\n\n`%s` with %s on %s/%s, %s, %d cores.\n\n%s", strings.Join(append([]string{"bench"}, args...), " "),
		runtime.Version(), runtime.GOOS, runtime.GOARCH, cpuid.CPU.BrandName, runtime.GOMAXPROCS(0), report.Legend), nil); err != nil {
		return err
	}
	start := time.Now()
	for i, r := range results {
		bar := progressbar.NewOptions(r.Steps(), progressbar.OptionSetWriter(progress), progressbar.OptionClearOnFinish(),
			progressbar.OptionSetDescription(fmt.Sprintf("%s (%d/%d)", r.Name, i+1, len(results))), progressbar.OptionThrottle(100*time.Millisecond))
		if err := harness.Run(ctx, r, func() { _ = bar.Add(1) }); err != nil {
			return errors.Join(err, bar.Clear())
		}
		charts, err := report.Charts(r, o.out)
		if err != nil {
			return err
		}
		d.benchstat.WriteString(report.Benchstat(r))
		if err := d.add(report.Tables(r), charts); err != nil {
			return err
		}
	}
	if err := d.add(report.Targets(results), nil); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "That took %v. The folder %s has report.md, benchstat.txt and the charts.\n", time.Since(start).Round(time.Second), o.out)
	return err
}

func (o options) prepare(suites []harness.Suite) ([]*harness.Result, error) {
	var results []*harness.Result
	for _, s := range suites {
		if len(o.suites) > 0 && !slices.Contains(o.suites, s.Name) {
			continue
		}
		plan := s.Quick
		if o.full {
			plan = s.Full
		}
		r, err := s.Prepare(plan.With(o.choice), o.libraries)
		switch {
		case err != nil:
			return nil, err
		case len(r.Libraries) > 0 && len(r.Rows) > 0:
			results = append(results, r)
		case len(o.suites) > 0:
			return nil, fmt.Errorf("the suite %s is left with nothing to run: its libraries are %s. %s", s.Name, strings.Join(s.Libraries, ", "), strings.Join(r.Notes, " "))
		}
	}
	if len(results) == 0 {
		return nil, errors.New("none of the chosen libraries can run here")
	}
	return results, nil
}

// document is the report so far.
type document struct {
	folder              string
	terminal            io.Writer
	markdown, benchstat bytes.Buffer
}

// add prints a section and saves everything, so that a run that is cut short keeps what it has.
func (d *document) add(section string, charts []string) error {
	d.markdown.WriteString(section)
	for _, name := range charts {
		fmt.Fprintf(&d.markdown, "![%s](%s)\n\n", strings.TrimSuffix(name, ".png"), name)
	}
	_, err := io.WriteString(d.terminal, strings.ReplaceAll(section, "**", ""))
	return errors.Join(err,
		os.WriteFile(filepath.Join(d.folder, "report.md"), d.markdown.Bytes(), 0o666),
		os.WriteFile(filepath.Join(d.folder, "benchstat.txt"), d.benchstat.Bytes(), 0o666))
}
