// Package report writes results as tables, as input for benchstat, and as charts.
package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/redkit/redkit/bench/harness"
)

// table is rows of cells, the first row being the heading.
type table struct {
	caption string
	rows    [][]string
}

// String draws a Markdown table that also lines up in a terminal.
func (t table) String() string {
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], 3, utf8.RuneCountInString(cell))
		}
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\n", t.caption)
	for n, row := range t.rows {
		fmt.Fprintf(&b, "| %-*s |", widths[0], row[0])
		for i := 1; i < len(row); i++ {
			fmt.Fprintf(&b, " %*s |", widths[i], row[i])
		}
		if n == 0 {
			fmt.Fprintf(&b, "\n|%s|", strings.Repeat("-", widths[0]+2))
			for _, width := range widths[1:] {
				fmt.Fprintf(&b, "%s:|", strings.Repeat("-", width+1))
			}
		}
		b.WriteByte('\n')
	}
	return b.String() + "\n"
}

// Tables returns a suite's section of the report, in Markdown.
func Tables(r *harness.Result) string {
	var b strings.Builder
	fmt.Fprintf(&b, "## %s: %s\n\n", r.Name, r.Title)
	if r.Length > 0 {
		fmt.Fprintf(&b, "%d rounds of %v.\n\n", r.Rounds, r.Length)
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&b, "%s\n\n", note)
	}
	for _, metric := range r.Metrics {
		fmt.Fprint(&b, comparison(r, metric))
	}
	if t, ok := details(r); ok {
		fmt.Fprint(&b, t)
	}
	return b.String()
}

// labels names the rows by what differs among them, and returns what they all share.
func labels(rows []harness.Row) (each []string, shared string) {
	var parts [][]string
	for _, row := range rows {
		parts = append(parts, strings.Split(row.String(), "/"))
	}
	common := slices.DeleteFunc(slices.Clone(parts[0]), func(part string) bool {
		return len(rows) == 1 || slices.ContainsFunc(parts, func(other []string) bool { return !slices.Contains(other, part) })
	})
	terse := strings.NewReplacer("data=", "", "keys=", "", "op=", "", "size=", "", "writes=", "w=")
	for _, own := range parts {
		own = slices.DeleteFunc(own, func(part string) bool { return slices.Contains(common, part) })
		each = append(each, terse.Replace(strings.Join(own, " ")))
	}
	return each, strings.Join(common, ", ")
}

// rowsFor returns the rows to show for a metric. Memory is the same for all cases of one Data.
func rowsFor(r *harness.Result, metric harness.Metric) []harness.Row {
	if metric.Name != harness.Memory.Name {
		return r.Rows
	}
	rows := slices.Clone(r.Rows)
	for i, row := range rows {
		rows[i].Case = harness.Case{Data: row.Data}
		rows[i].Samples = map[string][]harness.Sample{}
		for library := range row.Samples {
			rows[i].Samples[library] = []harness.Sample{row.Total(library)}
		}
	}
	return slices.CompactFunc(rows, func(a, b harness.Row) bool { return a.Case == b.Case })
}

func heading(metric harness.Metric, shared string) string {
	return strings.TrimSuffix(fmt.Sprintf("%s in %s; %s", metric.Name, metric.Unit, shared), "; ")
}

func comparison(r *harness.Result, metric harness.Metric) table {
	subject, rows := r.Libraries[0], rowsFor(r, metric)
	names, shared := labels(rows)
	t := table{fmt.Sprintf("**%s.** Beside a rival's figure: the lead of %s.", heading(metric, shared), subject),
		[][]string{append([]string{"case"}, r.Libraries...)}}
	leads := map[string][]float64{}
	for i, row := range rows {
		cells := []string{names[i]}
		for _, library := range r.Libraries {
			total := row.Total(library)
			cell := figure(metric.Of(total))
			if total.Unsound() {
				cell = "!" + cell
			}
			if library != subject {
				lead := metric.Lead(row.Total(subject), total)
				leads[library] = append(leads[library], lead)
				cell += " " + formatLead(metric, lead)
				if len(row.Samples[library]) > 1 && r.Length > 0 {
					low, high := metric.Spread(row.Samples[subject], row.Samples[library])
					cell += fmt.Sprintf(" ±%2.0f%%", 100*(high-low)/(high+low))
				}
			}
			cells = append(cells, cell)
		}
		t.rows = append(t.rows, cells)
	}
	if len(rows) > 1 && len(r.Libraries) > 1 {
		mean := []string{"geometric mean", ""}
		if metric.Scale == harness.Points {
			mean[0] = "mean"
		}
		for _, library := range r.Libraries[1:] {
			mean = append(mean, formatLead(metric, metric.Mean(leads[library])))
		}
		t.rows = append(t.rows, mean)
	}
	return t
}

