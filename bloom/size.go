package bloom

import (
	"fmt"
	"math"
	"sort"
)

func blocksFor(capacity int, rate float64) (int, error) {
	if capacity < 1 {
		return 0, fmt.Errorf("%w: the capacity is %d, and must be positive", ErrSize, capacity)
	}
	if !(rate > 0 && rate < 1) {
		return 0, fmt.Errorf("%w: the rate is %v, and must be between 0 and 1", ErrSize, rate)
	}
	n := 1 + sort.Search(maxBlocks, func(i int) bool { return expectedRate(float64(capacity)/float64(i+1)) <= rate })
	if n > maxBlocks {
		return 0, fmt.Errorf("%w: %d keys at a rate of %v take more than 1 GiB", ErrSize, capacity, rate)
	}
	return n, nil
}

// expectedRate returns the rate of false positives with a mean of load keys a block.
// The keys in a block follow Poisson's distribution, and the crowded blocks cause most errors.
func expectedRate(load float64) float64 {
	const saturated = 500 // more keys than this leave next to no bit clear
	if load > saturated {
		return 1
	}
	rate, share, unset := 0.0, math.Exp(-load), 1.0
	for keys := 1.0; keys < 2*load+40; keys++ {
		share *= load / keys // of the blocks, that have this many keys
		unset *= 63.0 / 64   // of the bits in such a block
		rate += share * math.Pow(1-unset, blockWords)
	}
	return rate
}
