package redkit

import "github.com/redkit/redkit/command"

// End is one end of a list: [Left] or [Right].
type End = command.End

// LPosOptions are the options of LPosWith.
type LPosOptions = command.LPosOptions

// SortOptions are the options of SortWith and SortStore.
type SortOptions = command.SortOptions

// MaxSortResults is the most values that a sort with several Get patterns may give.
const MaxSortResults = command.MaxSortResults

// The ends of a list.
const (
	Left  = command.Left
	Right = command.Right
)
