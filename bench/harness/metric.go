package harness

import (
	"math"
	"slices"
	"time"
)

// Metric is a figure to compare libraries by.
type Metric struct {
	Name, Unit string
	Of         func(Sample) float64
	Scale      Scale
}

// Scale says how two figures compare.
type Scale int

// The scales.
const (
	Higher Scale = iota // by ratio, and more is better
	Lower               // by ratio, and less is better
	Points              // by difference, and more is better
)

// The usual metrics. Throughput divides all operations by all the time, since a median of rounds
// would leave out the few in which the collector runs.
var (
	Throughput = Metric{"throughput", "Mops/s", func(s Sample) float64 { return float64(s.Ops) / s.Elapsed.Seconds() / 1e6 }, Higher}
	Memory     = Metric{"memory", "B/element", func(s Sample) float64 { return s.ElementBytes }, Lower}
	HitRatio   = Metric{"hit ratio", "%", func(s Sample) float64 { return 100 * float64(s.Hits) / float64(s.Reads) }, Points}
)

// Latency returns the metric of a quantile of latency.
func Latency(name string, q float64) Metric {
	return Metric{name, "µs", func(s Sample) float64 { return float64(s.Latency.Quantile(q)) / float64(time.Microsecond) }, Lower}
}

// Lead says how far a is ahead of b: as a ratio, where 1 is level, or in points, where 0 is.
func (m Metric) Lead(a, b Sample) float64 {
	x, y := m.Of(a), m.Of(b)
	switch m.Scale {
	case Lower:
		return y / x
	case Points:
		return x - y
	}
	return x / y
}

// Mean averages leads: ratios geometrically, points arithmetically.
func (m Metric) Mean(leads []float64) float64 {
	var sum, logs float64
	for _, lead := range leads {
		sum += lead
		logs += math.Log(lead)
	}
	if m.Scale == Points {
		return sum / float64(len(leads))
	}
	return math.Exp(logs / float64(len(leads)))
}

// Spread returns the lower and upper quartiles of a's lead over b, round by round.
func (m Metric) Spread(a, b []Sample) (low, high float64) {
	leads := make([]float64, len(a))
	for i := range a {
		leads[i] = m.Lead(a[i], b[i])
	}
	slices.Sort(leads)
	quarter := len(leads) / 4
	return leads[quarter], leads[len(leads)-1-quarter]
}

// Target is a lead that a library should have.
type Target struct {
	Metric  Metric
	Subject string
	// Against lists rivals. In each case the best of them counts, and an unsound one only if all are.
	Against []string
	// Each asks for the lead in every case, and not in the mean.
	Each bool
	Lead float64
}

// Verdict is how a target fared.
type Verdict struct {
	Target
	Measured float64 // the mean lead, or with Each the least
	Unsound  bool    // the subject's answers void the figure
}

// Met reports whether the target was reached.
func (v Verdict) Met() bool { return !v.Unsound && v.Measured >= v.Lead }

// Verdicts judges the targets whose libraries all ran.
func (r Result) Verdicts() []Verdict {
	var verdicts []Verdict
	absent := func(library string) bool { return !slices.Contains(r.Libraries, library) }
	for _, t := range r.Targets {
		if absent(t.Subject) || slices.ContainsFunc(t.Against, absent) {
			continue
		}
		v := Verdict{Target: t}
		var leads []float64
		for _, row := range r.Rows {
			subject := row.Total(t.Subject)
			v.Unsound = v.Unsound || subject.Unsound()
			var sound, all []float64
			for _, library := range t.Against {
				rival := row.Total(library)
				all = append(all, t.Metric.Lead(subject, rival))
				if !rival.Unsound() {
					sound = append(sound, t.Metric.Lead(subject, rival))
				}
			}
			leads = append(leads, slices.Min(choose(all, sound)))
		}
		if v.Measured = t.Metric.Mean(leads); t.Each {
			v.Measured = slices.Min(leads)
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}
