// Package bridge lets the optional packages above the root reach the inside of a
// redkit.DB, without that becoming part of its API.
package bridge

import (
	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/pubsub"
)

// Inside is what a DB is made of.
type Inside struct {
	Handle  keyspace.Handle
	Broker  *pubsub.Broker
	Backlog *backlog.Log

	Directory *durable.Directory // nil for a store that is only in memory
}

// Open returns the inside of a *redkit.DB, a type that this package cannot name. Package redkit sets it.
// Of a *redkit.Tx or a *redkit.ReadTx it returns the handle only.
var Open func(db any) Inside
