// Package hash is the value behind Redis's hash commands: a ziplist of fields
// and values while it is within its [Limits], and a dict from then on.
//
// A Hash copies what it keeps, and a string that it returns never changes. Reads
// never write. Costs are those of the dict; a ziplist takes a pass over its bytes.
//
// # Deadlines
//
// A hash is timed while any field has a deadline. It then keeps, beside its
// fields, a sorted set of those that have one, scored by it:
//
//	fields      name -> "Ada"   token -> "k3"   code -> "1234"
//	deadlines   code: 9:00:30   token: 9:15:00
//
// The dead fields are the set's lowest ranks, so counting them, or finding the
// next to remove, is O(log n). Any other hash pays nothing: see overlay.go.
//
// A Hash has no clock, and holds a dead field like any other until its owner
// removes it. [Hash.At] gives a view, for reading, in which they are hidden.
//
// Redis keeps a deadline in the field itself, orders fields in buckets of
// deadlines, and counts dead ones in HLEN until it has removed them.
package hash
