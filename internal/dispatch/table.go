package dispatch

import (
	"fmt"
	"iter"
	"maps"
	"math/bits"
	"slices"
	"strings"
)

// families holds the specs of this package. Only init functions add to it.
var families []Spec

// register adds commands to every table. Call it from an init function.
func register(specs ...Spec) { families = append(families, specs...) }

// Table finds commands by name. It never changes, so sessions share one.
type Table struct {
	specs []Spec  // in order of name
	slots []*Spec // open addressing, at most a quarter full
	count int
}

// NewTable returns the commands of this package, and extra ones. A later spec
// replaces an earlier one of the same name, but inherits its other subcommands.
func NewTable(extra ...Spec) *Table {
	t := &Table{specs: merge("", slices.Concat(families, extra))}
	t.slots = make([]*Spec, 4<<bits.Len(uint(len(t.specs))))
	for i := range t.specs {
		spec := &t.specs[i]
		spec.Subcommands = merge(spec.Name+"|", spec.Subcommands)
		*t.slot(spec.Name) = spec
	}
	for spec := range t.Flattened() {
		spec.ID = t.count
		t.count++
	}
	return t
}

// Len returns the number of commands and subcommands.
func (t *Table) Len() int { return t.count }

// Flattened is [Table.All] with each command followed by its subcommands.
func (t *Table) Flattened() iter.Seq[*Spec] {
	return func(yield func(*Spec) bool) {
		for spec := range t.All() {
			if !yield(spec) {
				return
			}
			for i := range spec.Subcommands {
				if !yield(&spec.Subcommands[i]) {
					return
				}
			}
		}
	}
}

// merge returns one spec for each name, in order, with a prefix on the names.
func merge(prefix string, specs []Spec) []Spec {
	byName := map[string]Spec{}
	for _, spec := range specs {
		spec.Name = prefix + strings.ToLower(spec.Name)
		spec.Subcommands = slices.Concat(byName[spec.Name].Subcommands, spec.Subcommands)
		if spec.Arity == 0 || spec.Run == nil && (len(spec.Subcommands) == 0 || spec.accepts(1)) {
			panic("dispatch: " + spec.Name + " needs an arity and a handler")
		}
		byName[spec.Name] = spec
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Spec) int { return strings.Compare(a.Name, b.Name) })
}

// slot returns where a name is, or would go. The hash looks at five bytes at
// most, so a huge name costs nothing; clients cannot add names to make it collide.
func (t *Table) slot(name string) **Spec {
	n := len(name)
	h := uint64(n)
	if n > 0 {
		const anyCase = 0x20_20_20_20_20
		h = h<<40 | anyCase | uint64(name[0])<<32 | uint64(name[min(1, n-1)])<<24 |
			uint64(name[n/2])<<16 | uint64(name[max(0, n-2)])<<8 | uint64(name[n-1])
	}
	for i := h * 0x9e3779b97f4a7c15 >> 40; ; i++ {
		if slot := &t.slots[i&uint64(len(t.slots)-1)]; *slot == nil || equalFold((*slot).Name, name) {
			return slot
		}
	}
}

// equalFold ignores the case of ASCII letters only, where strings.EqualFold would take "ſET" for SET.
func equalFold(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if upper(a[i]) != upper(b[i]) {
			return false
		}
	}
	return true
}

func upper(c byte) byte {
	if c-'a' < 26 {
		c -= 'a' - 'A'
	}
	return c
}

// Lookup returns the command with this name, in any letter case, or nil. It does not allocate.
func (t *Table) Lookup(name string) *Spec { return *t.slot(name) }

// Named is [Table.Lookup] that also finds a subcommand, by a name such as "object|encoding".
func (t *Table) Named(name string) *Spec {
	name, sub, nested := strings.Cut(name, "|")
	spec := t.Lookup(name)
	if spec != nil && nested {
		return spec.subcommand(sub)
	}
	return spec
}

// All yields the commands in order of name. They must not be changed.
func (t *Table) All() iter.Seq[*Spec] {
	return func(yield func(*Spec) bool) {
		for i := range t.specs {
			if !yield(&t.specs[i]) {
				return
			}
		}
	}
}

// Resolve returns the command or subcommand that args call for. The error is the
// [ReplyError] for an unknown name, or for a wrong number of arguments.
func (t *Table) Resolve(args []string) (*Spec, error) {
	if len(args) == 0 {
		return nil, ReplyError("ERR empty command")
	}
	spec := t.Lookup(args[0])
	if spec == nil {
		return nil, unknownCommand(args)
	}
	if len(spec.Subcommands) > 0 && len(args) > 1 {
		if spec = spec.subcommand(args[1]); spec == nil {
			return nil, Errorf("unknown subcommand '%s'. Try %s HELP.", quoted(args[1], maxQuoted), strings.ToUpper(args[0]))
		}
	}
	if !spec.accepts(len(args)) {
		return nil, spec.wrongArity()
	}
	return spec, nil
}

func (s *Spec) subcommand(name string) *Spec {
	for i := range s.Subcommands {
		if sub := &s.Subcommands[i]; equalFold(sub.Name[len(s.Name)+1:], name) {
			return sub
		}
	}
	return nil
}

func (s *Spec) wrongArity() error {
	return Errorf("wrong number of arguments for '%s' command", s.Name)
}

// maxQuoted is how many bytes of a client's words an error repeats.
const maxQuoted = 128

// quoted returns as much of a word as C would print.
func quoted(word string, limit int) string {
	word, _, _ = strings.Cut(word[:min(len(word), limit)], "\x00")
	return word
}

func unknownCommand(args []string) error {
	var rest []byte
	for i := 1; i < len(args) && len(rest) < maxQuoted; i++ {
		rest = fmt.Appendf(rest, "'%s' ", quoted(args[i], maxQuoted-len(rest)))
	}
	if rest == nil {
		return Errorf("unknown command '%s'", quoted(args[0], maxQuoted))
	}
	return Errorf("unknown command '%s', with args beginning with: %s", quoted(args[0], maxQuoted), rest)
}
