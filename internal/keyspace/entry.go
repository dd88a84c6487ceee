package keyspace

// The unsafe code here is sound because an *entry only
// ever comes from newInline, where the bytes behind the header are part of the
// same pointer-free allocation, or from newBoxed, where the header is a field of
// a box. The boxed flag tells which, and it and the key never change.

import (
	"sync/atomic"
	"unsafe"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/alloc"
)

// entry is the header in front of a key's bytes.
type entry struct {
	deadline atomic.Int64
	word     atomic.Uint64 // a state
}

const headerSize = int(unsafe.Sizeof(entry{}))

// state packs all that a lock-free reader needs into one load:
//
//	63        28 27   21 20      8 7       0
//	[   usage   ][ flags ][text len][key len]
//
// A boxed entry has the form of its value in place of a text length.
type state uint64

const (
	longKey   = 0xff // as a key length: a Go string follows the header, in place of the bytes
	textShift = 8
	maxInline = 1<<13 - 1
	textMask  = maxInline << textShift

	usageShift = 64 - evict.UsageBits
)

const (
	boxed    state = 1 << (21 + iota) // the value's struct is in front of the header
	borrowed                          // somebody may read the value for ever, so a writer replaces the entry
	writing                           // the inline text is being overwritten
	pinned                            // a snapshot is yet to read the value
	orphaned                          // it is pinned and has left its table
	immune                            // the policy never evicts this key
	draft                             // the running transaction made the value, so edits need no undo
)

func (s state) is(flags state) bool { return s&flags != 0 }
func (s state) keyLen() int         { return int(s & longKey) }
func (s state) textLen() int        { return int(s & textMask >> textShift) }
func (s state) usage() evict.Usage  { return evict.Usage(s >> usageShift) }

func (s state) withTextLen(n int) state { return s&^textMask | state(n)<<textShift }

func (s state) form() form            { return form(s.textLen()) }
func (s state) withForm(f form) state { return s.withTextLen(int(f)) }

func (s state) withUsage(u evict.Usage) state { return s&(1<<usageShift-1) | state(u)<<usageShift }

// inherited is what an entry passes on to the one that replaces it.
func (s state) inherited() state { return (s & immune).withUsage(s.usage()) }

func (e *entry) state() state             { return state(e.word.Load()) }
func (e *entry) swap(old, new state) bool { return e.word.CompareAndSwap(uint64(old), uint64(new)) }
func (e *entry) set(flags state) state    { return state(e.word.Or(uint64(flags))) }
func (e *entry) clear(flags state) state  { return state(e.word.And(^uint64(flags))) }

func (e *entry) behind(offset int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(e), headerSize+offset)
}

// key returns the key without copying it, so the result keeps the value alive too.
func (e *entry) key() string { return e.keyIn(e.state()) }

func (e *entry) keyIn(s state) string {
	if s.keyLen() == longKey {
		return *(*string)(e.behind(0))
	}
	return unsafe.String((*byte)(e.behind(0)), s.keyLen())
}

// hasShortKey reports whether key is 8 to 16 bytes long and is e's. It spares the
// commonest keys a call: with fewer instructions between one Get and the next,
// the processor overlaps their cache misses.
func (e *entry) hasShortKey(s state, key string) bool {
	last := uintptr(len(key) - 8)
	mine, other := unsafe.Add(unsafe.Pointer(e), headerSize), unsafe.Pointer(unsafe.StringData(key))
	return last <= 8 && s.keyLen() == len(key) && *(*[8]byte)(mine) == *(*[8]byte)(other) &&
		*(*[8]byte)(unsafe.Add(mine, last)) == *(*[8]byte)(unsafe.Add(other, last))
}

// identical reports whether two strings are the same bytes in memory, which is quicker to tell than whether they are equal.
func identical(a, b string) bool {
	return unsafe.StringData(a) == unsafe.StringData(b) && len(a) == len(b)
}

// inlineText returns the text of an entry that is not boxed.
func (e *entry) inlineText(s state) string {
	return unsafe.String((*byte)(e.behind(s.keyLen())), s.textLen())
}

// inlineSize is at least one byte more than header and key, so that a pointer to
// an empty text stays inside the allocation.
func inlineSize(keyLen, textLen int) int { return alloc.Size(headerSize + keyLen + max(textLen, 1)) }

func fitsInline(key, text string) bool { return len(key) < longKey && len(text) <= maxInline }

func newInline(key, text string, deadline int64, s state) *entry {
	b := make([]byte, inlineSize(len(key), len(text)))
	copy(b[headerSize:], key)
	copy(b[headerSize+len(key):], text)
	e := (*entry)(unsafe.Pointer(&b[0]))
	e.init(deadline, s.withTextLen(len(text))|state(len(key)))
	return e
}

// init needs no atomic stores, as nobody else can see the entry yet.
func (e *entry) init(deadline int64, s state) {
	*(*[2]uint64)(unsafe.Pointer(e)) = [2]uint64{uint64(deadline), uint64(s)}
}

// roomFor reports whether text can replace the inline text and leave the entry's size as it is.
func (s state) roomFor(text string) bool {
	return len(text) == s.textLen() ||
		len(text) <= maxInline && inlineSize(s.keyLen(), len(text)) == inlineSize(s.keyLen(), s.textLen())
}

// overwrite copies text over the inline text. The caller has set the writing flag.
func (e *entry) overwrite(s state, text string) {
	copy(unsafe.Slice((*byte)(e.behind(s.keyLen())), len(text)), text)
}

// size returns the heap bytes of the entry and its value.
func (e *entry) size() int {
	s := e.state()
	if !s.is(boxed) {
		return inlineSize(s.keyLen(), s.textLen())
	}
	return forms[s.form()].keySize(len(e.keyIn(s))) + e.value().HeapSize()
}
