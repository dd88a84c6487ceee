package keyspace

import (
	"time"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/str"
)

// Record is a key apart from any store.
type Record struct {
	Key      string
	Text     string // the value, when Value is nil
	Value    Value
	Deadline int64 // Unix milliseconds, or expire.None
	Usage    Usage

	source *entry // the box that Text is in, which another key can share
}

// Type returns the type of the record's value.
func (r *Record) Type() Type { return typeOf(r.Value) }

// String returns the bytes of a record of TypeString, without copying them.
func (r *Record) String() string {
	if b, ok := r.Value.(*str.Buffer); ok {
		return b.Peek()
	}
	return r.Text
}

// Encoding returns what OBJECT ENCODING calls the record's value.
func (r *Record) Encoding() string {
	if r.Value == nil {
		return str.Encoding(r.Text)
	}
	return encodingOf(r.Value)
}

// Clone returns a record whose value is an independent copy. [Op.Put] copies Key and Text.
func (r Record) Clone() Record {
	if r.Value != nil {
		r.Value = cloneOf(r.Value)
	}
	return r
}

// Usage is how a key has been used: its idle time or, under an LFU policy, its counter.
type Usage struct {
	Idle         time.Duration
	Frequency    uint8
	HasIdle      bool
	HasFrequency bool
}

func describeUsage(evictor *evict.Evictor[keyID], u evict.Usage, now int64) Usage {
	if evictor.Policy().LFU() {
		return Usage{Frequency: evictor.Frequency(u, now), HasFrequency: true}
	}
	return Usage{Idle: evictor.Idle(u, now), HasIdle: true}
}

func restoreUsage(evictor *evict.Evictor[keyID], u evict.Usage, from Usage, now int64) evict.Usage {
	if from.HasIdle {
		u = evictor.WithIdle(u, from.Idle, now)
	}
	if from.HasFrequency {
		u = evictor.WithFrequency(u, from.Frequency, now)
	}
	return u
}

// record describes e, without its usage. It copies nothing.
func (e *entry) record() Record {
	s := e.state()
	r := Record{Key: e.keyIn(s), Deadline: e.deadline.Load()}
	if !s.is(boxed) {
		r.Text = e.inlineText(s)
	} else if fixed, ok := e.value().(*str.Fixed); ok {
		r.Text, r.source = fixed.String(), e
	} else {
		r.Value = e.value()
	}
	return r
}

func (r *Record) size(key string) int {
	if r.Value == nil {
		return textSize(key, r.Text)
	}
	return traitsOf(r.Value).keySize(len(key)) + r.Value.HeapSize()
}

func (r *Record) newEntry(key string, s state) *entry {
	if r.source != nil && r.Value == nil && identical(r.Text, r.source.record().Text) && !fitsInline(key, r.Text) {
		r.source.set(borrowed)
		return newBoxed(key, r.source.value(), r.Deadline, s|borrowed)
	}
	if r.Value == nil {
		return newText(key, r.Text, r.Deadline, s)
	}
	return newBoxed(key, r.Value, r.Deadline, s)
}

// lookup is seek for a command that uses the value: it records the access.
func (op *Op) lookup(key string) *entry {
	e := op.seek(key)
	if !op.write {
		op.store.countLookup(e != nil)
	}
	if e != nil && e != op.used {
		s := e.state()
		if next := op.store.touched(s, op.hash, op.now); next != s {
			e.swap(s, next) // a reader that got in between has recorded an access of its own
		}
		op.used = e
	}
	return e
}

// written returns the state of the op's entry after a write. Reading it first is part of the same access.
func (op *Op) written(s state) state {
	if op.used == op.entry {
		return s
	}
	return op.store.touched(s, op.hash, op.now)
}

// Probe is [Op.Exists] that counts a hit or a miss, even in an op that writes.
func (op *Op) Probe(key string) bool {
	found := op.Exists(key)
	op.store.countLookup(found)
	return found
}

// Exists reports whether a key is there. It does not count as an access.
func (op *Op) Exists(key string) bool { return op.seek(key) != nil }

// Touch reports whether a key is there, and records an access.
func (op *Op) Touch(key string) bool { return op.lookup(key) != nil }

// Type returns the type of a key's value, or TypeNone. It does not count as an access.
func (op *Op) Type(key string) Type {
	if e := op.seek(key); e != nil {
		return typeOf(e.value())
	}
	return TypeNone
}

// Inspect describes a key without counting as an access. The record shares the
// store's bytes: it must not be changed, and is valid until the key is written or the op closes.
func (op *Op) Inspect(key string) (Record, bool) {
	e := op.seek(key)
	if e == nil {
		return Record{}, false
	}
	r := e.recordAt(op.fieldTime())
	r.Usage = describeUsage(op.store.evictor.Load(), e.state().usage(), op.now)
	return r, true
}

// Size returns the heap bytes of a key and its value, or 0.
func (op *Op) Size(key string) int { return int(op.store.settings.weigh(op.seek(key)).bytes) }

