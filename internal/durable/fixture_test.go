package durable

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

const (
	startMillis = 1_800_000_000_000
	databases   = 3
)

var errAbort = errors.New("abort")

// fixture is a store with a clock that only the test moves, and no sweeper.
type fixture struct {
	command.Blocking
	t      testing.TB
	store  *keyspace.Store
	h      keyspace.Handle
	millis atomic.Int64
}

// newFixture opens a store that is checked and closed when the test ends.
func newFixture(t testing.TB, configure ...func(*keyspace.Settings)) *fixture {
	settings := keyspace.Settings{Limits: keyspace.DefaultLimits()}
	for _, change := range configure {
		change(&settings)
	}
	f := &fixture{t: t}
	f.millis.Store(startMillis)
	f.store = must(keyspace.New(keyspace.Config{Databases: databases, Clock: func() time.Time { return time.UnixMilli(f.millis.Load()) }}, settings))
	f.h = must(f.store.Handle(0))
	f.Blocking = dispatch.Typed(f.h)
	t.Cleanup(func() {
		if err := f.store.Check(); !errors.Is(err, keyspace.ErrClosed) {
			require.NoError(t, errors.Join(err, f.store.Close()))
		}
	})
	return f
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (f *fixture) digest() uint64 { return must(f.Digest()) }

func (f *fixture) save() []byte {
	var file bytes.Buffer
	require.NoError(f.t, Save(f.t.Context(), f.store, &file, SaveOptions{}))
	return file.Bytes()
}

func (f *fixture) load(file []byte) error {
	return Load(f.t.Context(), f.h, bytes.NewReader(file), LoadOptions{})
}

// digestOf returns the digest of what a file holds, loaded at the store's present time.
func (f *fixture) digestOf(file []byte) uint64 {
	other := newFixture(f.t)
	other.millis.Store(f.millis.Load())
	require.NoError(f.t, other.load(file))
	return other.digest()
}

// fillStrings writes n values of this size, which do not compress.
func (f *fixture) fillStrings(n, size int, seed byte) {
	value, random := make([]byte, size), rand.NewChaCha8([32]byte{seed})
	for i := range n {
		must(random.Read(value))
		require.NoError(f.t, f.Set("key:"+strconv.Itoa(i), string(value)))
	}
}

func fileOf(t *testing.T, records func(*persist.Encoder)) []byte {
	var file bytes.Buffer
	w := persist.NewWriter(&file, persist.WriterOptions{})
	records(&w.Encoder)
	require.NoError(t, w.Close())
	return file.Bytes()
}

type writerFunc func(p []byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

// mutator makes every kind of change to a pool of keys. Commands may fail, as on a wrong type.
type mutator struct {
	*rand.Rand
	f    *fixture
	keys int
}

func (f *fixture) mutator(seed uint64, keys int) *mutator {
	return &mutator{rand.New(rand.NewPCG(seed, 0)), f, keys}
}

func (m *mutator) key(kind int) string { return strconv.Itoa(m.IntN(m.keys/5)*5 + kind) }

func (m *mutator) text() string {
	if m.IntN(300) == 0 {
		return strings.Repeat("long", 17<<m.IntN(9))
	}
	return []string{"", "m"}[m.IntN(2)] + strconv.Itoa(m.IntN(20))
}

func (m *mutator) database() keyspace.Handle { return must(m.f.h.Select(m.IntN(databases))) }

// fill changes single keys, enough to make most of the pool exist.
func (m *mutator) fill() {
	for range 10 * m.keys {
		m.changeKey(m.database())
	}
}

// step makes a change, or a transaction of several that commits or rolls back.
func (m *mutator) step() {
	if m.IntN(10) != 0 {
		m.change(m.database())
		return
	}
	var tx keyspace.Tx
	_ = m.f.h.Transact(m.f.t.Context(), "Update", keyspace.Rollback, &tx, nil, func() error {
		h, keys := m.database().In(&tx), m.keys
		m.keys = min(keys, 10) // so that its changes meet each other
		for range 8 {
			m.change(h)
		}
		m.keys = keys
		return []error{nil, errAbort}[m.IntN(2)]
	})
}

func (m *mutator) change(h keyspace.Handle) {
	c := dispatch.Typed(h)
	switch m.IntN(2 * m.keys) {
	case 0:
		_ = c.SwapDB(h.Number(), m.IntN(databases))
	case 1:
		if m.IntN(m.keys) < 10 && m.IntN(20) == 0 {
			_ = c.FlushAll()
		} else if m.keys > 10 || m.IntN(20) == 0 {
			_ = c.FlushDB()
		}
	default:
		m.changeKey(h)
	}
}

func (m *mutator) changeKey(h keyspace.Handle) {
	c, kind := dispatch.Typed(h), m.IntN(5)
	key := m.key(kind)
	switch m.IntN(16) {
	case 0:
		_, _ = c.Del(key)
	case 1:
		_ = c.Rename(key, m.key(kind))
	case 2:
		_, _ = c.Move(key, m.IntN(databases))
	case 3:
		_, _ = c.Expire(key, time.Duration(1+m.IntN(100))*time.Second)
	case 4:
		_, _ = c.Persist(key)
	case 5, 6, 7:
		m.shrink(&c, kind, key)
	default:
		m.grow(&c, kind, key)
	}
}

func (m *mutator) grow(c *command.Blocking, kind int, key string) {
	switch kind {
	case 0:
		_, _ = c.Append(key, m.text())
		_, _, _ = c.Get(key)
	case 1:
		_, _ = c.RPush(key, m.text(), m.text())
	case 2:
		_, _ = c.HSet(key, m.text(), m.text())
	case 3:
		_, _ = c.SAdd(key, m.text())
	case 4:
		_, _ = c.ZAdd(key, command.Z{Member: m.text(), Score: m.NormFloat64()})
	}
}

func (m *mutator) shrink(c *command.Blocking, kind int, key string) {
	switch kind {
	case 0:
		_ = c.Set(key, m.text())
	case 1:
		_, _, _ = c.LPop(key)
	case 2:
		_, _ = c.HDel(key, m.text())
	case 3:
		_, _, _ = c.SPop(key)
	case 4:
		_, _, _ = c.ZPopMin(key)
	}
}
