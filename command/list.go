package command

import (
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/quicklist"
)

// End is one end of a list.
type End = quicklist.End

// The ends of a list.
const (
	Left  End = quicklist.Front // index 0
	Right End = quicklist.Back  // index -1
)

// listWords is what the journal and the events call things at one end.
type listWords struct{ end, push, pop, pushed, popped string }

var (
	listLeftWords  = listWords{"LEFT", "LPUSH", "LPOP", "lpush", "lpop"}
	listRightWords = listWords{"RIGHT", "RPUSH", "RPOP", "rpush", "rpop"}
)

func listWordsAt(end End) *listWords {
	if end == Left {
		return &listLeftWords
	}
	return &listRightWords
}

// LPush adds values at the left of a list, one by one, so that the last comes
// first. It returns the new length. O(values).
func (c *Commands) LPush(key string, values ...string) (length int, err error) {
	return c.listPush("LPUSH", key, Left, true, values)
}

// RPush adds values at the right of a list, and returns the new length. O(values).
func (c *Commands) RPush(key string, values ...string) (length int, err error) {
	return c.listPush("RPUSH", key, Right, true, values)
}

// LPushX is [Commands.LPush], but leaves a missing key missing and returns 0.
func (c *Commands) LPushX(key string, values ...string) (length int, err error) {
	return c.listPush("LPUSHX", key, Left, false, values)
}

// RPushX is [Commands.RPush], but leaves a missing key missing and returns 0.
func (c *Commands) RPushX(key string, values ...string) (length int, err error) {
	return c.listPush("RPUSHX", key, Right, false, values)
}

func (c *Commands) listPush(name, key string, end End, create bool, values []string) (length int, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, name, key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	l, err := keyspace.Get[*quicklist.List](&op, key)
	if err != nil || l == nil && (!create || len(values) == 0) {
		return 0, err
	}
	if len(values) == 0 {
		return l.Len(), nil
	}
	if l, err = listAdd(&op, key, l, end, values...); err != nil {
		return 0, err
	}
	words := listWordsAt(end)
	op.Log(words.push, key)
	op.LogMore(values...)
	op.Changed(key, words.pushed)
	return l.Len(), nil
}

// listAdd pushes values onto what Get found at a key, and returns the list that
// now holds them. The caller records the effects.
func listAdd(op *keyspace.Op, key string, l *quicklist.List, end End, values ...string) (*quicklist.List, error) {
	if _, err := totalLen(values...); err != nil {
		return nil, err
	}
	missing, growth := l == nil, 0
	if missing {
		l = new(quicklist.New(op.Limits().List))
		growth = l.HeapSize()
	}
	if op.Capped() {
		growth += l.PushGrowth(end, values...)
	}
	if err := op.Reserve(key, growth); err != nil {
		return nil, err
	}
	if missing {
		l = keyspace.Create(op, key, l)
	} else {
		l = keyspace.Edit[*quicklist.List](op, key)
	}
	for _, value := range values {
		l.Push(end, value)
	}
	if op.Undoing(key) {
		edited, n := l, len(values)
		op.Undo(key, func() { listCut(edited, end, n) })
	}
	return l, nil
}

// LPop removes and returns the first element of a list. A missing key gives ok == false. O(1).
func (c *Commands) LPop(key string) (value string, ok bool, err error) {
	return c.listPop(key, Left)
}

// RPop removes and returns the last element of a list. A missing key gives ok == false. O(1).
func (c *Commands) RPop(key string) (value string, ok bool, err error) {
	return c.listPop(key, Right)
}

func (c *Commands) listPop(key string, end End) (value string, ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, listWordsAt(end).pop, key); err != nil {
		return "", false, err
	}
	defer op.Close(&err)
	return listPopOne(&op, key, end)
}

func listPopOne(op *keyspace.Op, key string, end End) (value string, ok bool, err error) {
	if l, err := keyspace.Get[*quicklist.List](op, key); l == nil {
		return "", false, err
	}
	l := keyspace.Edit[*quicklist.List](op, key)
	value, _ = l.Pop(end)
	if op.Undoing(key) {
		listUndoPop(op, key, l, end, []string{value})
	}
	words := listWordsAt(end)
	op.Log(words.pop, key)
	op.Changed(key, words.popped)
	return value, true, nil
}

// LPopN removes up to count elements from the left of a list, and returns them
// in that order. The result is nil only if the key is missing. A negative count is ErrOutOfRange. O(count).
func (c *Commands) LPopN(key string, count int) (values []string, err error) {
	return c.listPopN(key, Left, count)
}

// RPopN is [Commands.LPopN] from the right, so the last element comes first.
func (c *Commands) RPopN(key string, count int) (values []string, err error) {
	return c.listPopN(key, Right, count)
}

