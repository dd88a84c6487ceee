package server

import "sync"

// spares are the buffers of large commands and replies. An idle connection keeps none,
// and a busy one does not grow a new one for each command.
var spares sync.Pool

// maxSpare is the largest buffer that is worth keeping.
const maxSpare = 8 << 20

// giveSpare takes a buffer that nothing refers to any more.
func giveSpare(buffer []byte) {
	if cap(buffer) <= maxSpare {
		spares.Put(new(buffer[:0]))
	}
}

// takeSpare returns an empty buffer with at least this much room. A spare with over most is not used.
func takeSpare(room int, most int64) []byte {
	if buffer, ok := spares.Get().(*[]byte); ok && cap(*buffer) >= room && int64(cap(*buffer)) <= most {
		return *buffer
	}
	return make([]byte, 0, room)
}
