package main

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/redkit/redkit/internal/glob"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/persist"
)

// filter chooses keys. A key must fit one entry of each list that is not empty.
type filter struct {
	patterns  []string
	databases []uint
	types     typeList
}

func newFilter(flags *pflag.FlagSet) *filter {
	f := new(filter)
	flags.StringArrayVar(&f.patterns, "match", nil, "only keys that fit this glob `pattern`; may be repeated")
	flags.UintSliceVar(&f.databases, "db", nil, "only keys in the databases with these `numbers`, such as 0,3")
	flags.Lookup("db").DefValue = ""
	flags.Var(&f.types, "type", "only keys of these types, such as hash,zset")
	return f
}

func (f *filter) accepts(r *persist.Record) bool {
	return r.Kind == persist.KindKey &&
		(f.databases == nil || slices.Contains(f.databases, uint(r.DB))) &&
		(f.types == nil || slices.Contains(f.types, r.Type)) &&
		(f.patterns == nil || slices.ContainsFunc(f.patterns, func(p string) bool { return glob.Match(p, view.String(r.Key)) }))
}

func (f *filter) acceptsAll() bool { return f.patterns == nil && f.databases == nil && f.types == nil }

// typeList is the value of a flag.
type typeList []persist.Type

func (*typeList) Type() string   { return "types" }
func (*typeList) String() string { return "" }

func (l *typeList) Set(names string) error {
	known := []persist.Type{persist.String, persist.List, persist.Set, persist.Hash, persist.SortedSet, persist.Stream}
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(known, func(t persist.Type) bool { return strings.EqualFold(t.String(), name) })
		if i < 0 {
			return usagef("the types are %v", known)
		}
		*l = append(*l, known[i])
	}
	return nil
}
