package compat

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
)

var (
	kills = flag.Int("kills", 67, "how often to kill a process under load, for each of the three fsync policies")

	victimDir   = flag.String("victim.dir", "", "run no test, but write to this directory until killed")
	victimFsync = flag.Uint("victim.fsync", 0, "the victim's fsync policy")
)

func TestMain(m *testing.M) {
	if flag.Parse(); *victimDir != "" {
		log.Fatal(beVictim(*victimDir, redkit.Fsync(*victimFsync)))
	}
	m.Run()
}

// writer takes numbered steps, each of them one write or one transaction. What
// a store holds therefore follows from how many steps each writer has taken.
type writer struct {
	name  string
	step  func(ctx context.Context, db *redkit.DB, n int) error
	taken func(*redkit.DB) (int, error)
}

// The producer comes before the consumer, so that a model can run them in turn.
var writers = []writer{counter("a"), counter("b"), overwriter("c"), overwriter("d"), transactor("e"), transactor("f"), producer, consumer}

// highest returns the greatest of the numbers that the values of some keys start with.
func highest(keys ...string) func(*redkit.DB) (int, error) {
	return func(db *redkit.DB) (most int, err error) {
		values, err := db.MGet(keys...)
		for _, v := range values {
			digits, _, _ := strings.Cut(v.Value, " ")
			n, _ := strconv.Atoi(digits) // a missing key counts as 0
			most = max(most, n)
		}
		return most, err
	}
}

// counter shows a write that is replayed twice.
func counter(key string) writer {
	return writer{"counter " + key, func(_ context.Context, db *redkit.DB, _ int) error {
		_, err := db.Incr(key)
		return err
	}, highest(key)}
}

// overwriter now and then writes a value of many pages, which a kill can cut.
func overwriter(prefix string) writer {
	keys := make([]string, 100)
	for i := range keys {
		keys[i] = prefix + strconv.Itoa(i)
	}
	return writer{"overwriter " + prefix, func(_ context.Context, db *redkit.DB, n int) error {
		padding := n % 50
		if n%97 == 0 {
			padding = 200_000
		}
		return db.Set(keys[n%len(keys)], strconv.Itoa(n)+" "+strings.Repeat("x", padding))
	}, highest(keys...)}
}

// transactor changes all five types at once, after a transaction that rolls back.
func transactor(key string) writer {
	errUndo := errors.New("undo")
	return writer{"transactor " + key, func(ctx context.Context, db *redkit.DB, n int) error {
		const window = 200 // past the compact encodings
		change := func(tx *redkit.Tx) error {
			added, dropped := "m"+strconv.Itoa(n), "m"+strconv.Itoa(n-window)
			return errors.Join(
				errorOf(tx.Incr(key)),
				errorOf(tx.HSet(key+":hash", strconv.Itoa(n%window), added)),
				errorOf(tx.SAdd(key+":set", added)), errorOf(tx.SRem(key+":set", dropped)),
				errorOf(tx.ZAdd(key+":zset", redkit.Z{Member: added, Score: float64(n)})), errorOf(tx.ZRem(key+":zset", dropped)),
				errorOf(tx.RPush(key+":list", added)), tx.LTrim(key+":list", -window, -1),
				tx.Set(key+":"+added, added), errorOf(tx.Del(key+":"+dropped)),
			)
		}
		if n%4 == 0 {
			if err := db.Update(ctx, func(tx *redkit.Tx) error { return errors.Join(change(tx), errUndo) }); !errors.Is(err, errUndo) {
				return fmt.Errorf("no rollback: %w", err)
			}
		}
		return db.Update(ctx, change)
	}, highest(key)}
}

func errorOf[T any](_ T, err error) error { return err }

var producer = writer{"producer", func(ctx context.Context, db *redkit.DB, n int) error {
	return db.Update(ctx, func(tx *redkit.Tx) error {
		return errors.Join(errorOf(tx.Incr("produced")), errorOf(tx.RPush("queue", strconv.Itoa(n))))
	})
}, highest("produced")}

var consumer = writer{"consumer", func(ctx context.Context, db *redkit.DB, n int) error {
	_, job, err := db.BLPop(ctx, "queue")
	if err == nil && job != strconv.Itoa(n) {
		err = fmt.Errorf("pop %d gives job %s", n, job)
	}
	return err
}, func(db *redkit.DB) (int, error) {
	produced, err := producer.taken(db)
	waiting, lenErr := db.LLen("queue")
	return produced - waiting, errors.Join(err, lenErr)
}}

