package lua

import (
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/resp"
)

// flags are what a script says of itself, in the order of flagNames.
type flags uint8

const (
	noWrites flags = 1 << iota
	allowOOM
	_
	noCluster
	declared flags = 1 << 7 // it is a function or has a shebang, so a missing flag means something too
)

// Neither allow-stale nor allow-cross-slot-keys has any effect: on a cluster, the latter helps only if the slots happen to share a node.
var flagNames = []string{"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"}

// add reports whether there is a flag of this name.
func (f *flags) add(name string) bool {
	i := slices.Index(flagNames, name)
	if i >= 0 {
		*f |= 1 << i
	}
	return i >= 0
}

func (f flags) names() (names []string) {
	for i, name := range flagNames {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// withoutShebang returns source from the end of its first line on, so that lines keep their numbers.
func withoutShebang(source string) string { return source[max(0, strings.IndexByte(source, '\n')):] }

// parseShebang reads a first line such as "#!lua flags=no-writes", if there is one, and returns the rest.
func parseShebang(source string) (f flags, body string, err error) {
	if !strings.HasPrefix(source, "#!") {
		return 0, source, nil
	}
	line, _, whole := strings.Cut(source, "\n")
	if !whole {
		return 0, "", dispatch.ReplyError("ERR Invalid script shebang")
	}
	words, err := resp.Split([]byte(line))
	if err != nil {
		return 0, "", dispatch.ReplyError("ERR Invalid engine in script shebang")
	}
	if string(words[0]) != "#!lua" {
		return 0, "", dispatch.Errorf("Unexpected engine in script shebang: %s", words[0])
	}
	f = declared
	for _, word := range words[1:] {
		names, ok := strings.CutPrefix(string(word), "flags=")
		if !ok {
			return 0, "", dispatch.Errorf("Unknown lua shebang option: %s", word)
		}
		for name := range strings.SplitSeq(names, ",") {
			if names != "" && !f.add(name) {
				return 0, "", dispatch.Errorf("Unexpected flag in script shebang: %s", name)
			}
		}
	}
	return f, withoutShebang(source), nil
}
