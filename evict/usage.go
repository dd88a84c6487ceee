package evict

import "time"

// Usage is what an [Evictor] records about one key. The host stores it beside the key.
// Only the low [UsageBits] bits are used, and the rest are zero.
type Usage uint64

// UsageBits is the width of a [Usage].
const UsageBits = 36

// A Usage holds the second of the last access in its low bits, and above it:
//
//	LFU       | unused 4 | counter 8 |  second 24  |
//	adaptive  | tick 10 | standing 4 |  second 22  |
//	others    |        tick 12       |  second 24  |
const (
	secondBits         = 24
	adaptiveSecondBits = 22
	standingBits       = 4

	// maxSkew is how many seconds ahead of now an access may seem to be. Goroutines
	// disagree slightly about the time, and the wall clock can be set back.
	maxSkew = 1 << 16
)

// A layout locates the fields of a Usage for one policy.
type layout struct {
	secondMask Usage
	tickMask   Usage // in place; zero if the policy has no use for ticks
	tickShift  uint8
}

func layoutOf(o order) layout {
	const all = 1<<UsageBits - 1
	switch o {
	case byWorth:
		const shift = adaptiveSecondBits + standingBits
		return layout{1<<adaptiveSecondBits - 1, all >> shift << shift, shift}
	case byRecency:
		return layout{1<<secondBits - 1, all >> secondBits << secondBits, secondBits}
	default:
		return layout{secondMask: 1<<secondBits - 1}
	}
}

// second returns the second field for a Unix time in milliseconds.
func (l *layout) second(now int64) Usage { return Usage(now) / 1000 & l.secondMask }

// idle returns the seconds from u's last access to the given second.
func (l *layout) idle(u, second Usage) int64 {
	return max(int64((second-u+maxSkew)&l.secondMask)-maxSkew, 0)
}

// age returns the ticks from u's last access to the tick in stamp.
func (l *layout) age(u, stamp Usage) int {
	return int((stamp&l.tickMask - u&l.tickMask) & l.tickMask >> (l.tickShift & 63))
}

// Fresh reports whether a hit on a key need record nothing, because its Usage already
// holds this second and this tick. Under the LFU policies no key is fresh.
// It takes no lock and writes nothing. O(1).
func (e *Evictor[K]) Fresh(u Usage, now int64) bool {
	return u&e.freshMask == Usage(now)/1000&e.secondMask|Usage(e.stamp.Load())
}

// Touch returns a key's Usage after a hit or an overwrite. The host need not store a
// result that equals u, and may drop one that loses a race. It takes no lock. O(1).
func (e *Evictor[K]) Touch(u Usage, hash uint64, now int64) Usage {
	if e.order == byFrequency {
		return withCounter(e.lfu.hit(e.Frequency(u, now))) | e.second(now)
	}
	stamp := Usage(e.stamp.Load()) | e.second(now)
	if e.order == byWorth {
		return stamp | e.reuse(u, stamp, hash, true).usage()
	}
	return stamp
}

// Initial returns the Usage of a key that is new at this time, without recording it as
// [Evictor.Admit] does. It serves keys that are loaded in bulk, which the host then
// counts with [Evictor.Deleted]. It takes no lock. O(1).
func (e *Evictor[K]) Initial(now int64) Usage {
	if e.order == byFrequency {
		return withCounter(initialCounter) | e.second(now)
	}
	return Usage(e.stamp.Load()) | e.second(now)
}

// Idle returns the time since the key's last access, in whole seconds, as OBJECT IDLETIME
// does. It wraps around after 193 days, or 47 under AllKeysAdaptive. O(1).
func (e *Evictor[K]) Idle(u Usage, now int64) time.Duration {
	return time.Duration(e.idle(u, e.second(now))) * time.Second
}

// WithIdle returns u as if the key had last been accessed that long ago, for RESTORE and
// snapshots. An idle time past the range of [Evictor.Idle] is cut to half of that range.
// Under the LFU policies it returns u. O(1).
func (e *Evictor[K]) WithIdle(u Usage, idle time.Duration, now int64) Usage {
	if e.order == byFrequency {
		return u
	}
	seconds := Usage(max(idle, 0) / time.Second)
	if seconds > e.secondMask-maxSkew {
		seconds = e.secondMask / 2 // the very end of the range would wrap a second later
	}
	return u&^e.secondMask | (e.second(now)-seconds)&e.secondMask
}

// Frequency returns the key's logarithmic access counter after decay, as OBJECT FREQ does.
// It is zero unless the policy is LFU. O(1).
func (e *Evictor[K]) Frequency(u Usage, now int64) uint8 {
	if e.order != byFrequency {
		return 0
	}
	return e.lfu.decayed(counterOf(u), e.idle(u, e.second(now)), now)
}

// WithFrequency returns u with the given counter, for RESTORE and snapshots.
// Unless the policy is LFU it returns u. O(1).
func (e *Evictor[K]) WithFrequency(u Usage, counter uint8, now int64) Usage {
	if e.order != byFrequency {
		return u
	}
	return withCounter(counter) | e.second(now)
}
