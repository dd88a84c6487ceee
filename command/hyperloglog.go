package command

import (
	"sync"

	"github.com/redkit/redkit/hyperloglog"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/str"
	"github.com/redkit/redkit/internal/view"
)

// A HyperLogLog is a string to all other commands, so it may be anything, or damaged.
var (
	ErrNotHyperLogLog     = hyperloglog.ErrNotSketch
	ErrCorruptHyperLogLog = hyperloglog.ErrCorrupt
)

// PFAdd counts elements in a key's HyperLogLog, and reports whether that may have changed
// the estimate. A missing key is created, even with no elements. O(1) for each.
func (c *Commands) PFAdd(key string, elements ...string) (changed bool, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "PFADD", key); err != nil {
		return false, err
	}
	defer op.Close(&err)
	s, found, err := pfPeek(&op, key)
	if err != nil {
		return false, err
	}
	// Most elements change nothing, and finding that out needs no draft.
	for len(elements) > 0 && s.Dense() && s.Covers(elements[0]) {
		elements = elements[1:]
	}
	if found && len(elements) == 0 {
		return false, nil
	}
	draft := pfEdit(&op, key, s)
	defer draft.release()
	if changed = !found; changed {
		draft.Invalidate()
	}
	for _, element := range elements {
		raised, err := draft.Add(element, op.Limits().HyperLogLog)
		if err != nil {
			return false, err
		}
		changed = changed || raised
	}
	if !changed {
		return false, nil
	}
	if err = draft.store(&op, key); err != nil {
		return false, err
	}
	op.Log("PFADD", key)
	op.LogMore(elements...)
	op.Changed(key, "pfadd")
	return true, nil
}

// PFCount estimates how many distinct elements the HyperLogLogs at these keys have
// counted between them, with a standard error of 0.81%. A missing key has none.
// It takes some microseconds, unless there is one key and its estimate is cached.
func (c *Reads) PFCount(keys ...string) (count int64, err error) {
	var op keyspace.Op
	if err = c.handle().ReadKeys(&op, "PFCOUNT", keys); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	if len(keys) != 1 {
		return pfCountUnion(&op, keys)
	}
	s, _, err := pfPeek(&op, keys[0])
	if err != nil {
		return 0, err
	}
	return s.Count()
}

func pfCountUnion(op *keyspace.Op, keys []string) (int64, error) {
	var union hyperloglog.Union
	for _, key := range keys {
		if err := pfInclude(op, key, &union); err != nil {
			return 0, err
		}
	}
	return union.Count(), nil
}

// PFCount is [Reads.PFCount] that, like Redis, caches the estimate of a single key inside its string.
// That is logged, but is no change to watchers or subscribers. A store that refuses it still answers.
func (c *Commands) PFCount(keys ...string) (count int64, err error) {
	if len(keys) != 1 {
		return c.Reads.PFCount(keys...)
	}
	count, cached, err := c.pfCached(keys[0])
	if cached || err != nil {
		return count, err
	}
	var op keyspace.Op
	if c.handle().Write(&op, "PFCOUNT", keys[0]) != nil {
		return c.Reads.PFCount(keys...)
	}
	defer op.Close(&err)
	return pfRefresh(&op, keys[0])
}

// pfCached is the common case, which is a read and so never waits for the log.
func (c *Reads) pfCached(key string) (count int64, ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "PFCOUNT", key); err != nil {
		return 0, false, err
	}
	defer op.Close(&err)
	s, found, err := pfPeek(&op, key)
	if !found {
		return 0, true, err
	}
	count, ok = s.Cached()
	return count, ok, nil
}

func pfRefresh(op *keyspace.Op, key string) (int64, error) {
	s, _, err := pfPeek(op, key)
	if count, cached := s.Cached(); cached { // another writer has come first
		return count, err
	}
	draft := pfEdit(op, key, s)
	defer draft.release()
	count, err := draft.Refresh()
	if err == nil && draft.store(op, key) == nil {
		op.Log("PFCOUNT", key)
	}
	return count, err
}

