package persist

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/redkit/redkit/internal/view"
)

// Encoder turns calls into records. It is the part that a [Writer], a [Batch]
// and [AppendDump] share, so a value needs one function to encode it for all three.
//
// A key is a call of [Encoder.Key] and then one of:
//
//	String(value)
//	Begin(List or Set, n), then n calls of Member
//	Begin(Hash, n), then n calls of Field
//	BeginExpiring(n, soonest), then n calls of ExpiringField
//	Begin(SortedSet, n), then n calls of Scored
//	Ziplist(type, data) or Intset(data)
//	BeginNodes(n), then n calls of Node or CompressedNode
//	Stream(state, entries)
//
// Calls out of order, an empty collection, a NaN score, a string longer than
// [MaxStringLen] and a failed write are errors. The first error is kept, and
// later calls do nothing. The caller sees to it that no key, field, member, group or
// consumer is repeated, and that nodes are valid and not empty: they are copied unread.
type Encoder struct {
	buf     []byte
	packed  []byte // scratch space for LZF
	misses  uint   // short strings since one last shrank
	node    nodeBuilder
	options WriterOptions

	state    state
	owed     int    // elements or nodes that the open collection lacks
	soonest  int64  // of the open hash's deadlines
	name     string // of the last key; it is written after the value's code
	nameless bool   // this is a DUMP payload

	out io.Writer // nil if records stay in buf
	crc uint64    // of what went to out
	err error
}

// state is the kind of call that an Encoder takes next.
type state uint8

const (
	wantRecord state = iota
	wantValue
	wantMember
	wantField
	wantExpiring
	wantScored
	wantNode
	failed
)

func (s state) String() string {
	return [...]string{"a new record or the end", "a value", "Member", "Field", "ExpiringField", "Scored", "a node", "nothing"}[s]
}

// Err returns the first error so far. A long loop checks it to stop early.
func (e *Encoder) Err() error { return e.err }

func (e *Encoder) fail(err error) {
	if e.err == nil {
		e.err, e.state = err, failed
	}
}

// reject fails on the caller's input, naming the key if one is open.
func (e *Encoder) reject(err error) {
	if e.state != wantRecord && !e.nameless {
		err = inKey(e.name, err)
	}
	e.fail(fmt.Errorf("persist: %w", err))
}

func (e *Encoder) expect(call state) bool {
	if e.state != call {
		e.outOfOrder(call)
		return false
	}
	return true
}

func (e *Encoder) outOfOrder(call state) {
	if e.err == nil {
		e.reject(fmt.Errorf("expected %v, got %v", e.state, call))
	}
}

// startRecord reports whether a record may start here.
func (e *Encoder) startRecord() bool {
	if e.nameless {
		e.reject(errors.New("a DUMP payload holds one value and nothing else"))
	}
	return e.expect(wantRecord)
}

// note writes a record that consists of lengths.
func (e *Encoder) note(code byte, numbers ...int) {
	if !e.startRecord() {
		return
	}
	e.buf = append(e.buf, code)
	for _, n := range numbers {
		if n < 0 {
			e.reject(fmt.Errorf("negative database number or size %d", n))
		}
		e.buf = appendLength(e.buf, uint64(n))
	}
	e.flushIfFull()
}

// Aux writes a named note. Redis ignores names that it does not know.
func (e *Encoder) Aux(name, value string) {
	if e.startRecord() {
		e.putAux(name, value)
	}
}

func (e *Encoder) putAux(name, value string) {
	e.buf = append(e.buf, codeAux)
	e.putString(name)
	e.putString(value)
}

// Library writes the source of a library of functions.
func (e *Encoder) Library(source string) {
	if e.startRecord() {
		e.buf = append(e.buf, codeFunction)
		e.putString(source)
	}
}

// Select puts the keys that follow in database db. A file starts in database 0.
func (e *Encoder) Select(db int) { e.note(codeSelect, db) }

// Resize tells a reader how many keys the selected database has, and how many
// of those expire, so that it can size its tables. It is optional.
func (e *Encoder) Resize(keys, expiring int) { e.note(codeResize, keys, expiring) }

// Key starts a key. Its value must come next.
func (e *Encoder) Key(name string, meta Meta) {
	if !e.startRecord() {
		return
	}
	e.name, e.state = name, wantValue
	if meta.HasExpiry {
		e.buf = binary.LittleEndian.AppendUint64(append(e.buf, codeExpiry), uint64(meta.ExpireAt))
	}
	if meta.HasIdle {
		e.buf = appendLength(append(e.buf, codeIdle), meta.Idle)
	}
	if meta.HasFrequency {
		e.buf = append(e.buf, codeFrequency, meta.Frequency)
	}
}

