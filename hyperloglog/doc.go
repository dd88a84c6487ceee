// Package hyperloglog counts distinct elements in at most 12 KiB, with a standard
// error of 0.81%. Its bytes and its estimates are exactly Redis's, so a sketch can
// go to a server with SET and come back with GET.
//
// # Problem
//
// To count distinct elements exactly, one must keep them all. But half of all hashes
// end in 1, a quarter in 10, an eighth in 100, and so on, and a repeated element
// repeats its hash. So the longest run of zeros seen says roughly how many different
// elements there were. One such guess is wild. The mean of 16,384 is good.
//
// # Glossary
//
//   - Register: one of 16,384 guesses. The low 14 bits of an element's hash choose it.
//   - Rank: one more than the zeros at the low end of the other 50 bits. A register
//     keeps the highest rank that it has seen, and starts at 0.
//   - Dense: the encoding with 6 bits for each register, lowest bit first.
//   - Sparse: the encoding with runs of equal registers. A sketch starts sparse, and
//     turns dense for good at [Limits] or at a rank over 32.
//   - Union: the highest rank of each register in several sketches. It is
//     the sketch that all their elements together would have made.
//
// # Picture
//
//	"HYLL" | 0 dense, 1 sparse | 3 unused bytes | cached estimate, 8 bytes | registers
//	                                              └ little-endian; its top bit says "stale"
//
//	00llllll            1 to 64 registers of rank 0
//	01llllll llllllll   1 to 16,384 registers of rank 0
//	1rrrrrll            1 to 4 registers of a rank from 1 to 32
//
// Lengths and ranks are stored less one. The element "a" has register 12,711 and rank 2:
//
//	71 a6   12,711 zeros
//	84      one register of rank 2
//	4e 57   3,672 zeros
//
// # Invariants
//
//   - A sparse sketch's runs cover exactly 16,384 registers.
//   - A register never falls, so neither the order of elements nor repeats change the estimate.
//   - Every change to a register marks the cached estimate as stale.
//
// # Costs
//
// Add hashes its element, and then takes O(1) in a dense sketch and O(bytes) in a
// sparse one. Count and a union look at every register, which takes a few microseconds.
//
// # How it differs from Redis
//
//   - Counting is a read. Only [Sketch.Refresh] writes the cache.
//   - A call that meets damaged bytes changes nothing.
//   - An estimate past 2^63, which only forged registers give, stops at the highest int64.
//
// The hash has a fixed seed, so whoever chooses the elements can choose the estimate.
package hyperloglog
