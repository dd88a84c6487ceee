package redkit

import "github.com/redkit/redkit/command"

// Field is a field of a hash: its Name and its Value.
type Field = command.Field
