// Package jobs races the queue on the embedded store against the same queue on a local Redis, both with an fsync for every write:
//
//	go test ./jobs -run '^$' -bench . -benchtime 20000x
package jobs
