package command

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/keyspace"
)

// pfJournal counts the commands that it gets, and refuses writes once it has an error.
type pfJournal struct {
	commands int
	err      error
}

func (j *pfJournal) Err() error                        { return j.err }
func (j *pfJournal) Latest() uint64                    { return 0 }
func (j *pfJournal) Wait(uint64) error                 { return nil }
func (j *pfJournal) Append(e *keyspace.Effects) uint64 { j.commands += e.Len(); return 0 }

func pfNumbers(n int) []string {
	elements := make([]string, n)
	for i := range elements {
		elements[i] = strconv.Itoa(i)
	}
	return elements
}

func TestPFCountCachesOnlyWhereItMayWrite(t *testing.T) {
	for _, elements := range []int{10, 5000} { // sparse and dense
		f, journal, count := newFixture(t), new(pfJournal), resultOf[int64](t)
		resultOf[bool](t)(f.PFAdd("k", pfNumbers(elements)...))
		resultOf[bool](t)(f.Expire("k", time.Hour))
		var op keyspace.Op
		err := f.handle().ReadWide(&op, "test")
		require.NoError(t, err)
		op.SetJournal(journal)
		op.Close(&err)
		stale := f.textAt("k")

		want := count(f.Reads.PFCount("k"))
		assert.InDelta(t, 1, float64(want)/float64(elements), 0.03)
		assert.Equal(t, want, count(f.PFCount("k", "missing")))
		f.rolledBack(func(tx *Commands) { assert.Equal(t, want, count(tx.PFCount("k"))) })
		journal.err = errors.New("the disk is full")
		assert.Equal(t, want, count(f.PFCount("k")))
		assert.Equal(t, stale, f.textAt("k"))
		assert.Zero(t, journal.commands)

		journal.err = nil
		assert.Equal(t, []int64{want, want}, []int64{count(f.PFCount("k")), count(f.PFCount("k"))})
		assert.NotEqual(t, stale, f.textAt("k"))
		assert.Equal(t, 1, journal.commands)
		f.advance(2 * time.Hour)
		assert.Zero(t, count(f.PFCount("k")), "the TTL is kept")
	}
}

func TestDamagedHyperLogLogIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	resultOf[bool](t)(f.PFAdd("k", "a"))
	cut := f.textAt("k")[:19] // the registers after a's are gone
	require.NoError(t, f.Set("k", cut))
	_, err := f.PFAdd("k", pfNumbers(100)...)
	require.ErrorIs(t, err, ErrCorruptHyperLogLog)
	_, err = f.PFCount("k")
	require.ErrorIs(t, err, ErrCorruptHyperLogLog)
	require.ErrorIs(t, f.PFMerge("other", "k"), ErrCorruptHyperLogLog)
	assert.Equal(t, cut, f.textAt("k"))
	assert.Zero(t, resultOf[int](t)(f.Exists("other")))

	require.NoError(t, f.Set("k", ""))
	_, err = f.PFAdd("k")
	require.ErrorIs(t, err, ErrNotHyperLogLog)
}

func BenchmarkPFAdd(b *testing.B) {
	for _, n := range []int{10, 1000, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			f, elements := newFixture(b), pfNumbers(n)
			for i := 0; b.Loop(); i++ {
				_, _ = f.PFAdd("k", elements[i%n])
			}
		})
	}
}
