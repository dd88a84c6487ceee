package evict

import "math"

// A standing says whether a key is hot or cold under AllKeysAdaptive, and counts its
// recent uses. The hot standings come first, so that the zero Usage is a hot key used once.
type standing uint8

const (
	maxColdCount = 3
	maxHotCount  = 1<<standingBits - maxColdCount
)

func hot(count int) standing  { return standing(min(count, maxHotCount) - 1) }
func cold(count int) standing { return standing(min(count, maxColdCount) - 1 + maxHotCount) }

func standingOf(u Usage) standing { return standing(u>>adaptiveSecondBits) & (1<<standingBits - 1) }

func (s standing) usage() Usage { return Usage(s) << adaptiveSecondBits }

func (s standing) hot() bool { return s < maxHotCount }

func (s standing) count() int {
	if s.hot() {
		return int(s) + 1
	}
	return int(s) - maxHotCount + 1
}

// haste is how fast a key of each standing grows stale. A power of one would suit keys
// whose counts were exact; a higher one leans further on frequency, which is the steadier sign.
var haste = func() (table [1 << standingBits]float64) {
	for s := range table {
		table[s] = math.Pow(float64(standing(s).count()), -1.5)
	}
	return table
}()

// staleness is a key's age, discounted for its uses unless it is past deadAge.
func staleness(s standing, age, deadAge int) float64 {
	if age > deadAge {
		return float64(age)
	}
	return float64(age) * haste[s%(1<<standingBits)]
}
