package redkit

import "github.com/redkit/redkit/command"

// The arguments and results of the string commands.
type (
	SetOptions = command.SetOptions // the flags of SetWith
	SetResult  = command.SetResult  // what SetWith found and did
	KeyValue   = command.KeyValue   // a key with its string, for MSet
	Optional   = command.Optional   // a string that may be missing
	LCSOptions = command.LCSOptions // the flags of LCSWith
	LCSResult  = command.LCSResult  // a longest common subsequence, and where it comes from
	LCSMatch   = command.LCSMatch   // a run of bytes that two strings share
)
