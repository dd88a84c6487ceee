package hyperloglog

import "math"

// histogram is how many registers have each rank. Only foreign bytes have ranks past 51.
type histogram [registerMask + 1]int

// estimate is the improved raw estimator of Otmar Ertl, "New cardinality estimation
// algorithms for HyperLogLog sketches" (2017): a harmonic mean of 2^rank, in which
// sigma and tau stand in for the registers that are empty and those that are full.
//
// Here and below, float64() around a product forbids a fused multiply-add, so every processor gives one answer.
func (h *histogram) estimate() int64 {
	const m, alpha = Registers, 0.5 / math.Ln2
	sum := float64(m * tau(float64(m-h[rankBits+1])/m))
	for rank := rankBits; rank > 0; rank-- {
		sum = float64((sum + float64(h[rank])) / 2)
	}
	sum += float64(m * sigma(float64(h[0])/m))
	if count := math.Round(alpha * m * m / sum); count < math.MaxInt64 {
		return int64(count)
	}
	return math.MaxInt64
}

// sigma is x + the sum of x^(2^k) * 2^(k-1) for k from 1 on.
func sigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	for sum, weight := x, 1.0; ; weight *= 2 {
		x *= x
		next := sum + float64(x*weight)
		if next == sum {
			return sum
		}
		sum = next
	}
}

// tau is a third of 1 - x - the sum of (1 - x^(2^-k))² * 2^-k for k from 1 on.
func tau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	for sum, weight := 1-x, 0.5; ; weight /= 2 {
		x = math.Sqrt(x)
		next := sum - float64((1-x)*(1-x)*weight)
		if next == sum {
			return sum / 3
		}
		sum = next
	}
}