// beVictim runs every writer, and rewrites and saves without a pause. It prints a name and
// a number for each step that has returned, and for each job that starts. It ends only on an error.
func beVictim(dir string, fsync redkit.Fsync) error {
	ctx := context.Background()
	fmt.Println("open=0")
	db, err := redkit.Open(redkit.Options{Dir: dir, Fsync: fsync, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	taken, err := progress(db)
	if err != nil {
		return err
	}
	failed := make(chan error)
	for _, w := range writers {
		go func() {
			for n := taken[w.name] + 1; ; n++ {
				if err := w.step(ctx, db, n); err != nil {
					failed <- fmt.Errorf("%s: %w", w.name, err)
					return
				}
				fmt.Printf("%s=%d\n", w.name, n)
			}
		}()
	}
	go func() {
		for {
			name, job := "rewrite", db.Rewrite
			if rand.IntN(3) == 0 {
				name, job = "save", db.Save
			}
			fmt.Printf("%s=0\n", name)
			if err := job(ctx); err != nil {
				failed <- err
				return
			}
		}
	}()
	go func() { failed <- errors.Join(errors.New("the test has gone"), errorOf(io.Copy(io.Discard, os.Stdin))) }()
	return <-failed
}

func progress(db *redkit.DB) (taken map[string]int, err error) {
	taken = map[string]int{}
	for _, w := range writers {
		if taken[w.name], err = w.taken(db); err != nil {
			return nil, err
		}
	}
	return taken, nil
}

// killVictim starts a victim and kills it, a delay after it has printed all of these names.
// It returns the last number for each name, and the last job that started.
func killVictim(t *testing.T, dir string, fsync redkit.Fsync, names []string, delay time.Duration) (heard map[string]int, job string) {
	ctx, kill := context.WithTimeout(t.Context(), time.Minute)
	defer kill()
	self, err := os.Executable()
	require.NoError(t, err)
	victim := exec.CommandContext(ctx, self, "-victim.dir", dir, "-victim.fsync", strconv.Itoa(int(fsync)))
	var complaint bytes.Buffer
	victim.Stderr = &complaint
	require.NoError(t, errorOf(victim.StdinPipe()))
	output, err := victim.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, victim.Start())

	heard, names = map[string]int{}, slices.Clone(names)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		name, digits, _ := strings.Cut(lines.Text(), "=")
		heard[name], err = strconv.Atoi(digits)
		require.NoError(t, err)
		if heard[name] == 0 {
			job = name
		}
		if i := slices.Index(names, name); i >= 0 {
			if names = slices.Delete(names, i, i+1); len(names) == 0 {
				time.AfterFunc(delay, kill)
			}
		}
	}
	require.EqualError(t, victim.Wait(), "signal: killed", "%s", &complaint)
	require.Empty(t, complaint.String())
	require.Empty(t, names, "the victim is stuck")
	return heard, job
}

// copyOf lets a test open a directory, and leave the original as it was.
func copyOf(t *testing.T, dir string) string {
	copied := t.TempDir()
	require.NoError(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

// checkSurvivors checks that each writer has kept its acknowledged steps, and at most the one that was
// under way. It brings the model, which has taken some steps, that far, and expects the same contents.
func checkSurvivors(t *testing.T, db, model *redkit.DB, heard map[string]int) {
	before, err := progress(model)
	require.NoError(t, err)
	kept, err := progress(db)
	require.NoError(t, err)
	for _, w := range writers {
		acknowledged := max(before[w.name], heard[w.name])
		require.Contains(t, []int{acknowledged, acknowledged + 1}, kept[w.name], "the steps of %s", w.name)
		for n := before[w.name] + 1; n <= kept[w.name]; n++ {
			require.NoError(t, w.step(t.Context(), model, n))
		}
	}
	require.NoError(t, contentsOf(t, db).Diff(contentsOf(t, model), 0))
}

func TestKilledUnderLoad(t *testing.T) {
	var everyone []string
	for _, w := range writers {
		everyone = append(everyone, w.name)
	}
	for name, fsync := range map[string]redkit.Fsync{"always": redkit.FsyncAlways, "everysec": redkit.FsyncEverySecond, "never": redkit.FsyncNever} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, model := t.TempDir(), open(t, redkit.Options{})
			random, during, torn := rand.New(rand.NewPCG(uint64(fsync), 0)), map[string]int{}, 0
			round := func(names []string, longest time.Duration) {
				heard, job := killVictim(t, dir, fsync, names, time.Duration(random.Int64N(int64(longest))))
				// The next victim recovers from what this one has left.
				db := open(t, redkit.Options{Dir: copyOf(t, dir)})
				checkSurvivors(t, db, model, heard)
				if during[job]++; db.PersistenceStatus().TornTail != "" {
					torn++
				}
				require.NoError(t, db.Close())
			}
			for i := range *kills {
				if i%4 == 0 {
					round([]string{"open"}, 8*time.Millisecond)
				}
				round(everyone, 40*time.Millisecond)
			}
			taken, err := progress(model)
			require.NoError(t, err)
			t.Logf("kills during %v, of which %d tore the log; steps: %v", during, torn, taken)
		})
	}
}
