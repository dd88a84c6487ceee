package command

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/glob"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/set"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/quicklist"
	"github.com/redkit/redkit/zset"
)

// MaxSortResults is the most values that a sort with several Get patterns may
// produce, as the size of the collection does not bound them.
const MaxSortResults = 1 << 24

// SortOptions are the options of [Reads.SortWith] and [Commands.SortStore].
//
// A pattern names a value for each element. In "weight:*" the first star stands
// for the element, and the value is that key's string. In "user:*->age" it is a
// field of that key's hash. A key of another type counts as missing.
type SortOptions struct {
	// By is the pattern to sort by, or "" for the elements themselves. A missing
	// value comes first with Alpha, and is 0 without. Ties go by the elements' bytes.
	//
	// A pattern without a star, such as "nosort", keeps the collection's own order.
	// A set has none, so Alpha, and SortStore, put it in the order of its bytes.
	By string

	// Get has the patterns whose values are returned in place of each element.
	// "#" is the element itself.
	Get []string

	Offset int  // how many sorted elements to skip
	Count  int  // the most elements to take, or 0 or less for all
	Desc   bool // reverse the order
	Alpha  bool // compare bytes, not numbers
}

// Sort returns the elements of a list, set or sorted set in numeric order. One
// that is not a number is ErrNotFloat. A missing key has none. O(n log n).
func (c *Reads) Sort(key string) (values []string, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "SORT", key); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	return sortElements(&op, key, &SortOptions{})
}

// SortWith is [Reads.Sort] with options, and is also SORT_RO. Only a Get pattern
// can give a missing value. O(n log k), where k is Offset + Count, or else n.
func (c *Reads) SortWith(key string, options SortOptions) (values []Optional, err error) {
	if err = c.sortCheckSlots(key, &options); err != nil {
		return nil, err
	}
	var op keyspace.Op
	if sortHasStar(options.By) || slices.ContainsFunc(options.Get, sortHasStar) {
		err = c.handle().ReadAround(&op, "SORT", key)
	} else {
		err = c.handle().Read(&op, "SORT", key)
	}
	if err != nil {
		return nil, err
	}
	defer op.Close(&err)
	elements, err := sortElements(&op, key, &options)
	if err != nil {
		return nil, err
	}
	values = make([]Optional, 0, len(elements)*max(len(options.Get), 1))
	for value, ok := range sortResults(&op, elements, options.Get) {
		values = append(values, Optional{Value: value, OK: ok})
	}
	return values, nil
}

// SortStore makes the result of [Reads.SortWith] a list at destination, in place
// of anything there, and returns its length. A missing value is stored as "",
// and an empty result removes destination.
func (c *Commands) SortStore(destination, key string, options SortOptions) (length int, err error) {
	if err = c.sortCheckSlots(key, &options); err != nil {
		return 0, err
	}
	var op keyspace.Op
	if err = c.handle().WriteAcross(&op, "SORT", key, destination); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	options.Alpha = options.Alpha || options.keepsOrder()
	elements, err := sortElements(&op, key, &options)
	if errors.Is(err, errSortTies) {
		return 0, &keyspace.UncertainError{What: "SORT BY ALPHA with equal weights", Key: strings.Clone(destination)}
	} else if err != nil {
		return 0, err
	}
	if len(elements) == 0 {
		deleteKey(&op, destination)
		return 0, nil
	}
	var most int64
	if op.Capped() {
		most = op.Settings().MaxMemory
	}
	l := new(quicklist.New(op.Limits().List))
	for value := range sortResults(&op, elements, options.Get) {
		// Patterns can repeat a large value, so stop as soon as the list cannot fit.
		if l.Push(Right, value); most > 0 && int64(l.HeapSize()) > most {
			op.Exists(destination) // the error names the key that the op is at
			return 0, ErrTooLarge
		}
	}
	replaces := op.Exists(destination)
	if err = op.Put(keyspace.Record{Key: destination, Value: l}); err != nil {
		return 0, err
	}
	if op.Logging() {
		sortLog(&op, destination, l, replaces)
	}
	op.Changed(destination, "sortstore")
	return l.Len(), nil
}

// sortLog records the stored list itself, as Redis may break ties in another way.
func sortLog(op *keyspace.Op, key string, l *quicklist.List, replaces bool) {
	const perCommand = 1024
	if replaces {
		op.Log("DEL", key)
	}
	var text []byte
	for i, e := range l.All() {
		if i%perCommand == 0 {
			op.Log("RPUSH", key)
		}
		text = e.AppendTo(text[:0])
		op.LogMore(view.String(text))
	}
}

