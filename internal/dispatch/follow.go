package dispatch

import (
	"context"

	"github.com/redkit/redkit/internal/keyspace"
)

// Handle returns where the last command was applied, inside the transaction if there is one.
func (r *Replayer) Handle() keyspace.Handle { return r.session.handle }

// Atomically makes all that fn applies one transaction, which an error rolls back.
func (r *Replayer) Atomically(fn func() error) error {
	return r.session.Transact(context.Background(), "EXEC", keyspace.Rollback, nil, fn)
}
