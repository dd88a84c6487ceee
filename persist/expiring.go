package persist

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// MaxFieldExpiry is the latest deadline that Redis loads for a hash's field, in Unix milliseconds.
const MaxFieldExpiry = 1<<48 - 1

// valkeyNoExpiry is Valkey's deadline for a field that has none.
const valkeyNoExpiry = -1

var errFieldExpiry = errors.New("a field's deadline is out of range")

// expiringField reads a Plain element of a hash with field TTLs. Redis puts the
// deadline first and counts it from the hash's soonest. Valkey puts it last.
func (r *Reader) expiringField() (e Element) {
	c, src := &r.value, &r.src
	if !r.isValkey() {
		if n := src.length(); n > 0 {
			if e.ExpireAt = int64(n); c.code == codeHashExpiring {
				e.ExpireAt += c.soonest - 1
			}
			if n > MaxFieldExpiry+1 || e.ExpireAt < 0 || e.ExpireAt > MaxFieldExpiry {
				src.corrupt(errFieldExpiry)
			}
			e.ExpireAt = max(e.ExpireAt, 1)
		}
	}
	c.member = append(c.member[:0], src.string()...)
	e.Member, e.Value = c.member, src.string()
	if r.isValkey() {
		c.text = append(c.text[:0], e.Value...)
		e.Value = c.text
		switch at := src.int(8); {
		case at >= 0:
			e.ExpireAt = max(at, 1)
		case at != valkeyNoExpiry:
			src.corrupt(errFieldExpiry)
		}
	}
	return e
}

// fieldExpiry checks the third entry of an element in a node.
func (s *source) fieldExpiry(item entry) int64 {
	if !item.isInt || item.int < 0 || item.int > MaxFieldExpiry {
		s.corrupt(errFieldExpiry)
	}
	return item.int
}

// BeginExpiring starts a hash of n fields, which the caller then writes with
// [Encoder.ExpiringField]. No field expires before soonest, which is positive. Unless
// the target [Target.HoldsFieldTTLs], or is AnyTarget in a payload or with
// [WriterOptions.FieldTTLs], the error is [ErrTarget].
func (e *Encoder) BeginExpiring(n int, soonest int64) {
	e.prefer(Redis74)
	e.soonest = soonest
	switch target := e.options.version(); {
	case !target.HoldsFieldTTLs():
		e.reject(fmt.Errorf("%w: %v has no hash-field TTLs; %v and %v have", ErrTarget, target, Redis74, Valkey91))
	case soonest < 1:
		e.reject(errFieldExpiry)
	case target == Valkey91:
		e.begin(codeHashExpiringEarly, n, wantExpiring)
	case e.startValue(codeHashExpiring):
		e.buf = binary.LittleEndian.AppendUint64(e.buf, uint64(soonest))
		e.count(n, wantExpiring)
	}
}

// ExpiringField writes an element of a hash, with its deadline in Unix
// milliseconds, up to [MaxFieldExpiry], or with 0 for none.
func (e *Encoder) ExpiringField(field, value string, expireAt int64) {
	if expireAt != 0 && (expireAt < e.soonest || expireAt > MaxFieldExpiry) {
		e.reject(errFieldExpiry)
	}
	if !e.expect(wantExpiring) {
		return
	}
	relative, absolute := expireAt-e.soonest+1, expireAt
	if expireAt == 0 {
		relative, absolute = 0, valkeyNoExpiry
	}
	if e.options.Target != Valkey91 {
		e.buf = appendLength(e.buf, uint64(relative))
	}
	e.putString(field)
	e.putString(value)
	if e.options.Target == Valkey91 {
		e.buf = binary.LittleEndian.AppendUint64(e.buf, uint64(absolute))
	}
	e.endPart()
}
