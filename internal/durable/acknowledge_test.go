package durable

import (
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/redkit/redkit/internal/durable/disk/disktest"
	"github.com/redkit/redkit/internal/keyspace"
)

// A second DEL finds nothing to do. If it returned before the first is durable, a crash would revive its key.
func TestAWriteThatChangesNothingWaitsForTheOneThatDid(t *testing.T) {
	repeats := map[string]func(*kept) error{
		"narrow": func(k *kept) error { return k.do("DEL", "k") },
		"wide":   func(k *kept) error { return k.do("DEL", "k", "other") },
		"transaction": func(k *kept) error {
			return k.session.Transact(t.Context(), "EXEC", keyspace.NoRollback, nil, func() error { return k.do("DEL", "k") })
		},
	}
	for name, repeat := range repeats {
		for _, outcome := range []error{nil, errDisk} {
			for _, rewriting := range []bool{false, true} {
				synctest.Test(t, func(t *testing.T) {
					fsys, slow, gate := new(disktest.FS), new(atomic.Bool), make(chan struct{})
					fsys.Before = func(op, path string) error {
						if op != "write" || !strings.HasSuffix(path, ".1.incr.aof") || !slow.Load() {
							return nil
						}
						<-gate
						return outcome
					}
					k := setup{}.open(t, fsys)
					k.run(t, "SET k v")
					slow.Store(true)
					results := make(chan error, 3)
					go func() { _, err := k.cmd.Del("k"); results <- err }()
					synctest.Wait()
					if rewriting {
						go func() { _ = k.rebase(t.Context(), nil) }()
						synctest.Wait()
					}
					go func() { results <- repeat(k) }()
					synctest.Wait()
					assert.Empty(t, results, "%s, rewriting: %v", name, rewriting)
					close(gate)
					assert.ErrorIs(t, <-results, outcome, name)
					assert.ErrorIs(t, <-results, outcome, name)
					synctest.Wait()
					k.close(t)
				})
			}
		}
	}
}