func (c *Commands) listPopN(key string, end End, count int) (values []string, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, listWordsAt(end).pop, key); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	if count < 0 {
		return nil, ErrOutOfRange
	}
	return listPopMany(&op, key, end, count)
}

func listPopMany(op *keyspace.Op, key string, end End, count int) ([]string, error) {
	if l, err := keyspace.Get[*quicklist.List](op, key); l == nil {
		return nil, err
	}
	if count == 0 {
		return []string{}, nil
	}
	l := keyspace.Edit[*quicklist.List](op, key)
	values := listRead(l, end, 0, min(count, l.Len()))
	listCut(l, end, len(values))
	if op.Undoing(key) {
		listUndoPop(op, key, l, end, slices.Clone(values))
	}
	words := listWordsAt(end)
	op.Log(words.pop, key)
	op.LogInt(int64(len(values)))
	op.Changed(key, words.popped)
	return values, nil
}

// listCut removes n elements at an end.
func listCut(l *quicklist.List, end End, n int) {
	const few = 16 // dropping moves no bytes, which beats one deletion up to about here
	switch {
	case n <= few:
		for range n {
			l.Drop(end)
		}
	case end == Left:
		l.Delete(0, n)
	default:
		l.Delete(l.Len()-n, n)
	}
}

// listUndoPop makes a rollback put back values, which were popped in this order. It keeps the slice.
func listUndoPop(op *keyspace.Op, key string, l *quicklist.List, end End, values []string) {
	op.Undo(key, func() {
		for _, value := range slices.Backward(values) {
			l.Push(end, value)
		}
	})
}

// LMPop pops up to count elements at an end of the first of keys that exists,
// and returns that key. If none does, there are no values. A count below 1 is ErrOutOfRange. O(keys + count).
func (c *Commands) LMPop(end End, count int, keys ...string) (key string, values []string, err error) {
	var op keyspace.Op
	if err = c.handle().WriteKeys(&op, "LMPOP", keys); err != nil {
		return "", nil, err
	}
	defer op.Close(&err)
	if count < 1 {
		return "", nil, ErrOutOfRange
	}
	for _, key := range keys {
		if values, err = listPopMany(&op, key, end, count); err != nil {
			return "", nil, err
		}
		if values != nil {
			return key, values, nil
		}
	}
	return "", nil, nil
}

// LMove pops an element at one end of source, pushes it at one end of
// destination, and returns it. The two may be the same list, which then rotates.
// A missing source gives ok == false. RPOPLPUSH is LMove from Right to Left. O(1).
func (c *Commands) LMove(source, destination string, from, to End) (value string, ok bool, err error) {
	var op keyspace.Op
	if source == destination {
		err = c.handle().Write(&op, "LMOVE", source)
	} else {
		err = c.handle().WriteAcross(&op, "LMOVE", source, destination)
	}
	if err != nil {
		return "", false, err
	}
	defer op.Close(&err)
	return listMove(&op, source, destination, from, to)
}

func listMove(op *keyspace.Op, source, destination string, from, to End) (value string, ok bool, err error) {
	l, err := keyspace.Get[*quicklist.List](op, source)
	if l == nil {
		return "", false, err
	}
	target, err := keyspace.Get[*quicklist.List](op, destination)
	if err != nil {
		return "", false, err
	}
	// The push comes first, as only it can fail.
	element, _ := l.Peek(from)
	value = element.String()
	if _, err = listAdd(op, destination, target, to, value); err != nil {
		return "", false, err
	}
	op.Log("LMOVE", source, destination, listWordsAt(from).end, listWordsAt(to).end)
	op.Changed(destination, listWordsAt(to).pushed)

	l = keyspace.Edit[*quicklist.List](op, source)
	l.Drop(from)
	if op.Undoing(source) {
		listUndoPop(op, source, l, from, []string{value})
	}
	op.ChangedToo(source, listWordsAt(from).popped)
	return value, true, nil
}

// LInsertBefore puts value to the left of the first element that equals pivot. It returns
// the length of the list, and ok == false if the key or the pivot is missing. O(elements up to the pivot).
func (c *Commands) LInsertBefore(key, pivot, value string) (length int, ok bool, err error) {
	return c.listInsert(key, Left, pivot, value)
}

// LInsertAfter is [Commands.LInsertBefore] to the right of the pivot.
func (c *Commands) LInsertAfter(key, pivot, value string) (length int, ok bool, err error) {
	return c.listInsert(key, Right, pivot, value)
}