// PFMerge makes the HyperLogLog at destination count the elements of the sources too.
// A missing destination is created, and a missing source is empty. It takes some microseconds a key.
func (c *Commands) PFMerge(destination string, sources ...string) (err error) {
	var op keyspace.Op
	if err = c.handle().WriteAcross(&op, "PFMERGE", destination, sources...); err != nil {
		return err
	}
	defer op.Close(&err)
	var union hyperloglog.Union
	for _, keys := range [...][]string{{destination}, sources} {
		for _, key := range keys {
			op.Probe(key)
			if err = pfInclude(&op, key, &union); err != nil {
				return err
			}
		}
	}
	s, _, _ := pfPeek(&op, destination)
	draft := pfEdit(&op, destination, s)
	defer draft.release()
	if err = draft.Merge(&union, op.Limits().HyperLogLog); err == nil {
		err = draft.store(&op, destination)
	}
	if err != nil {
		return err
	}
	op.Log("PFMERGE", destination)
	op.LogMore(sources...)
	op.Changed(destination, "pfadd")
	return nil
}

// pfPeek returns a key's sketch for reading, on the terms of PeekText. A missing key's is empty.
func pfPeek(op *keyspace.Op, key string) (s hyperloglog.Sketch, found bool, err error) {
	text, found, err := op.PeekText(key)
	if found {
		s, err = hyperloglog.Wrap(view.Bytes(text))
	}
	return s, found && err == nil, err
}

func pfInclude(op *keyspace.Op, key string, union *hyperloglog.Union) error {
	s, found, err := pfPeek(op, key)
	if !found {
		return err
	}
	return union.Add(&s)
}

// pfDraft is a sketch that is being changed. A dense one is in a str.Buffer and is changed
// in place, as nothing can fail there. Any other is copied, and stored when all has gone well.
// So a sparse sketch is a plain string, which has no spare room and shares its key's allocation.
type pfDraft struct {
	hyperloglog.Sketch
	scratch *pfScratch // nil in place
}

type pfScratch [13 << 10]byte

var pfScratches = sync.Pool{New: func() any { return new(pfScratch) }}

// pfEdit takes what pfPeek has returned. A transaction works on a copy, which it stores once and then edits.
func pfEdit(op *keyspace.Op, key string, s hyperloglog.Sketch) (d pfDraft) {
	data := s.Bytes()
	var b *str.Buffer
	if s.Dense() {
		b, _ = keyspace.Get[*str.Buffer](op, key)
	}
	if b != nil && !op.Undoing(key) {
		data = keyspace.Edit[*str.Buffer](op, key).Edit(len(data))
	} else {
		d.scratch = pfScratches.Get().(*pfScratch) //nolint:forcetypeassert // it holds nothing else
		data = append(d.scratch[:0], data...)
	}
	d.Sketch, _ = hyperloglog.Wrap(data) // it has been wrapped before
	return d
}

func (d *pfDraft) release() {
	if d.scratch != nil {
		pfScratches.Put(d.scratch)
	}
}

func (d *pfDraft) store(op *keyspace.Op, key string) error {
	if d.scratch == nil {
		return nil
	}
	text := view.String(d.Bytes())
	if !d.Dense() {
		deadline, _ := op.Deadline(key)
		return op.SetText(key, text, deadline)
	}
	old, _, _ := op.PeekText(key)
	growth := bufferBoxing + str.BufferSize(len(text)) - len(old)
	if b, _ := keyspace.Get[*str.Buffer](op, key); b != nil {
		growth = str.BufferSize(len(text)) - b.HeapSize()
	}
	if err := op.Reserve(key, growth); err != nil {
		return err
	}
	keyspace.Create(op, key, str.NewBuffer(text, 0))
	return nil
}