// sortCheckSlots refuses a pattern for the keys that it could name, whatever the elements are today.
func (c *Reads) sortCheckSlots(key string, o *SortOptions) (err error) {
	if sortHasStar(o.By) {
		err = c.handle().CheckPattern("SORT", key, o.By)
	}
	for _, pattern := range o.Get {
		if err == nil && pattern != "#" {
			err = c.handle().CheckPattern("SORT", key, pattern)
		}
	}
	return err
}

func sortHasStar(pattern string) bool { return strings.Contains(pattern, "*") }

func (o *SortOptions) keepsOrder() bool { return o.By != "" && !sortHasStar(o.By) }

// sortElements returns the chosen elements of a key, in order.
func sortElements(op *keyspace.Op, key string, o *SortOptions) ([]string, error) {
	source, err := keyspace.Get[keyspace.Value](op, key)
	kind := op.Type(key)
	switch {
	case kind == keyspace.TypeNone:
		return nil, nil
	case kind != keyspace.TypeList && kind != keyspace.TypeSet && kind != keyspace.TypeZSet:
		return nil, ErrWrongType
	case err != nil:
		return nil, err
	}
	n := source.Len()
	lo, hi := min(max(o.Offset, 0), n), n
	if o.Count > 0 {
		hi = lo + min(o.Count, n-lo)
	}
	if len(o.Get) > 1 && hi-lo > MaxSortResults/len(o.Get) {
		return nil, fmt.Errorf("%w: a sort gives at most %d values", ErrOutOfRange, MaxSortResults)
	}
	if o.keepsOrder() && (kind != keyspace.TypeSet || !o.Alpha) {
		return sortRead(source, lo, hi, o.Desc), nil
	}

	s := sorter{elements: sortRead(source, 0, n, false), alpha: o.Alpha, desc: o.Desc}
	items, err := s.weigh(op, o.By)
	if err != nil || lo == hi {
		return nil, err
	}
	if op.Replaying() && s.texts != nil && s.tiesWithin(items, lo, hi) {
		return nil, errSortTies
	}
	sorted := make([]string, hi-lo)
	for i, item := range s.first(items, hi)[lo:] {
		sorted[i] = s.elements[item.index]
	}
	return sorted, nil
}

// sortRead returns the elements [lo, hi) in a collection's own order, or its reverse if it has one.
func sortRead(source keyspace.Value, lo, hi int, reverse bool) []string {
	if l, ok := source.(*quicklist.List); ok {
		return listRead(l, End(reverse), lo, hi-lo)
	}
	elements := make([]string, 0, hi-lo)
	switch source := source.(type) {
	case *zset.Set:
		members := source.Ascend(lo, hi)
		if reverse {
			members = source.Descend(source.Len()-hi, source.Len()-lo)
		}
		for member := range members {
			elements = append(elements, member)
		}
	case *set.Set:
		seen := 0
		for member := range source.All() {
			if seen++; seen > hi {
				break
			} else if seen > lo {
				elements = append(elements, member)
			}
		}
	}
	return elements
}

// sortResults yields the value of each pattern for each element, and whether there is one.
func sortResults(op *keyspace.Op, elements, get []string) iter.Seq2[string, bool] {
	patterns := make([]sortPattern, max(len(get), 1))
	patterns[0].self = true
	for i, text := range get {
		patterns[i] = newSortPattern(text)
	}
	return func(yield func(string, bool) bool) {
		for _, element := range elements {
			for i := range patterns {
				if !yield(patterns[i].lookUp(op, element, true)) {
					return
				}
			}
		}
	}
}

// sortPattern is "#", or prefix*suffix with an optional ->field.
type sortPattern struct {
	self, starred         bool
	prefix, suffix, field string
	names                 []byte // an op remembers its last key, so a name's bytes cannot be reused
}

func newSortPattern(text string) sortPattern {
	p := sortPattern{self: text == "#"}
	p.prefix, p.suffix, p.field, p.starred = glob.SplitSortPattern(text)
	return p
}

// lookUp returns the pattern's value for an element. Unless keep is set, it is valid only until the op closes.
func (p *sortPattern) lookUp(op *keyspace.Op, element string, keep bool) (value string, ok bool) {
	switch {
	case p.self:
		return element, true
	case !p.starred:
		return "", false
	}
	const namesBlock = 512
	p.names = p.names[len(p.names):]
	if size := len(p.prefix) + len(element) + len(p.suffix); size > cap(p.names) {
		p.names = make([]byte, 0, max(size, namesBlock))
	}
	p.names = append(append(append(p.names, p.prefix...), element...), p.suffix...)
	key := view.String(p.names)
	switch {
	case p.field != "":
		if h, _ := keyspace.Get[*hash.Hash](op, key); h != nil {
			value, ok = h.Get(p.field)
		}
	case keep:
		value, ok, _ = op.Text(key)
	default:
		value, ok, _ = op.PeekText(key)
	}
	return value, ok
}