func (c *Commands) listInsert(key string, side End, pivot, value string) (length int, ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "LINSERT", key); err != nil {
		return 0, false, err
	}
	defer op.Close(&err)
	l, err := keyspace.Get[*quicklist.List](&op, key)
	if l == nil {
		return 0, false, err
	}
	index, found := listFind(l, pivot)
	if !found {
		return l.Len(), false, nil
	}
	word := "BEFORE"
	if side == Right {
		word, index = "AFTER", index+1
	}
	if l, err = listEditFor(&op, key, value, func() int { return l.InsertGrowth(value) }); err != nil {
		return 0, false, err
	}
	l.Insert(index, value)
	if op.Undoing(key) {
		edited, at := l, index
		op.Undo(key, func() { edited.Delete(at, 1) })
	}
	op.Log("LINSERT", key, word, pivot, value)
	op.Changed(key, "linsert")
	return l.Len(), true, nil
}

// listEditFor returns a list for editing, if there is room to put value in it.
func listEditFor(op *keyspace.Op, key, value string, growth func() int) (*quicklist.List, error) {
	_, err := totalLen(value)
	if err == nil && op.Capped() {
		err = op.Reserve(key, growth())
	}
	if err != nil {
		return nil, err
	}
	return keyspace.Edit[*quicklist.List](op, key), nil
}

// LSet replaces the element at an index, where -1 is the last. A missing key is
// ErrNoSuchKey, and a missing element ErrOutOfRange. O(distance from the nearer end).
func (c *Commands) LSet(key string, index int, value string) (err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "LSET", key); err != nil {
		return err
	}
	defer op.Close(&err)
	l, err := keyspace.Get[*quicklist.List](&op, key)
	if err != nil {
		return err
	}
	if l == nil {
		return ErrNoSuchKey
	}
	at := listIndex(index, l.Len())
	if at < 0 || at >= l.Len() {
		return ErrOutOfRange
	}
	edited, err := listEditFor(&op, key, value, func() int { return l.SetGrowth(at, value) })
	if err != nil {
		return err
	}
	if op.Undoing(key) {
		old, _ := edited.At(at)
		op.Undo(key, func() { edited.Set(at, old) })
	}
	edited.Set(at, value)
	op.Log("LSET", key)
	op.LogInt(int64(at))
	op.LogMore(value)
	op.Changed(key, "lset")
	return nil
}

// LRem removes elements that equal value, and returns how many: the first count
// of them, the last -count if count is negative, or all if it is 0. A missing key has none. O(length).
func (c *Commands) LRem(key string, count int, value string) (removed int, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "LREM", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	if l, err := keyspace.Get[*quicklist.List](&op, key); l == nil {
		return 0, err
	}
	l := keyspace.Edit[*quicklist.List](&op, key)
	from, limit := listDirection(count, l.Len())
	if limit == 0 {
		limit = l.Len()
	}
	if op.Undoing(key) {
		removed = listRemoveUndoably(&op, key, l, strings.Clone(value), from, limit)
	} else {
		removed = l.Remove(value, from, limit, nil)
	}
	if removed == 0 {
		return 0, nil
	}
	op.Log("LREM", key)
	if from == Left {
		op.LogInt(int64(removed))
	} else {
		op.LogInt(-int64(removed))
	}
	op.LogMore(value)
	op.Changed(key, "lrem")
	return removed, nil
}

func listRemoveUndoably(op *keyspace.Op, key string, l *quicklist.List, value string, from End, limit int) int {
	var indexes []int
	op.Undo(key, func() {
		for _, i := range slices.Backward(indexes) {
			l.Insert(i, value)
		}
	})
	return l.Remove(value, from, limit, func(i int) { indexes = append(indexes, i) })
}

// LTrim keeps only the elements that [Reads.LRange] returns for start and stop.
// A missing key stays missing. O(elements removed).
func (c *Commands) LTrim(key string, start, stop int) (err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "LTRIM", key); err != nil {
		return err
	}
	defer op.Close(&err)
	l, err := keyspace.Get[*quicklist.List](&op, key)
	if l == nil {
		return err
	}
	lo, hi := listSpan(start, stop, l.Len())
	if left, right := lo, l.Len()-hi; left > 0 || right > 0 {
		l = keyspace.Edit[*quicklist.List](&op, key)
		if op.Undoing(key) {
			listUndoPop(&op, key, l, Left, listRead(l, Left, 0, left))
			listUndoPop(&op, key, l, Right, listRead(l, Right, 0, right))
		}
		listCut(l, Left, left)
		listCut(l, Right, right)
		op.Log("LTRIM", key)
		op.LogInt(int64(start))
		op.LogInt(int64(stop))
	}
	op.Changed(key, "ltrim") // Redis announces even a trim that removes nothing
	return nil
}
