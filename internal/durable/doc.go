// Package durable moves a store's contents to files and back.
//
// A save reads a [keyspace.Snapshot], so writes go on meanwhile:
//
//	snapshot ─ batches ─> encoders (one a processor) ─ chunks ─> caller ─> io.Writer
//
// A load fills a [keyspace.Stage], which nobody sees until the whole file has proved good:
//
//	io.Reader ─> caller ─ parcels ─> workers ─> stage ─ build ─> install
package durable
