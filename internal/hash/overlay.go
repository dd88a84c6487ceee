package hash

// A hash without deadlines must not pay a word for them: there are millions of
// small ones. So a timed hash reuses the three words of the store.
//
//	            first      middle             last
//	ziplist     block      count, spare room  nil
//	hashtable   nil        0                  table
//	timed       *timed     a view's time      *timed
//
// This is sound because pointers stay in the words that hold pointers, because a
// store never has both a block and a table, and because a test compares the two layouts.

import "unsafe"

type overlay struct {
	first unsafe.Pointer
	now   int64 // fields that are dead at this time are hidden; 0 hides none
	last  unsafe.Pointer
}

func (h *Hash) overlay() *overlay { return (*overlay)(unsafe.Pointer(h)) }

// timed returns nil unless a field, hidden or not, has a deadline.
func (h *Hash) timed() *timed {
	if o := h.overlay(); o.first == o.last {
		return (*timed)(o.last)
	}
	return nil
}

func timedHash(t *timed, now int64) (h Hash) {
	*h.overlay() = overlay{unsafe.Pointer(t), now, unsafe.Pointer(t)}
	return h
}
