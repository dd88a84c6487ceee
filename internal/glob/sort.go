package glob

import "strings"

// SplitSortPattern reads a BY or GET pattern of SORT, which is prefix*suffix with an optional ->field.
// For an element it names the key prefix+element+suffix. Without a star it names none.
func SplitSortPattern(text string) (prefix, suffix, field string, starred bool) {
	prefix, suffix, starred = strings.Cut(text, "*")
	if name, field, _ := strings.Cut(suffix, "->"); field != "" {
		return prefix, name, field, true
	}
	return prefix, suffix, "", starred
}
