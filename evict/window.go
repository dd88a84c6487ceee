package evict

import "math"

const (
	largeWindow = maxWindow / 2

	// These are in turnovers.
	minPatience, maxPatience = 0.5, 8
	// The opening runs from the first eviction. The evidence is then mostly from the smaller store.
	opening = 2
	// maxThrashing is about as long as the ghosts of one pass can last. Only a loop goes on.
	maxThrashing = 1.25

	// Fewer late hits than fewLate may be chance, and someLate of them are a trend.
	fewLate, someLate = 8, 30
)

// A window follows the tuner's verdicts. It grows at once but is slow to collapse, as some
// workloads reward a large window only in periodic bursts.
type window struct {
	ticks int

	// The rest are in turnovers.
	patience  float64 // how long the verdicts must favor a collapse before it happens
	waited    float64 // how long they have done so
	settled   float64 // since the last collapse
	evicted   float64 // since the first eviction
	thrashing float64 // how long nearly every hit has come late
}

// A verdict is what the tuner makes of the evidence at one review.
type verdict struct {
	best      int     // the window that would earn most
	turnovers float64 // since the last verdict
	late      float64 // recent late hits
	evicting  bool
	thrashing bool
}

func newWindow() window { return window{patience: minPatience, settled: math.Inf(1)} }

func (w *window) move(v verdict) {
	w.settled += v.turnovers
	if v.evicting {
		w.evicted += v.turnovers
	}
	if w.thrashing += v.turnovers; !v.thrashing {
		w.thrashing = 0
	}
	opens, shrinks, large := v.evicting && w.evicted < opening, v.best < w.ticks, w.ticks >= largeWindow
	switch {
	case shrinks && large && opens && v.late < fewLate:
		return // no evicted key has been missed
	case shrinks && (w.thrashing > maxThrashing || opens && v.late > someLate):
		// Waiting would lose hits for certain.
	case large && v.best < largeWindow:
		if w.waited += v.turnovers; w.waited < w.patience {
			return
		}
		w.settled = 0
	case !large && v.best >= largeWindow && w.settled < 2*w.patience+2: // the collapse was a mistake
		w.patience = min(2*w.patience, maxPatience)
	case !large && v.best >= largeWindow:
		w.patience = max(w.patience/2, minPatience)
	}
	w.ticks, w.waited = v.best, 0
}

// inForce returns the window with a margin: one that falls short loses whole hits, while one
// that is too long wastes a little space. A store whose filling rewarded recency opens as LRU.
func (w *window) inForce(late float64) int {
	ticks := w.ticks
	if w.evicted < opening && ticks >= largeWindow/2 && late < someLate {
		ticks = maxWindow
	}
	return ticks + ticks/6
}
