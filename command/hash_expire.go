package command

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/hash"
	"github.com/redkit/redkit/internal/keyspace"
)

// FieldOutcome is what a change of TTL did to one field.
type FieldOutcome uint8

// The outcomes of [Commands.HExpire] and [Commands.HPersist].
const (
	FieldMissing FieldOutcome = iota // the key or the field is not there
	FieldSkipped                     // a condition did not hold, or there was no TTL to remove
	FieldUpdated                     // the TTL is set, or removed
	FieldDeleted                     // the deadline had come, so the field is gone
)

// String returns "missing", "skipped", "updated" or "deleted". The numbers are not those of Redis's replies.
func (o FieldOutcome) String() string {
	if o > FieldDeleted {
		return "unknown"
	}
	return [...]string{"missing", "skipped", "updated", "deleted"}[o]
}

// forField is deadline for a field. It returns 1, which has passed, for any time before that.
func (e Expiry) forField(now int64) (int64, error) {
	deadline, err := e.deadline(now)
	if err != nil || deadline > hash.MaxDeadline {
		return 0, ErrInvalidTTL
	}
	return max(deadline, 1), nil
}

// forFieldOrNone is forField that also takes the zero Expiry, as expire.None, and [KeepTTL].
func (e Expiry) forFieldOrNone(now int64) (int64, error) {
	switch e.kind {
	case expiryNone:
		return expire.None, nil
	case expiryKeep:
		return keepDeadlines, nil
	default:
		return e.forField(now)
	}
}

// HExpire gives fields a TTL of their own, and returns what became of each. A TTL
// that is not positive removes them, and the key goes with its last field. A
// deadline past the year 4199 is ErrInvalidTTL. A missing key has no field. O(fields * log n).
//
// [Commands.HSet] removes a field's TTL, and [Commands.HIncrBy] keeps it.
func (c *Commands) HExpire(key string, ttl time.Duration, fields ...string) ([]FieldOutcome, error) {
	return c.HExpireWith(key, ExpiresIn(ttl), ExpireOptions{}, fields...)
}

// HExpireAt is [Commands.HExpire] with a deadline.
func (c *Commands) HExpireAt(key string, deadline time.Time, fields ...string) ([]FieldOutcome, error) {
	return c.HExpireWith(key, ExpiresAt(deadline), ExpireOptions{}, fields...)
}

// HExpireWith is [Commands.HExpire] with conditions, which each field meets or
// fails by itself. An expiry that names no time is ErrInvalidTTL.
func (c *Commands) HExpireWith(key string, expiry Expiry, options ExpireOptions, fields ...string) (outcomes []FieldOutcome, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "HEXPIRE", key); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	deadline, err := expiry.forField(op.Now())
	if err = cmp.Or(options.check(), err); err != nil {
		return nil, err
	}
	h, err := keyspace.Get[*hash.Hash](&op, key)
	if err != nil {
		return nil, err
	}
	return hashRetime(&op, key, h, deadline, options, fields)
}

// HPersist removes the TTLs of fields, and returns what became of each. A missing key has no field. O(fields * log n).
func (c *Commands) HPersist(key string, fields ...string) (outcomes []FieldOutcome, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "HPERSIST", key); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	h, err := keyspace.Get[*hash.Hash](&op, key)
	if err != nil {
		return nil, err
	}
	return hashRetime(&op, key, h, expire.None, ExpireOptions{}, fields)
}

// HGetEx is [Reads.HMGet] that also gives the fields an expiry, as [Commands.HExpire]
// does. The zero Expiry removes their TTLs, and [KeepTTL] leaves them. O(fields * log n).
func (c *Commands) HGetEx(key string, expiry Expiry, fields ...string) (values []Optional, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "HGETEX", key); err != nil {
		return nil, err
	}
	defer op.Close(&err)
	deadline, err := expiry.forFieldOrNone(op.Now())
	if err != nil {
		return nil, err
	}
	h, err := keyspace.Get[*hash.Hash](&op, key)
	if err != nil {
		return nil, err
	}
	if values = hashValues(h, fields); deadline == keepDeadlines {
		return values, nil
	}
	outcomes, err := hashRetime(&op, key, h, deadline, ExpireOptions{}, fields)
	if err != nil {
		return nil, err
	}
	for i, outcome := range outcomes {
		if outcome == FieldMissing {
			values[i] = Optional{} // a field that is named twice may be gone the second time
		}
	}
	return values, nil
}

// HSetEx is [Commands.HSet] for a field that expires. A TTL that is not positive is ErrInvalidTTL. O(log n).
func (c *Commands) HSetEx(key, field, value string, ttl time.Duration) error {
	expiry := ExpiresIn(ttl)
	if ttl <= 0 {
		expiry = Expiry{kind: expiryOutOfRange}
	}
	_, err := c.HSetWith(key, HSetOptions{Expiry: expiry}, Field{field, value})
	return err
}

// HSetOptions are the flags of [Commands.HSetWith]. FNX with FXX is ErrOptions.
type HSetOptions struct {
	Expiry Expiry // the zero value leaves the fields with no TTL; one that has come removes them
	FNX    bool   // only if none of the fields is there
	FXX    bool   // only if all of them are
}

