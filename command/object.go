package command

import (
	"errors"
	"time"

	"github.com/redkit/redkit/internal/keyspace"
)

// ErrNotTracked is the cause when ObjectIdleTime is called under an LFU policy, or ObjectFreq under any other.
var ErrNotTracked = errors.New("the eviction policy does not track this")

// objectInfo is what is known of a key apart from its value.
type objectInfo struct {
	encoding string
	usage    keyspace.Usage
}

// inspectObject is not an access to the key.
func (c *Reads) inspectObject(name, key string, tracked func(keyspace.Usage) bool) (info objectInfo, ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, name, key); err != nil {
		return objectInfo{}, false, err
	}
	defer op.Close(&err)
	if !op.Probe(key) {
		return objectInfo{}, false, nil
	}
	r, _ := op.Inspect(key)
	if tracked != nil && !tracked(r.Usage) {
		return objectInfo{}, false, ErrNotTracked
	}
	return objectInfo{encoding: r.Encoding(), usage: r.Usage}, true, nil
}

// ObjectEncoding names the way that a key's value is stored, such as "embstr" or
// "ziplist". Like the other Object methods it is O(1), is not an access to the
// key, and gives ok == false for a missing one.
func (c *Reads) ObjectEncoding(key string) (encoding string, ok bool, err error) {
	info, ok, err := c.inspectObject("OBJECT ENCODING", key, nil)
	return info.encoding, ok, err
}

// ObjectIdleTime returns the time since a key was last used, to about a second.
func (c *Reads) ObjectIdleTime(key string) (idle time.Duration, ok bool, err error) {
	info, ok, err := c.inspectObject("OBJECT IDLETIME", key, func(u keyspace.Usage) bool { return u.HasIdle })
	return info.usage.Idle, ok, err
}

// ObjectFreq returns a key's LFU counter, from 0 to 255, which grows with the logarithm of its use.
func (c *Reads) ObjectFreq(key string) (counter int, ok bool, err error) {
	info, ok, err := c.inspectObject("OBJECT FREQ", key, func(u keyspace.Usage) bool { return u.HasFrequency })
	return int(info.usage.Frequency), ok, err
}

// MemoryUsage returns the heap bytes of a key and its value, as MaxMemory counts
// them, unless the key is missing. It needs no sampling. O(1).
func (c *Reads) MemoryUsage(key string) (bytes int, ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "MEMORY USAGE", key); err != nil {
		return 0, false, err
	}
	defer op.Close(&err)
	return op.Size(key), op.Exists(key), nil
}
