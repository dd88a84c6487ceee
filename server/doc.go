// Package server opens a [redkit.DB] to any Redis client, over TCP, a Unix socket,
// TLS or memory. The application goes on using the same DB meanwhile.
//
//	srv, err := server.New(db, server.Options{})
//	go srv.Serve(listener)
//	defer srv.Shutdown(ctx)
//
// Package servertest gives a test a server of its own in one line.
//
// # Picture
//
//	socket ─ read ─ parse a batch ─ prefetch its keys ─ run each ─ wait for the log ─ write
//	                                                                                    │
//	messages, invalidations, MONITOR lines ── outbox ── a writer, while the socket is full
//
// Each connection has one goroutine, which runs its commands itself, on views of
// its read buffer. Connections run in parallel, as callers of the DB do.
// Nobody ever waits for a client: what its socket does not take goes to its outbox.
//
// # Replication
//
// PSYNC turns a client into a replica: a sender takes over the writing side of its socket, and feeds it
// from the backlog that the store keeps. REPLICAOF starts the same link as package replication does.
//
// # Limits
//
// The names are settings, for [Options.Settings], [Config.Set] and CONFIG SET.
//
//	maxclients                  10,000 connections
//	proto-max-bulk-len          512 MiB in one argument
//	client-query-buffer-limit   1 GiB in commands that have not run, those queued by MULTI included
//	client-output-buffer-limit  1 GiB unsent; for a subscriber or monitor 32 MiB, or 8 MiB for a minute
//	before AUTH                 10 arguments of 16 KiB each, and 64 KiB unsent
//
// A client past a limit is disconnected. Without a password, the server listens on loopback only.
package server
