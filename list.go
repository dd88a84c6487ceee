package redkit

import "github.com/redkit/redkit/command"

// The arguments of list commands and of SORT.
type (
	End         = command.End         // Left or Right
	LPosOptions = command.LPosOptions // for LPosWith
	SortOptions = command.SortOptions // for SortWith and SortStore
)

// The ends of a list.
const (
	Left  = command.Left
	Right = command.Right
)
