package report

import (
	"fmt"
	"strings"

	"github.com/redkit/redkit/bench/harness"
)

// Benchstat returns a line for each round, in Go's benchmark format. Compare with "benchstat -col /lib".
func Benchstat(r *harness.Result) string {
	var b strings.Builder
	for _, row := range r.Rows {
		for _, library := range r.Libraries {
			for _, s := range row.Samples[library] {
				fmt.Fprintf(&b, "Benchmark%s/%v/lib=%s %d", strings.ToUpper(r.Name[:1])+r.Name[1:], row.Case, library, max(1, s.Ops))
				share := func(part, whole float64, unit string) {
					if whole > 0 {
						fmt.Fprintf(&b, " %.6g %s", part/whole, unit)
					}
				}
				ops := float64(s.Ops)
				share(float64(s.Elapsed), ops, "ns/op")
				share(float64(s.AllocBytes), ops, "B/op")
				share(float64(s.Allocs), ops, "allocs/op")
				share(float64(100*s.Hits), float64(s.Reads), "hit-%")
				share(float64(100*s.Lost), float64(s.Checked), "lost-%")
				share(float64(100*s.Stale), float64(s.Checked), "stale-%")
				if s.ElementBytes != 0 {
					fmt.Fprintf(&b, " %.6g B/element", s.ElementBytes)
				}
				if s.Collection > 0 {
					fmt.Fprintf(&b, " %d gc-cycle-ns", s.Collection)
				}
				if len(s.Latency) > 0 {
					fmt.Fprintf(&b, " %d p99-ns %d p99.99-ns", s.Latency.Quantile(0.99), s.Latency.Quantile(0.9999))
				}
				b.WriteByte('\n')
			}
		}
	}
	return b.String()
}
