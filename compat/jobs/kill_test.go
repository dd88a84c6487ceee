package jobs

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/compat/realserver"
	"github.com/redkit/redkit/queue"
	"github.com/redkit/redkit/remote"
)

var (
	kills = flag.Int("kills", 8, "how often to kill a process of 500 producers and 500 workers, for each backend")

	victimDir  = flag.String("victim.dir", "", "run no test, but work on this directory until killed")
	victimAddr = flag.String("victim.addr", "", "or on this server")
	victimLife = flag.Int("victim.life", 0, "how many victims came before; if negative, only drain the queue")
)

const crowd = 500

func TestMain(m *testing.M) {
	if flag.Parse(); *victimDir != "" || *victimAddr != "" {
		beVictim(context.Background())
		return
	}
	logging.Disable()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// beVictim reports each event once it has happened, in one write, so that no line is torn or held back.
func beVictim(ctx context.Context) {
	go func() { // it never outlives the test
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	var b redkit.Backend
	if *victimDir != "" {
		b = must(redkit.Open(redkit.Options{
			Dir: *victimDir, Persistence: redkit.Persistence{RewriteMinSize: 256 << 10}, Logger: slog.New(slog.DiscardHandler),
		}))
	} else {
		b = must(remote.Open(remote.Options{Addrs: []string{*victimAddr}}))
	}
	q := must(queue.New(ctx, b, "q", options{Lease: 100 * time.Millisecond, MaxAttempts: math.MaxInt32, Remember: 24 * time.Hour}))
	for range crowd {
		go func() {
			for {
				job := must(q.Claim(ctx))
				fmt.Println("ran", job.Value, job.Attempt)
				if err := q.Finish(ctx, job.Lease); !errors.Is(err, queue.ErrLeaseLost) {
					fmt.Println("finished", must(job.Value, err), job.Attempt)
				}
			}
		}()
	}
	if *victimLife < 0 {
		for counts := (queue.Counts{Ready: 1}); counts != (queue.Counts{Finished: counts.Finished}); time.Sleep(10 * time.Millisecond) {
			counts = must(q.Counts(ctx))
		}
		return
	}
	for p := range crowd {
		go func() {
			// Every other add repeats one of the last life, as a producer does that is unsure of it.
			for n := 0; ; n++ {
				id := fmt.Sprintf("%d/%d/%d", *victimLife-n%2, p, n/2)
				fmt.Println("added", must(q.AddWith(ctx, id, queue.AddOptions{ID: id})).ID, 0)
			}
		}()
	}
	select {}
}

// history is what the victims have reported about one job.
type history struct {
	added    bool
	runs     int
	latest   moment // of a run
	finished *moment
}

type moment struct{ life, attempt int }

// live runs a victim, and kills it after a number of finishes unless that is 0.
func live(t *testing.T, jobs map[string]*history, life, finishes int, args ...string) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	victim := exec.CommandContext(ctx, os.Args[0], args...)
	victim.Stderr = os.Stderr
	_, err := victim.StdinPipe()
	require.NoError(t, err)
	out, err := victim.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, victim.Start())
	left := finishes
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var event, id string
		now := moment{life: life}
		_, err = fmt.Sscan(lines.Text(), &event, &id, &now.attempt)
		require.NoError(t, err)
		if jobs[id] == nil {
			jobs[id] = &history{}
		}
		switch h := jobs[id]; event {
		case "added":
			h.added = true
		case "ran":
			if h.runs++; h.latest.life < life || h.latest.attempt < now.attempt { // a slow worker can report after the next
				h.latest = now
			}
		default:
			require.Nil(t, h.finished, "%s has finished twice", id)
			h.finished = &now
			if left--; left == 0 {
				require.NoError(t, victim.Process.Kill())
			}
		}
	}
	if err = victim.Wait(); finishes == 0 {
		require.NoError(t, err)
	}
	require.LessOrEqual(t, left, 0, "the victim ended by itself: %v", err)
}

func TestKilledAgainAndAgain(t *testing.T) {
	for name, where := range map[string]func(*testing.T) string{
		"embedded": func(t *testing.T) string { return "-victim.dir=" + t.TempDir() },
		"redis":    func(t *testing.T) string { return "-victim.addr=" + realserver.Redis88.Start(t, logged...).Addr },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			jobs, rng, backend := map[string]*history{}, rand.New(rand.NewPCG(1, 2)), where(t)
			for life := range *kills {
				live(t, jobs, life, 1+rng.IntN(2000), backend, "-victim.life="+strconv.Itoa(life))
			}
			live(t, jobs, *kills, 0, backend, "-victim.life=-1")

			added, repeated := 0, 0
			for id, h := range jobs {
				if h.added {
					added++
					require.NotZero(t, h.runs, "%s was acknowledged, and never ran", id)
				}
				if h.finished != nil {
					require.Equal(t, *h.finished, h.latest, "%s ran after it had finished", id)
				}
				if h.latest.attempt > 1 {
					repeated++
				}
			}
			require.NotZero(t, repeated, "no kill caught a job under its lease")
			t.Logf("%d kills, %d jobs acknowledged, %d claimed more than once", *kills, added, repeated)
		})
	}
}
