package redkit

import "github.com/redkit/redkit/command"

// SetOptions are the flags of SetWith.
type SetOptions = command.SetOptions

// SetResult is what SetWith found and did.
type SetResult = command.SetResult

// KeyValue is a key with its string, for MSet.
type KeyValue = command.KeyValue

// Optional is a string that may be missing.
type Optional = command.Optional

// LCSOptions are the flags of LCSWith.
type LCSOptions = command.LCSOptions

// LCSResult is a longest common subsequence, and where it comes from.
type LCSResult = command.LCSResult

// LCSMatch is a run of bytes that two strings share.
type LCSMatch = command.LCSMatch

// ErrLCSTooLarge is the cause when two strings are too long for LCS to compare.
var ErrLCSTooLarge = command.ErrLCSTooLarge
