package command

import (
	"math/rand/v2"
	"strings"

	"github.com/redkit/redkit/internal/keyspace"
)

// collection is a pointer to a value with elements, which is nil for a missing key.
type collection interface {
	comparable
	keyspace.Value
}

// readCollection runs a command that only reads one key. It calls read unless the key is missing.
func readCollection[V collection](c *Reads, name, key string, read func(V)) (err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, name, key); err != nil {
		return err
	}
	defer op.Close(&err)
	var missing V
	v, err := keyspace.Get[V](&op, key)
	if v != missing {
		read(v)
	}
	return err
}

// editOrCreate returns a key's value for changing. Found is what keyspace.Get
// returned: if that is nil, the key gets a new, empty value.
func editOrCreate[T any, V interface {
	*T
	keyspace.Value
}](op *keyspace.Op, key string, found V) V {
	if found != nil {
		return keyspace.Edit[V](op, key)
	}
	return keyspace.Create(op, key, V(new(T)))
}

// scanCollection is readCollection for one step of a scan. Step learns how many
// elements to look at, and how many to make room for.
func scanCollection[V collection](c *Reads, name, key string, options *ScanOptions, step func(v V, count, room int)) error {
	count, err := options.count()
	if err != nil {
		return &Error{Command: name, Key: strings.Clone(key), Err: err}
	}
	return readCollection(c, name, key, func(v V) {
		const overshoot = 8 // a step ends with a whole chain of the table
		step(v, count, min(count, v.Len())+overshoot)
	})
}

// pickRandom is readCollection for a command that picks random elements. Pick
// learns exactly how many are wanted, and whether they may repeat.
func pickRandom[V collection](c *Reads, name, key string, count int, pick func(v V, n int, repeats bool, rng *rand.Rand)) (err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, name, key); err != nil {
		return err
	}
	defer op.Close(&err)
	n, repeats, err := randomCount(count)
	if err != nil {
		return err
	}
	var missing V
	v, err := keyspace.Get[V](&op, key)
	if v == missing {
		return err
	}
	if !repeats {
		n = min(n, v.Len())
	}
	pick(v, n, repeats, op.Rand())
	return nil
}
