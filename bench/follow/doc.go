// Package follow times an embedded follower beside a real Redis replica:
//
//	go test ./follow -bench . -benchtime 3x
//
// Both take the same stream from a primary that only sends bytes which it has prepared, so that the replica is
// the bottleneck. An iteration is one round, in which each starts with every key written once. The figures are medians.
//
//	redkit-M/s, redis-M/s   million commands applied a second
//	busy-M/s                the same for redkit, while one goroutine reads the same keys flat out
//	reads-share             that goroutine's speed, as a share of its speed on a store that follows nothing
package follow