// startValue writes the code and name that come before a value, and reports whether to go on.
func (e *Encoder) startValue(code byte) bool {
	if !e.expect(wantValue) {
		return false
	}
	e.buf = append(e.buf, code)
	if !e.nameless {
		e.putString(e.name)
	}
	return e.err == nil
}

// advance moves to the next state, unless the encoder has failed.
func (e *Encoder) advance(next state) {
	if e.state != failed {
		e.state = next
	}
}

// whole writes a value that is one string.
func (e *Encoder) whole(code byte, value string) {
	if e.startValue(code) {
		e.putString(value)
		e.advance(wantRecord)
	}
}

// String writes a string value.
func (e *Encoder) String(value string) { e.whole(codeString, value) }

// Intset writes a set from the bytes of an intset.
func (e *Encoder) Intset(data []byte) { e.whole(codeSetIntset, view.String(data)) }

// Ziplist writes a List, Hash or SortedSet from the bytes of one ziplist.
// A hash's entries are field, value, and so on; a sorted set's are member,
// score, and so on, from the lowest rank up.
func (e *Encoder) Ziplist(t Type, data []byte) {
	switch t {
	case List:
		e.whole(codeListZiplist, view.String(data))
	case Hash:
		e.whole(codeHashZiplist, view.String(data))
	case SortedSet:
		e.whole(codeSortedSetZiplist, view.String(data))
	default:
		e.reject(fmt.Errorf("a ziplist cannot hold a %v", t))
	}
}

// Begin starts a collection of n elements, which the caller then writes one by one.
// Redis loads a large sorted set fastest from the highest score down.
func (e *Encoder) Begin(t Type, n int) {
	switch t {
	case List:
		e.begin(codeList, n, wantMember)
	case Set:
		e.begin(codeSet, n, wantMember)
	case Hash:
		e.begin(codeHash, n, wantField)
	case SortedSet:
		e.begin(codeSortedSet, n, wantScored)
	default:
		e.reject(fmt.Errorf("a %v is not a collection", t))
	}
}

// BeginNodes starts a list made of n ziplists, which the caller then writes one by one.
// An element kept outside any ziplist must be put in one of its own.
func (e *Encoder) BeginNodes(n int) { e.begin(codeListZiplists, n, wantNode) }

func (e *Encoder) begin(code byte, n int, next state) {
	if e.startValue(code) {
		e.count(n, next)
	}
}

// count writes how many parts follow.
func (e *Encoder) count(n int, next state) {
	if n < 1 {
		e.reject(fmt.Errorf("a collection cannot have %d elements", n))
	}
	e.buf, e.owed = appendLength(e.buf, uint64(n)), n
	e.advance(next)
}

// endPart counts an element or node, and closes the collection after the last.
func (e *Encoder) endPart() {
	if e.owed--; e.owed == 0 {
		e.advance(wantRecord)
	}
}

// stringPart writes an element or node that is one string.
func (e *Encoder) stringPart(call state, s string) {
	if e.expect(call) {
		e.putString(s)
		e.endPart()
	}
}

// Member writes an element of a list or set.
func (e *Encoder) Member(member string) { e.stringPart(wantMember, member) }

// Field writes an element of a hash.
func (e *Encoder) Field(field, value string) {
	if e.expect(wantField) {
		e.putString(field)
		e.putString(value)
		e.endPart()
	}
}

// Scored writes an element of a sorted set.
func (e *Encoder) Scored(member string, score float64) {
	if math.IsNaN(score) {
		e.reject(errNaN)
	}
	if e.expect(wantScored) {
		e.putString(member)
		e.buf = binary.LittleEndian.AppendUint64(e.buf, math.Float64bits(score))
		e.endPart()
	}
}

// Node writes a node of a list from the bytes of a ziplist.
func (e *Encoder) Node(data []byte) { e.stringPart(wantNode, view.String(data)) }

// CompressedNode writes a node of a list from LZF data that expands to a
// ziplist of size bytes. It stays compressed whatever the options say.
func (e *Encoder) CompressedNode(packed []byte, size int) {
	if e.expect(wantNode) && e.fits(size) {
		e.putCompressed(packed, size)
		e.endPart()
	}
}