// details sums each library's cases for each Data. It leaves out columns that the suite does not measure.
func details(r *harness.Result) (t table, ok bool) {
	t = table{"**Costs and answers,** over all cases of a size.", [][]string{{
		"library", "p50", "p99", "p99.9", "allocs/op", "B/op", "B/element", "GC cycle", "GCs", "hits", "lost", "stale", "wrong",
	}}}
	groups := rowsFor(r, harness.Memory)
	names, _ := labels(groups)
	for i, group := range groups {
		for _, library := range r.Libraries {
			var samples []harness.Sample
			for _, row := range r.Rows {
				if row.Data == group.Data {
					samples = append(samples, row.Samples[library]...)
				}
			}
			s := harness.Sum(samples...)
			if s.Ops == 0 {
				return t, false
			}
			elementBytes := none
			if s.ElementBytes != 0 {
				elementBytes = figure(s.ElementBytes)
			}
			t.rows = append(t.rows, []string{
				library + ", " + names[i],
				duration(s.Latency.Quantile(0.5)), duration(s.Latency.Quantile(0.99)), duration(s.Latency.Quantile(0.999)),
				fmt.Sprintf("%.2f", float64(s.Allocs)/float64(s.Ops)), fmt.Sprintf("%.0f", float64(s.AllocBytes)/float64(s.Ops)),
				elementBytes, duration(s.Collection), strconv.FormatInt(s.Collections, 10),
				percent(s.Hits, s.Reads), percent(s.Lost, s.Checked), percent(s.Stale, s.Checked), strconv.FormatInt(s.Wrong, 10),
			})
		}
	}
	for column := len(t.rows[0]) - 1; column > 0; column-- {
		if !slices.ContainsFunc(t.rows[1:], func(row []string) bool { return row[column] != none }) {
			for i := range t.rows {
				t.rows[i] = slices.Delete(t.rows[i], column, column+1)
			}
		}
	}
	return t, true
}

// Targets returns the section that says which targets were met, or "" if none could be judged.
func Targets(results []*harness.Result) string {
	t := table{"## Targets", [][]string{{"what", "against", "target", "measured", "verdict"}}}
	for _, r := range results {
		for _, v := range r.Verdicts() {
			against, scope, verdict := strings.Join(v.Against, ", "), " in the mean", "MISSED"
			if len(v.Against) > 1 {
				against = "best of " + against
			}
			if v.Each {
				scope = " in each case"
			}
			if v.Unsound {
				verdict = "MISSED: unsound"
			} else if v.Met() {
				verdict = "met"
			}
			t.rows = append(t.rows, []string{
				fmt.Sprintf("%s: %s's %s", r.Name, v.Subject, v.Metric.Name), against,
				formatLead(v.Metric, v.Lead) + scope, formatLead(v.Metric, v.Measured), verdict,
			})
		}
	}
	if len(t.rows) == 1 {
		return ""
	}
	return t.String()
}

// Legend explains the tables.
const Legend = `A lead above 1×, or above 0 points, is in the subject's favour. ± is half the distance between the
quartiles of the lead, round by round. ! marks an unsound figure: a wrong answer, or over 5% of the
checked writes lost or stale.

`

const none = "-"

// figure keeps three significant digits, but all before the point and at most three after it.
func figure(x float64) string {
	decimals := 3
	for limit := 0.9995; decimals > 0 && math.Abs(x) >= limit; limit *= 10 {
		decimals--
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

func formatLead(metric harness.Metric, lead float64) string {
	if metric.Scale == harness.Points {
		return fmt.Sprintf("%+5.1f", lead)
	}
	return fmt.Sprintf("%.2f×", lead)
}

func duration(d time.Duration) string {
	if d == 0 {
		return none
	}
	return d.Round(time.Duration(math.Pow10(max(0, int(math.Log10(float64(d)))-2)))).String()
}

func percent(part, whole int64) string {
	if whole == 0 {
		return none
	}
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole))
}
