package redkit_test

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

const (
	victimDir     = "REDKIT_TEST_VICTIM_DIR"
	victimFsync   = "REDKIT_TEST_VICTIM_FSYNC"
	victimWriters = 8
)

// beVictim counts in several keys while it rewrites the log, and prints each write that is acknowledged.
// Odd writers keep a second key in step, in a transaction.
func beVictim(options redkit.Options) {
	db, ctx := must(redkit.Open(options)), context.Background()
	for w := range victimWriters {
		go func() {
			for key := strconv.Itoa(w); ; {
				var n int64
				if w%2 == 0 {
					n = must(db.Incr(key))
				} else {
					check(db.Update(ctx, func(tx *redkit.Tx) error {
						n = must(tx.Incr(key))
						return tx.Set("copy"+key, strconv.FormatInt(n, 10))
					}))
				}
				fmt.Println(w, n)
			}
		}()
	}
	for {
		check(db.Rewrite(ctx))
	}
}

func TestKillingTheProcessLosesNothing(t *testing.T) {
	options := redkit.Options{Dir: os.Getenv(victimDir), Logger: slog.New(slog.DiscardHandler)}
	if options.Dir != "" {
		options.Fsync = redkit.Fsync(must(strconv.Atoi(os.Getenv(victimFsync))))
		beVictim(options)
	}
	t.Parallel()
	options.Dir = t.TempDir()
	rng := rand.New(rand.NewPCG(9, 0))
	var acknowledged [victimWriters]int64
	rounds := 200
	if testing.Short() {
		rounds = 12
	}
	for round := range rounds {
		victim := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^"+t.Name()+"$")
		victim.Env = append(os.Environ(), victimDir+"="+options.Dir, victimFsync+"="+strconv.Itoa(round%3))
		victim.Stderr = os.Stderr
		lines := bufio.NewScanner(must(victim.StdoutPipe()))
		require.NoError(t, victim.Start())
		left := 1 + rng.IntN(300)
		for lines.Scan() {
			var w, n int64
			must(fmt.Sscan(lines.Text(), &w, &n))
			acknowledged[w] = n
			if left--; left == 0 {
				require.NoError(t, victim.Process.Kill())
			}
		}
		require.Error(t, victim.Wait())
		require.LessOrEqual(t, left, 0, "the process ended by itself")

		db, err := redkit.Open(options)
		require.NoError(t, err, "round %d", round)
		for w, least := range acknowledged {
			key := strconv.Itoa(w)
			found := must(db.IncrBy(key, 0))
			require.Contains(t, []int64{least, least + 1}, found, "round %d", round)
			if acknowledged[w] = found; w%2 == 1 {
				require.Equal(t, found, must(db.IncrBy("copy"+key, 0)), "round %d", round)
			}
		}
		require.NoError(t, db.Close())
	}
}
