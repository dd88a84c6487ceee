package command

import (
	"errors"
	"time"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
)

// ErrBusyKey is the cause when Restore would overwrite a key without Replace.
var ErrBusyKey = errors.New("the key exists")

// Dump returns a key's value, without its TTL, as a payload that
// [Commands.Restore] takes, and Redis 7.0 or later too; a hash with field TTLs needs
// Redis 7.4. A missing key gives ok == false. O(size of the value).
func (c *Reads) Dump(key string) (payload string, ok bool, err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "DUMP", key); err != nil {
		return "", false, err
	}
	defer op.Close(&err)
	if !op.Touch(key) {
		return "", false, nil
	}
	r, _ := op.Inspect(key)
	payload, err = codec.Dump(&r)
	return payload, err == nil, err
}

// RestoreOptions are the flags of [Commands.RestoreWith].
type RestoreOptions struct {
	// Expiry is when the key expires: by default never. A deadline that has
	// passed leaves no key. A TTL that is not positive is ErrInvalidTTL.
	Expiry Expiry
	// Replace overwrites a key that exists.
	Replace bool
	// IdleTime makes the key look unused for that long. An LFU policy ignores it.
	IdleTime time.Duration
	// Freq sets the key's LFU counter, as in new(uint8(100)). Other policies ignore it.
	Freq *uint8
}

// Restore creates a key from what [Reads.Dump], Redis or Valkey has dumped. A key
// that exists is ErrBusyKey. The whole payload is checked: the error for a damaged one
// wraps persist.ErrCorrupt, and for a type such as a module's, errors.ErrUnsupported. O(size of the value).
func (c *Commands) Restore(key, payload string) error {
	return c.RestoreWith(key, payload, RestoreOptions{})
}

// RestoreWith is [Commands.Restore] with flags.
func (c *Commands) RestoreWith(key, payload string, options RestoreOptions) (err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "RESTORE", key); err != nil {
		return err
	}
	defer op.Close(&err)
	usage, err := options.usage()
	if err != nil {
		return err
	}
	if !options.Replace && op.Touch(key) {
		return ErrBusyKey
	}
	deadline, err := options.Expiry.forString(op.Now())
	if err != nil {
		return err
	}
	r, err := codec.Restore(payload, op.Limits())
	if err != nil {
		return err
	}
	if options.Expiry.kind == expiryKeep {
		deadline, _ = op.Deadline(key)
	} else if deadline != expire.None && op.Due(deadline) {
		if op.Delete(key) {
			op.Log("DEL", key)
			op.Notify(key, "del")
		}
		return nil
	}
	r.Key, r.Deadline, r.Usage = key, deadline, usage
	return restoreRecord(&op, &r)
}

func (o *RestoreOptions) usage() (keyspace.Usage, error) {
	switch {
	case o.IdleTime < 0:
		return keyspace.Usage{}, ErrOutOfRange
	case o.Freq == nil:
		return keyspace.Usage{Idle: o.IdleTime, HasIdle: o.IdleTime > 0}, nil
	case o.IdleTime > 0:
		return keyspace.Usage{}, ErrOptions
	}
	return keyspace.Usage{Frequency: *o.Freq, HasFrequency: true}, nil
}

func restoreRecord(op *keyspace.Op, r *keyspace.Record) (err error) {
	// The log gets the value dumped anew, as a server that replays a payload of
	// a version that it does not know drops the key in silence.
	var portable string
	var timed []hash.Field
	if op.Logging() {
		if portable, timed, err = codec.DumpPortable(r); err != nil {
			return err
		}
	}
	if err = op.Put(*r); err != nil {
		return err
	}
	op.Log("RESTORE", r.Key)
	op.LogInt(r.Deadline)
	op.LogMore(portable, "REPLACE", "ABSTTL")
	if r.Usage.HasIdle {
		op.LogMore("IDLETIME")
		op.LogInt(int64(r.Usage.Idle / time.Second))
	} else if r.Usage.HasFrequency {
		op.LogMore("FREQ")
		op.LogInt(int64(r.Usage.Frequency))
	}
	for _, f := range timed {
		op.Log("HPEXPIREAT", r.Key)
		op.LogInt(f.Deadline)
		op.LogMore("FIELDS", "1", f.Name)
	}
	op.Notify(r.Key, "restore")
	return nil
}

// Digest returns a hash of the keys, values and deadlines of all databases. Stores
// with the same contents have the same digest, whatever their history, limits or
// machine; an empty one has 0. It is not cryptographic. O(all data), and other commands wait meanwhile.
func (c *Reads) Digest() (digest uint64, err error) {
	var op keyspace.Op
	if err = c.handle().ReadWide(&op, "DIGEST"); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	for _, database := range op.Databases() {
		returnTo(&op, database)
		for r := range op.All() {
			digest += codec.Digest(database, &r)
		}
	}
	return digest, nil
}
