package redkit

import "github.com/redkit/redkit/command"

// Field is a field of a hash: its Name and its Value.
type Field = command.Field

// HSetOptions are the flags of HSetWith.
type HSetOptions = command.HSetOptions

// FieldOutcome is what HExpire or HPersist did to one field.
type FieldOutcome = command.FieldOutcome

// The outcomes of HExpire and HPersist.
const (
	FieldMissing = command.FieldMissing // the key or the field is not there
	FieldSkipped = command.FieldSkipped // a condition did not hold, or there was no TTL to remove
	FieldUpdated = command.FieldUpdated // the TTL is set, or removed
	FieldDeleted = command.FieldDeleted // the deadline had come, so the field is gone
)