// Get returns a key's value for reading, or nil if the key is missing. A hash's dead fields are hidden.
func Get[V Value](op *Op, key string) (v V, err error) {
	e := op.lookup(key)
	if e == nil {
		return v, nil
	}
	value := e.value()
	if h := e.timedHash(); h != nil {
		value = h.At(op.fieldTime())
	}
	v, ok := value.(V)
	if !ok {
		return v, ErrWrongType
	}
	return v, nil
}

// Edit returns the value of a key that [Get] has found, for changing. It may be
// a copy, so what Get returned is stale. An op can edit or create two values.
func Edit[V Value](op *Op, key string) V {
	op.seek(key)
	return op.edit().(V) //nolint:forcetypeassert // Get has checked the type
}

func (op *Op) edit() Value {
	op.prepare()
	e := op.entry
	s, v := e.state(), e.value()
	// A transaction works on a copy of a small value, which is cheap, and which
	// a rollback undoes exactly, encoding and all.
	if s.is(pinned|borrowed) || op.undoing() && !s.is(draft) && isCompact(v) {
		op.install(newBoxed(op.key, cloneOf(v), e.deadline.Load(), s.inherited()|op.draft()))
		v = op.entry.value()
	}
	op.track(v)
	return v
}

func (op *Op) draft() state {
	if op.undoing() {
		return draft
	}
	return 0
}

// Create moves a new value, which may still be empty, to a key, and returns it
// there for changing as after [Edit]. A key that exists keeps its deadline.
func Create[V Value](op *Op, key string, v V) V {
	deadline, _ := op.Deadline(key)
	op.install(newBoxed(key, v, deadline, op.nextState()|op.draft()))
	created := op.entry.value()
	op.track(created)
	return created.(V) //nolint:forcetypeassert // the box holds what it was given
}

// Undoing reports whether a change to an edited key's value needs [Op.Undo].
func (op *Op) Undoing(key string) bool {
	return op.undoing() && !op.seek(key).state().is(draft)
}

// Undo registers what restores a key's value on rollback. Call it after [Edit]
// and before [Op.Changed]. The function must own the strings that it keeps, as
// a command's arguments may be views of a buffer.
func (op *Op) Undo(key string, restore func()) {
	e := op.seek(key)
	op.txn.addStep(op.db, e, e).restore = restore
}

// Put stores a record at its key, in place of anything there. The store takes
// over its value. It fails, with no change, if there is no room.
func (op *Op) Put(r Record) error {
	op.seek(r.Key)
	if err := op.admitWhole(len(r.Text), r.size(r.Key), r.Deadline); err != nil {
		return err
	}
	s := op.nextState()
	usage := restoreUsage(op.store.evictor.Load(), s.usage(), r.Usage, op.now)
	op.install(r.newEntry(r.Key, s.withUsage(usage)))
	return nil
}

// admitWhole checks a whole new value at the op's key, unless the command has reserved for it.
func (op *Op) admitWhole(textLen, size int, deadline int64) error {
	if len(op.key) > str.MaxLen || textLen > str.MaxLen {
		return ErrTooLong
	}
	if op.admitted || !op.Capped() {
		return nil
	}
	return op.admit(size, deadline)
}

// Move takes the value and deadline of a key that exists to another key, in
// place of anything there, and leaves the op in that key's database. The two
// must differ. It fails, with no change, if there is no room.
func (op *Op) Move(from string, database int, to string) error {
	source := op.db
	r, _ := op.Inspect(from)
	r.Value = op.entry.record().Value // dead fields move too, as they do in a replay
	freed := op.store.settings.weigh(op.entry)
	if err := op.Use(database); err != nil {
		return err
	}
	op.seek(to)
	if r.size(to) > int(freed.bytes) || len(to) > str.MaxLen {
		// What the source frees counts toward the room for the destination.
		op.reserved.add(tally{}.minus(freed))
		op.store.fixed.add(-freed.fixedBytes, -freed.fixedKeys)
		if err := op.admitWhole(0, r.size(to), r.Deadline); err != nil {
			return err
		}
	}
	op.admitted = true
	target := op.db
	op.db = source
	op.forget()
	e := op.seek(from)
	op.remove()
	shared := e.state().is(pinned | borrowed)
	if shared {
		r = r.Clone()
	}
	op.db, r.Key = target, to
	op.forget()
	if err := op.Put(r); err != nil {
		return err
	}
	if op.undoing() && r.Value != nil && !shared {
		// Later edits, and their undoing, change the struct in the new box only.
		moved := op.entry.value()
		op.Undo(to, func() { traitsOf(moved).assign(e.value(), moved) })
	}
	return nil
}

// Delete removes a key and reports whether it was there.
func (op *Op) Delete(key string) bool {
	if op.seek(key) == nil {
		return false
	}
	op.remove()
	return true
}

// Deadline returns a key's deadline, which may be expire.None, and whether the key is there.
func (op *Op) Deadline(key string) (deadline int64, ok bool) {
	if e := op.seek(key); e != nil {
		return e.deadline.Load(), true
	}
	return expire.None, false
}

// SetDeadline changes the deadline of a key that exists. The deadline is positive, or expire.None.
func (op *Op) SetDeadline(key string, deadline int64) {
	op.seek(key)
	op.setDeadline(deadline)
}
