package evict

import (
	"fmt"
	"strings"
)

// A Policy decides which key leaves a full store.
type Policy uint8

// The AllKeys policies may evict any key, the Volatile ones only keys that have a deadline.
const (
	NoEviction      Policy = iota // none: a full store refuses writes
	AllKeysLRU                    // the least recently used
	AllKeysLFU                    // the least frequently used, by Redis's logarithmic counter
	AllKeysRandom                 // any
	AllKeysAdaptive               // by recency or frequency, whichever the workload rewards
	VolatileLRU                   // the least recently used
	VolatileLFU                   // the least frequently used
	VolatileRandom                // any
	VolatileTTL                   // the one that expires first
)

// An order is what a policy ranks keys by, whichever keys it may evict.
type order uint8

const (
	unordered order = iota
	byRecency
	byFrequency
	byChance
	byDeadline
	byWorth
)

var policies = [...]struct {
	name  string
	order order
}{
	NoEviction:      {"noeviction", unordered},
	AllKeysLRU:      {"allkeys-lru", byRecency},
	AllKeysLFU:      {"allkeys-lfu", byFrequency},
	AllKeysRandom:   {"allkeys-random", byChance},
	AllKeysAdaptive: {"allkeys-adaptive", byWorth},
	VolatileLRU:     {"volatile-lru", byRecency},
	VolatileLFU:     {"volatile-lfu", byFrequency},
	VolatileRandom:  {"volatile-random", byChance},
	VolatileTTL:     {"volatile-ttl", byDeadline},
}

// ParsePolicy returns the policy that Redis's maxmemory-policy setting calls name, in any letter case.
func ParsePolicy(name string) (Policy, error) {
	names := make([]string, len(policies))
	for p, policy := range policies {
		if strings.EqualFold(name, policy.name) {
			return Policy(p), nil
		}
		names[p] = policy.name
	}
	return NoEviction, fmt.Errorf("evict: unknown policy %.40q, want one of %s", name, strings.Join(names, ", "))
}

// String returns the policy's name in Redis, such as "allkeys-lru".
func (p Policy) String() string {
	if !p.Valid() {
		return fmt.Sprintf("Policy(%d)", uint8(p))
	}
	return policies[p].name
}

// Valid reports whether p is one of the declared policies.
func (p Policy) Valid() bool { return int(p) < len(policies) }

// Volatile reports whether p evicts only keys that have a deadline.
func (p Policy) Volatile() bool { return p >= VolatileLRU && p <= VolatileTTL }

// LFU reports whether p keeps an access counter for each key in place of an idle time.
func (p Policy) LFU() bool { return p == AllKeysLFU || p == VolatileLFU }