// HSetWith is HSETEX: [Commands.HMSet] with flags. It sets all the fields or
// none, and reports which. A missing key has no field. O(fields * log n).
func (c *Commands) HSetWith(key string, options HSetOptions, fields ...Field) (set bool, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "HSETEX", key); err != nil {
		return false, err
	}
	defer op.Close(&err)
	if options.FNX && options.FXX {
		return false, ErrOptions
	}
	deadline, err := options.Expiry.forFieldOrNone(op.Now())
	if err != nil {
		return false, err
	}
	h, err := keyspace.Get[*hash.Hash](&op, key)
	if err != nil || len(fields) == 0 || !options.allow(h, fields) {
		return false, err
	}
	due := deadline > 0 && op.Due(deadline)
	if due {
		deadline = expire.None
	}
	if _, err = hashPut(&op, key, h, deadline, "hset", fields...); err != nil {
		return false, err
	}
	if due {
		h, _ = keyspace.Get[*hash.Hash](&op, key)
		hashDelete(&op, key, h, fieldNames(fields), nil)
	} else if deadline > 0 {
		op.ChangedToo(key, "hexpire")
	}
	return true, nil
}

func (o HSetOptions) allow(h *hash.Hash, fields []Field) bool {
	for i := 0; i < len(fields) && (o.FNX || o.FXX); i++ {
		if present := h != nil && h.Contains(fields[i].Name); present != o.FXX {
			return false
		}
	}
	return true
}

// hashRetime gives a deadline, which may be due or expire.None, to the fields that meet the conditions.
func hashRetime(op *keyspace.Op, key string, h *hash.Hash, deadline int64, options ExpireOptions, fields []string) ([]FieldOutcome, error) {
	outcomes := make([]FieldOutcome, len(fields))
	if h == nil {
		return outcomes, nil
	}
	change := FieldUpdated
	switch {
	case deadline == expire.None:
		options.XX = true
	case op.Due(deadline):
		change = FieldDeleted
	case op.Capped():
		changing := slices.DeleteFunc(slices.Clone(fields), func(field string) bool {
			return !h.Contains(field) || !options.allow(h.Deadline(field), deadline)
		})
		if err := op.Reserve(key, h.DeadlineGrowth(changing, deadline)); err != nil {
			return nil, err
		}
	}
	h = hashEdit(op, key, h, fields)
	changed, undoing := 0, op.Undoing(key)
	for i, field := range fields {
		current := h.Deadline(field)
		if current == expire.None && !h.Contains(field) {
			continue
		}
		if outcomes[i] = FieldSkipped; !options.allow(current, deadline) {
			continue
		}
		outcomes[i] = change
		changed++
		if change == FieldDeleted {
			hashTake(op, key, h, field, nil)
			continue
		}
		if h.SetDeadline(field, deadline); undoing {
			name, edited := strings.Clone(field), h
			op.Undo(key, func() { edited.SetDeadline(name, current) })
		}
	}
	if changed > 0 {
		op.FieldsChanged(key, hashLogRetime(op, key, h, deadline, changed, fields, outcomes))
	}
	return outcomes, nil
}

// hashLogRetime logs what hashRetime has done to this many fields, and returns the name of the event.
func hashLogRetime(op *keyspace.Op, key string, h *hash.Hash, deadline int64, changed int, fields []string, outcomes []FieldOutcome) (event string) {
	switch {
	case deadline == expire.None:
		// Redis ignores an HPERSIST that it replays after the old deadline, and so loses the field.
		event = "hpersist"
		op.Log("HSET", key)
	case op.Due(deadline):
		event = "hdel"
		op.Log("HDEL", key)
	default:
		event = "hexpire"
		op.Log("HPEXPIREAT", key)
		op.LogInt(deadline)
		hashLogCount(op, changed)
	}
	for i, field := range fields {
		if outcomes[i] < FieldUpdated || !op.Logging() {
			continue
		}
		if op.LogMore(field); deadline == expire.None {
			value, _ := h.Get(field)
			op.LogMore(value)
		}
	}
	return event
}

func hashLogCount(op *keyspace.Op, fields int) {
	op.LogMore("FIELDS")
	op.LogInt(int64(fields))
}

// HTTL returns the time that a field has left. For a key or field that is missing,
// or a field with no TTL, ok is false; [Reads.HLifetimes] tells which. O(1).
func (c *Reads) HTTL(key, field string) (ttl time.Duration, ok bool, err error) {
	var life [1]Lifetime
	err = c.hashLifetimes(life[:], key, field)
	return life[0].Deadline.Sub(life[0].Now), life[0].Expires, err
}

// HExpireTime is [Reads.HTTL] as a deadline.
func (c *Reads) HExpireTime(key, field string) (deadline time.Time, ok bool, err error) {
	var life [1]Lifetime
	err = c.hashLifetimes(life[:], key, field)
	return life[0].Deadline, life[0].Expires, err
}

// HLifetimes says of each field whether it is there, and until when, leaving the
// key's own TTL aside. A missing key has no field. O(fields).
func (c *Reads) HLifetimes(key string, fields ...string) ([]Lifetime, error) {
	lives := make([]Lifetime, len(fields))
	if err := c.hashLifetimes(lives, key, fields...); err != nil {
		return nil, err
	}
	return lives, nil
}

func (c *Reads) hashLifetimes(lives []Lifetime, key string, fields ...string) (err error) {
	var op keyspace.Op
	if err = c.handle().Read(&op, "HTTL", key); err != nil {
		return err
	}
	defer op.Close(&err)
	h, err := keyspace.Get[*hash.Hash](&op, key)
	if h == nil {
		return err
	}
	for i, field := range fields {
		deadline := h.Deadline(field)
		lives[i] = lifetimeOf(deadline != expire.None || h.Contains(field), deadline, op.Now())
	}
	return nil
}
