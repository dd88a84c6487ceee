package redkit_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

// Keys fall into stripes by a random seed, so each size runs on many stores.
func forSmallStores(t *testing.T, policy redkit.Policy, test func(db *redkit.DB, limit int) bool) {
	for _, limit := range []int{2, 3, 5, 20, 100} {
		for range 4 {
			db := openStore(t, redkit.Options{MaxKeys: limit, Eviction: policy})
			require.True(t, test(db, limit), "%v with %d keys", policy, limit)
		}
	}
}

func present(db *redkit.DB, key string) bool {
	n, err := db.Exists(key)
	return err == nil && n == 1
}

func TestASmallStoreKeepsTheKeyThatIsInUse(t *testing.T) {
	for _, policy := range []redkit.Policy{redkit.AllKeysLRU, redkit.AllKeysLFU, redkit.AllKeysAdaptive, redkit.VolatileLRU} {
		forSmallStores(t, policy, func(db *redkit.DB, limit int) bool {
			fill(t, db, 0, 1)
			for i := 1; i < 300; i++ {
				if _, ok, _ := db.Get(keyName(0)); !ok {
					// With two keys it ties with the one written just before, and the adaptive policy has no room to learn.
					return limit == 2 && policy != redkit.AllKeysLFU || limit <= 5 && policy == redkit.AllKeysAdaptive
				}
				fill(t, db, i, i+1)
			}
			return true
		})
	}
}

func TestASmallStoreEvictsTheOldestFirst(t *testing.T) {
	for _, policy := range []redkit.Policy{redkit.AllKeysLRU, redkit.VolatileTTL} {
		forSmallStores(t, policy, func(db *redkit.DB, limit int) bool {
			for i := range limit + 50 {
				require.NoError(t, db.SetEx(keyName(i), "v", time.Duration(i+1)*time.Hour))
				newest, gone := i-limit+1+limit/8, i-limit-limit/8 // ranks within an eighth may swap
				if newest >= 0 && !present(db, keyName(newest)) || gone >= 0 && present(db, keyName(gone)) {
					return false
				}
			}
			return true
		})
	}
}

func TestATinyCapHoldsKeysUnderEveryPolicy(t *testing.T) {
	const limit = 4 << 10
	for _, policy := range evictingPolicies {
		db := openStore(t, redkit.Options{MaxMemory: limit, Eviction: policy})
		fill(t, db, 0, 300)
		require.True(t, present(db, keyName(299)), policy)
		require.Greater(t, db.Stats().Keys, 4, policy)
		require.LessOrEqual(t, db.Stats().Memory, int64(limit), policy)
	}
}
