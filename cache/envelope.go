package cache

import (
	"encoding/binary"
	"time"

	"github.com/redkit/redkit/internal/backend"
	"github.com/redkit/redkit/internal/view"
)

// The stored form is described in doc.go. Later releases must read it.
const (
	envelopeVersion = 1

	hasValue    = 1 << 0
	hasNotFound = 1 << 1
	hasDate     = 1 << 2
	hasLease    = 1 << 3
)

// answer is what the source said of a key.
type answer struct {
	known   bool // false if it has said nothing
	found   bool
	payload string // the encoded value
}

// envelope is what the backend holds for a key. The zero value is nothing.
type envelope struct {
	answer
	// freshUntil is 0 if the answer is fresh for as long as the backend keeps it.
	freshUntil int64
	token      uint64 // of the lease, or 0
	leaseUntil int64
}

func (e *envelope) fresh(now int64) bool { return e.known && (e.freshUntil == 0 || now < e.freshUntil) }

func (e *envelope) leased(now int64) bool { return e.token != 0 && now < e.leaseUntil }

// staleWithin reports whether there is a value whose TTL ended less than window ago.
func (e *envelope) staleWithin(window time.Duration, now int64) bool {
	return e.found && window > 0 && now < e.freshUntil+window.Milliseconds()
}

// open takes what it cannot read for nothing, so that the next load replaces it.
func open(stored string) (e envelope) {
	if len(stored) < 2 || stored[0] != envelopeVersion {
		return envelope{}
	}
	flags, rest := stored[1], stored[2:]
	if flags >= hasLease<<1 {
		return envelope{}
	}
	if flags&hasDate != 0 {
		if len(rest) < 8 {
			return envelope{}
		}
		e.freshUntil, rest = int64(word(rest)), rest[8:]
	}
	if flags&hasLease != 0 {
		if len(rest) < 16 {
			return envelope{}
		}
		e.token, e.leaseUntil, rest = word(rest), int64(word(rest[8:])), rest[16:]
	}
	e.answer = answer{known: flags&(hasValue|hasNotFound) != 0, found: flags&hasValue != 0, payload: rest}
	return e
}

// plainValue is open for a hit: it takes only a value with no lease, and is small enough to be inlined.
func plainValue(stored string) (payload string, freshUntil int64, ok bool) {
	if len(stored) >= 2 && stored[:2] == string(rune(envelopeVersion))+string(rune(hasValue)) {
		return stored[2:], 0, true
	}
	if len(stored) >= 10 && stored[:2] == string(rune(envelopeVersion))+string(rune(hasValue|hasDate)) {
		return stored[10:], int64(word(stored[2:])), true
	}
	return "", 0, false
}

func word(s string) uint64 { return binary.LittleEndian.Uint64(view.Bytes(s)) }

func (e *envelope) seal() string {
	b := append(make([]byte, 0, 2+24+len(e.payload)), envelopeVersion, 0)
	if e.found {
		b[1] |= hasValue
	} else if e.known {
		b[1] |= hasNotFound
	}
	if e.freshUntil != 0 {
		b[1] |= hasDate
		b = binary.LittleEndian.AppendUint64(b, uint64(e.freshUntil))
	}
	if e.token != 0 {
		b[1] |= hasLease
		b = binary.LittleEndian.AppendUint64(b, e.token)
		b = binary.LittleEndian.AppendUint64(b, uint64(e.leaseUntil))
	}
	return view.String(append(b, e.payload...))
}

// putAnswer stores what the source has just said, and so ends any lease.
func (s *settings) putAnswer(tx backend.Tx, name string, a answer, now int64) {
	e := envelope{answer: a}
	switch {
	case a.found && s.grace() > 0:
		e.freshUntil = now + s.jittered(s.ttl)
		s.putDated(tx, name, e, now)
	case a.found:
		tx.Set(name, e.seal(), millis(s.jittered(s.ttl)))
	case s.notFoundTTL > 0:
		tx.Set(name, e.seal(), millis(s.jittered(s.notFoundTTL)))
	default:
		tx.Del(name)
	}
}

// putDated stores an envelope for as long as its value or its lease is of use.
func (s *settings) putDated(tx backend.Tx, name string, e envelope, now int64) {
	keepUntil := e.freshUntil + s.grace()
	if e.freshUntil == 0 || keepUntil <= now {
		e.answer, e.freshUntil, keepUntil = answer{}, 0, 0
	}
	if until := max(keepUntil, e.leaseUntil); until > now {
		tx.Set(name, e.seal(), millis(until-now))
	} else {
		tx.Del(name)
	}
}

func millis(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
