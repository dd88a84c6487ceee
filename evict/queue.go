package evict

// A queue holds a partition's cold keys in order of arrival, in a ring. The hand would
// take too long to find them while they are few. An entry may outlive its key.
type queue[K comparable] struct {
	keys      []K
	ticks     []uint16 // the top bits of each key's Usage when it was pushed
	head, len int32
}

const queuedShift = UsageBits - 16

func (q *queue[K]) full() bool { return int(q.len) == len(q.keys) }

// first returns the Usage that the oldest key had, less its second. The queue must not be empty.
func (q *queue[K]) first() Usage { return Usage(q.ticks[q.head]) << queuedShift }

// push appends a key. The queue must not be full.
func (q *queue[K]) push(key K, u Usage) {
	i := int(q.head + q.len)
	if i >= len(q.keys) {
		i -= len(q.keys)
	}
	q.keys[i], q.ticks[i] = key, uint16(u>>queuedShift)
	q.len++
}

// pop removes the oldest key. The queue must not be empty.
func (q *queue[K]) pop() (key K, u Usage) {
	key, q.keys[q.head], u = q.keys[q.head], key, q.first()
	q.len--
	if q.head++; int(q.head) == len(q.keys) {
		q.head = 0
	}
	return key, u
}

// resize moves the oldest keys that fit to a new ring, and returns the change in heap size.
func (q *queue[K]) resize(slots int) int {
	old := *q
	*q = queue[K]{keys: make([]K, slots), ticks: make([]uint16, slots)}
	for old.len > 0 && !q.full() {
		q.push(old.pop())
	}
	return q.heapSize() - old.heapSize()
}

func (q *queue[K]) heapSize() int { return plainSize(q.keys) + plainSize(q.ticks) }
