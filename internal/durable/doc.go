// Package durable moves a store's contents to files and back.
//
// A save reads a [keyspace.Snapshot], so writes go on meanwhile:
//
//	snapshot ─ batches ─> encoders (one a processor) ─ chunks ─> caller ─> io.Writer
//
// A load fills a [keyspace.Stage], which nobody sees until the whole file has proved good:
//
//	io.Reader ─> caller ─ parcels ─> workers ─> stage ─ build ─> install
//
// A [Directory] keeps a store in Redis's files, with the formats of package aof:
//
//	choose.go     which files hold the latest state: the log or the snapshot
//	read.go       walking or replaying them
//	directory.go  opening and closing
//	recover.go    loading the latest state, and converting the files for the mode
//	log.go        starting, resuming, rewriting and retiring the log
//	snapshot.go   saving
//	replace.go    loading other contents, in memory and on the disk
//	schedule.go   one job at a time, and when a job is due
//	skip.go       keeping a copy of what redkit does not model
//	inspect.go    reading, checking and repairing without a store
//
// One rule holds throughout: after every single file operation, and with anything
// unsynced lost, the directory loads to a prefix of history with all that was durable before.
package durable
