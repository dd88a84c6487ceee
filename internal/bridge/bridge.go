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

// Door is what a DB embeds. It adds nothing to the DB's API.
type Door struct{ inside Inside }

// NewDoor returns the door to an Inside.
func NewDoor(inside Inside) Door { return Door{inside} }

func (d *Door) open() Inside { return d.inside }

// Open returns the inside of a *redkit.DB, a type that this package cannot name.
func Open(db interface{ open() Inside }) Inside { return db.open() }
