package queue

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit"
	"github.com/redkit/redkit/internal/backend"
)

const (
	modelLease, modelBackoff, modelRemember = 700, 300, 900
	modelAttempts                           = 3
)

// modelJob is a job as the documentation describes it.
type modelJob struct {
	state    State
	attempts int
	at       int64
	token    uint64
	value    string
}

type model struct {
	jobs map[string]*modelJob
	now  int64
}

func (m *model) fail(j *modelJob, delay int64) {
	switch j.state, j.at = Delayed, m.now+delay; {
	case j.attempts >= modelAttempts:
		j.state = Dead
	case delay == 0:
		j.state = Ready
	}
}

func (m *model) apply(ch *change) (duplicate bool, err error) {
	j := m.jobs[ch.id]
	known := j != nil && (j.state != Finished || j.at > m.now)
	switch {
	case ch.action == doAdd && known:
		return true, nil
	case ch.action == doAdd && ch.delay > 0:
		m.jobs[ch.id] = &modelJob{state: Delayed, at: m.now + ch.delay.Milliseconds(), value: ch.text}
	case ch.action == doAdd:
		m.jobs[ch.id] = &modelJob{state: Ready, value: ch.text}
	case ch.action >= doRequeue && !known:
		return false, ErrNotFound
	case ch.action == doDelete:
		delete(m.jobs, ch.id)
	case ch.action == doRequeue && j.state != Dead:
		return false, ErrNotDead
	case ch.action == doRequeue:
		j.state, j.attempts = Ready, 0
	case j != nil && j.token == ch.token && j.state == Finished && ch.action == doFinish:
		return true, nil
	case j == nil || j.token != ch.token || j.state != Active:
		return false, ErrLeaseLost
	case ch.action == doExtend:
		j.at = m.now + ch.delay.Milliseconds()
	case ch.action == doFinish:
		j.state, j.at, j.value = Finished, m.now+modelRemember, ""
	case ch.action == doFail:
		m.fail(j, modelBackoff)
	default:
		j.state, j.attempts = Ready, j.attempts-1
	}
	return false, nil
}

// claim checks a haul, and takes its tokens.
func (m *model) claim(t *testing.T, n int, h haul) {
	ready, forget := 0, false
	for _, j := range m.jobs {
		if j.state == Active && j.at <= m.now {
			m.fail(j, 0)
		} else if j.state == Delayed && j.at <= m.now {
			j.state = Ready
		}
		if forget = forget || j.state == Finished && j.at+forgetLate <= m.now; j.state == Ready {
			ready++
		}
	}
	maps.DeleteFunc(m.jobs, func(_ string, j *modelJob) bool { return forget && j.state == Finished && j.at <= m.now })
	for _, got := range h.jobs {
		j := m.jobs[got.id]
		require.Equal(t, Ready, j.state)
		require.Equal(t, j.value, got.payload.Value)
		*j = modelJob{Active, j.attempts + 1, m.now + modelLease, got.token, j.value}
	}
	require.LessOrEqual(t, len(h.jobs), n)
	require.True(t, !h.dry || len(h.jobs) == ready, "it is dry with jobs left")
	require.True(t, h.dry || len(h.jobs) > 0 || h.rest == 0, "it would spin")
}

// compare checks the invariants of the stored keys, and that they hold what the model does.
func (m *model) compare(t *testing.T, db *redkit.DB, k *keys) {
	records, err := db.HGetAll(k.jobs)
	require.NoError(t, err)
	payloads, err := db.HGetAll(k.payloads)
	require.NoError(t, err)
	require.Len(t, records, len(m.jobs))
	var want, got [states][]redkit.Z
	for id, j := range m.jobs {
		r, err := parseRecord(records[id])
		require.NoError(t, err)
		require.Equal(t, [...]any{j.state, j.attempts, j.value}, [...]any{r.state, r.attempts, payloads[id]})
		delete(payloads, id)
		if r.state == Ready {
			r.at = 0
		} else if r.state != Dead {
			require.Equal(t, j.at, r.at)
		}
		want[r.state] = append(want[r.state], redkit.Z{Member: id, Score: float64(r.at)})
	}
	require.Empty(t, payloads)
	ready, err := db.LRange(k.index[Ready], 0, -1)
	require.NoError(t, err)
	for _, id := range slices.DeleteFunc(ready, func(id string) bool { return id == "" }) {
		got[Ready] = append(got[Ready], redkit.Z{Member: id})
	}
	for s := Ready; s < states; s++ {
		if s != Ready {
			got[s], err = db.ZRangeWithScores(k.index[s], redkit.ByRank(0, -1))
			require.NoError(t, err)
		}
		require.ElementsMatch(t, want[s], got[s], "%v", s)
	}
}

// play turns bytes into transactions. A batch has several changes to one job, as concurrent callers can make.
func play(t *testing.T, script []byte) {
	var clock atomic.Int64
	clock.Store(1000)
	db, err := redkit.Open(redkit.Options{Clock: func() time.Time { return time.UnixMilli(clock.Load()) }})
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	q, err := New(t.Context(), db, "q", Options[string]{
		AllowNonDurable: true, MaxAttempts: modelAttempts, Lease: modelLease * time.Millisecond, Remember: modelRemember * time.Millisecond,
		Backoff: func(int) time.Duration { return modelBackoff * time.Millisecond },
	})
	require.NoError(t, err)
	c, m := q.core, model{jobs: map[string]*modelJob{}}
	next := func(n int) (b int) {
		if len(script) > 0 {
			b, script = int(script[0])%n, script[1:]
		}
		return b
	}
	actions := []action{doAdd, doAdd, doAdd, doExtend, doFinish, doFinish, doFail, doFail, doRelease, doRequeue, doDelete}
	for len(script) > 0 {
		m.now = clock.Add(int64(next(4) * 100))
		if n := next(8); n > 0 && n < 4 {
			var h haul
			require.NoError(t, c.update(t.Context(), 0, func(tx backend.Tx) (err error) { h, err = c.take(tx, n); return err }))
			m.claim(t, n, h)
		} else {
			changes := make([]*change, 1+next(5))
			for i := range changes {
				ch := &change{action: actions[next(len(actions))], id: strconv.Itoa(next(6)), text: strconv.Itoa(len(script))}
				ch.delay = time.Duration(next(3)) * 250 * time.Millisecond
				ch.token = cmp.Or(cmp.Or(m.jobs[ch.id], &modelJob{}).token, 1) + uint64(next(8)/7)
				changes[i] = ch
			}
			require.NoError(t, c.commit(t.Context(), changes))
			for _, ch := range changes {
				duplicate, err := m.apply(ch)
				require.Equal(t, [...]any{duplicate, err}, [...]any{ch.duplicate, ch.refusal})
			}
		}
		m.compare(t, db, &c.keys)
	}
}

func FuzzModel(f *testing.F) {
	for seed := range byte(8) {
		script := make([]byte, 4000)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(script)
		f.Add(script)
	}
	f.Fuzz(play)
}
