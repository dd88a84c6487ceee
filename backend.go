package redkit

import (
	"github.com/redkit/redkit/internal/backend"
	"github.com/redkit/redkit/internal/keyspace"
)

// Backend is where a cache or a queue keeps its data: a [*DB], or a *remote.Client for a
// real Redis. Those are its only implementations, and it has no method for users to call.
type Backend = backend.Backend

// The alias keeps the embedded field unexported.
type provider = backend.Provider

func init() {
	backend.HandleOf = func(tx any) keyspace.Handle { return tx.(*Tx).handle }
}
