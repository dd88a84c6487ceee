package dispatch

import "github.com/redkit/redkit/internal/number"

// Spec describes a command, in the terms of Redis's COMMAND INFO.
type Spec struct {
	Name  string // in lower case; a Table names a subcommand as "object|encoding"
	Arity int    // the arguments, with the name and any subcommand; -n means n or more
	Flags Flags

	Keys     KeyRange                  // the keys that are at fixed positions
	FindKeys func(args []string) []int // the positions of all keys, if they depend on the arguments

	Run         func(*Call) error // may be nil if there are subcommands
	Subcommands []Spec            // chosen by the second argument
	Errors      []ErrorText       // texts that differ for this command

	ID int // set by a Table: below its Len, and different for each command and subcommand
}

// Flags say what a command does, and where it is allowed.
type Flags uint16

// The flags, which are Redis's.
const (
	Write    Flags = 1 << iota // may change keys
	ReadOnly                   // reads keys, and changes none
	DenyOOM                    // may take more memory
	Admin                      // manages the server
	PubSub                     // publishes or subscribes
	NoScript                   // is refused in a script
	Blocking                   // may wait
	Loading                    // is allowed while data loads
	Stale                      // is allowed on a replica that has lost its master
	Fast                       // takes constant or logarithmic time
	NoAuth                     // is allowed before AUTH
	NoMulti                    // is refused inside MULTI
	Scripted                   // runs a script, which may write unless the command is ReadOnly
)

// Has reports whether any of these flags is set.
func (f Flags) Has(some Flags) bool { return f&some != 0 }

// Names returns the flags as COMMAND INFO lists them, which leaves out Scripted.
func (f Flags) Names() []string {
	var names []string
	for i, name := range [...]string{
		"write", "readonly", "denyoom", "admin", "pubsub", "noscript",
		"blocking", "loading", "stale", "fast", "no_auth", "no_multi",
	} {
		if f.Has(1 << i) {
			names = append(names, name)
		}
	}
	return names
}

// KeyRange is every Step-th argument from First to Last. A negative Last counts
// from the end, where -1 is the last argument. The zero value is no keys.
type KeyRange struct{ First, Last, Step int }

// The usual positions of keys.
var (
	FirstKey = KeyRange{1, 1, 1}
	TwoKeys  = KeyRange{1, 2, 1}
	AllKeys  = KeyRange{1, -1, 1}
)

func (r KeyRange) appendTo(positions []int, args int) []int {
	last := r.Last
	if last < 0 {
		last += args
	}
	for i := r.First; r.Step > 0 && i <= min(last, args-1); i += r.Step {
		positions = append(positions, i)
	}
	return positions
}

// CountedKeys returns a [Spec.FindKeys] for a command whose argument at counts
// the keys that follow it. Others are further positions, such as a destination's.
// It finds no keys if the count is invalid.
func CountedKeys(at int, others ...int) func(args []string) []int {
	return func(args []string) []int {
		n, ok := number.ParseInt(args[at])
		if !ok || n < 1 || n >= int64(len(args)-at) {
			return nil
		}
		return KeyRange{at + 1, at + int(n), 1}.appendTo(append([]int(nil), others...), len(args))
	}
}

// KeyPositions returns the indexes of the keys among arguments that fit the arity.
func (s *Spec) KeyPositions(args []string) []int {
	if s.FindKeys != nil {
		return s.FindKeys(args)
	}
	return s.Keys.appendTo(nil, len(args))
}

func (s *Spec) accepts(args int) bool { return args == s.Arity || s.Arity < 0 && args >= -s.Arity }
