package rig

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/set"
	"github.com/redkit/redkit/quicklist"
	"github.com/redkit/redkit/stream"
	"github.com/redkit/redkit/zset"
)

// Contents is a whole keyspace, in a form that does not depend on encodings.
type Contents map[Key]Item

// Key is a key in a database.
type Key struct {
	Database int
	Name     string
}

// Item is what a key holds.
type Item struct {
	Type     keyspace.Type
	Deadline int64 // Unix milliseconds, or expire.None
	Elems    []Elem
}

// Elem is a string, an element of a list or a set, a field with its value, or a
// member with its score as number.FormatFloat writes it.
type Elem struct {
	Name, Value string
	Deadline    int64 // a field's own, or expire.None
}

// Add records a key. It sorts the elements of a type that has no order.
func (c Contents) Add(key Key, item Item) {
	if item.Type == keyspace.TypeHash || item.Type == keyspace.TypeSet {
		slices.SortFunc(item.Elems, func(a, b Elem) int { return strings.Compare(a.Name, b.Name) })
	}
	c[key] = item
}

// Diff describes one difference from the contents that are wanted, or returns
// nil. Deadlines may differ by slack milliseconds.
func (c Contents) Diff(want Contents, slack int64) error {
	near := func(a, b int64) bool { return (a == expire.None) == (b == expire.None) && max(a-b, b-a) <= slack }
	alike := func(a, b Elem) bool { return a.Name == b.Name && a.Value == b.Value && near(a.Deadline, b.Deadline) }
	for _, key := range slices.AppendSeq(slices.Collect(maps.Keys(c)), maps.Keys(want)) {
		a, b := c[key], want[key]
		if a.Type != b.Type || !near(a.Deadline, b.Deadline) || !slices.EqualFunc(a.Elems, b.Elems, alike) {
			same := 0
			for same < min(len(a.Elems), len(b.Elems)) && alike(a.Elems[same], b.Elems[same]) {
				same++
			}
			return fmt.Errorf("key %.40q of database %d holds %s, want %s", key.Name, key.Database, a.from(same), b.from(same))
		}
	}
	return nil
}

func (e Elem) String() string { return fmt.Sprintf("{%.40q %.40q %d}", e.Name, e.Value, e.Deadline) }

func (item Item) from(i int) string {
	if item.Type == "" {
		return "nothing"
	}
	return fmt.Sprintf("a %s of %d with deadline %d, from element %d on %v",
		item.Type, len(item.Elems), item.Deadline, i, item.Elems[i:min(i+4, len(item.Elems))])
}

// Snapshot is the state of a store.
type Snapshot struct {
	Contents
	Compact bool // every value is a string, or is one block of bytes
}

// Dump lists the keys and fields that are alive at a time. It reads the values themselves,
// not the replies of commands, and changes nothing.
func Dump(store *keyspace.Store, now int64) (Snapshot, error) {
	s := Snapshot{Contents{}, true}
	h, err := store.Handle(0)
	if err != nil {
		return s, err
	}
	err = wide(h.Replaying(), func(op *keyspace.Op) error {
		for _, database := range op.Databases() {
			if err := op.Use(database); err != nil {
				return err
			}
			for r := range op.All() {
				if h, ok := r.Value.(*hash.Hash); ok {
					if r.Value = h.At(now); r.Value.Len() == 0 {
						continue
					}
				}
				if !expire.Passed(r.Deadline, now) {
					s.Add(Key{database, strings.Clone(r.Key)}, Item{r.Type(), r.Deadline, elems(&r)})
					s.Compact = s.Compact && isCompact(&r)
				}
			}
		}
		return nil
	})
	return s, err
}

func isCompact(r *keyspace.Record) bool {
	if list, ok := r.Value.(*quicklist.List); ok {
		return list.NodeCount() == 1 && list.HeapSize() <= 8<<10
	}
	return r.Type() == keyspace.TypeString && len(r.String()) <= 4<<10 || r.Encoding() == "ziplist" || r.Encoding() == "intset"
}

func elems(r *keyspace.Record) []Elem {
	var all []Elem
	add := func(name, value string) {
		all = append(all, Elem{Name: strings.Clone(name), Value: strings.Clone(value)})
	}
	switch v := r.Value.(type) {
	case *quicklist.List:
		for _, e := range v.All() {
			add(e.String(), "")
		}
	case *hash.Hash:
		for f := range v.Fields() {
			all = append(all, Elem{f.Name, f.Value, f.Deadline})
		}
	case *set.Set:
		for member := range v.All() {
			add(member, "")
		}
	case *stream.Stream:
		return streamElems(v)
	case *zset.Set:
		for member, score := range v.All() {
			add(member, number.FormatFloat(score))
		}
	default:
		add(r.String(), "")
	}
	return all
}
