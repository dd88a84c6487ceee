// Package soak runs every part of redkit at once, for as long as it is told, and looks
// for what only time shows: leaks, and copies of the data that drift apart.
//
//	go test ./soak -v -timeout 40m -duration 20m
//
// The load comes in rounds. A capped, durable primary takes commands of every type, transactions, scripts,
// cancelled waits, messages, jobs, cache loads, saves, rewrites and clients that vanish, while its replica's link drops.
// After each round the clock stops, and the primary, the replica and a reopened copy of each one's
// directory must have one digest. Then heap, goroutines, open files and disk use are sampled.
//
// The warm-up lasts a fifth of the duration, and until every kind of event has been seen, so a slow machine takes
// longer but tests no less. The samples after it must be flat. The load keeps to about one core.
package soak
