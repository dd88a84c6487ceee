package command

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/evict"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/stream"
)

var streamAnn, streamBob = XReader{Group: "g", Consumer: "ann"}, XReader{Group: "g", Consumer: "bob"}

// streamOf gives a key the entries 1-0 to n-0, and a group "g" that has read none.
func (f *fixture) streamOf(key string, n int) {
	require.NoError(f.t, f.XGroupCreateWith(key, "g", XPosition{}, XGroupCreateOptions{MkStream: true}))
	for i := range n {
		_, _, err := f.XAddWith(key, XAddOptions{ID: stream.ID{Ms: uint64(i + 1)}}, "n", strconv.Itoa(i+1))
		require.NoError(f.t, err)
	}
}

func streamShown(batches []XBatch, err error) string {
	if err != nil {
		return err.Error()
	}
	shown := ""
	for _, b := range batches {
		shown += b.Key + ":"
		for _, e := range b.Entries {
			value, _ := e.Get("n")
			shown += value + ","
		}
	}
	return shown
}

func TestXAdd(t *testing.T) {
	f := newFixture(t)
	first, err := f.XAdd("s", "n", "1")
	require.NoError(t, err)
	assert.Equal(t, f.now(), first.Time())
	f.advance(-time.Hour)
	second, _, err := f.XAddWith("s", XAddOptions{Trim: stream.MaxLen(0)}, "n", "2")
	require.NoError(t, err)
	assert.Equal(t, stream.ID{Ms: first.Ms, Seq: 1}, second)
	info, err := f.XInfoStream("s")
	require.NoError(t, err, "an empty stream stays")
	assert.Equal(t, XStreamInfo{Counters: stream.Counters{LastID: second, EntriesAdded: 2}}, info)

	_, err = f.XAdd("t", "odd")
	require.ErrorIs(t, err, stream.ErrFields)
	_, _, err = f.XAddWith("t", XAddOptions{Trim: stream.Trim{Limit: 1}}, "n", "1")
	require.ErrorIs(t, err, ErrOptions)
	_, err = f.XInfoStream("t")
	require.ErrorIs(t, err, ErrNoSuchKey)
}

func TestXClaimGoesByIdleTime(t *testing.T) {
	f := newFixture(t)
	f.streamOf("s", 3)
	assert.Equal(t, "s:1,2,3,", streamShown(f.XReadGroup(streamAnn, XNew("s"))))
	_, err := f.XDel("s", stream.ID{Ms: 2})
	require.NoError(t, err)
	f.advance(time.Second)
	assert.Equal(t, "s:,3,", streamShown(f.XReadGroup(streamAnn, XAfter("s", stream.ID{Ms: 1}))))

	claimed, err := f.XClaim("s", "g", "bob", time.Second+1, stream.ID{Ms: 1})
	require.NoError(t, err)
	assert.Empty(t, claimed)
	result, err := f.XAutoClaim("s", "g", "bob", XAutoClaimOptions{MinIdle: time.Second})
	require.NoError(t, err)
	assert.Equal(t, `{[1-0 ["n" "1"]] [2-0] 0-0}`, fmt.Sprint(result))

	delivered := f.now()
	f.advance(time.Minute)
	pending, err := f.XPendingRange("s", "g", stream.ID{}, stream.MaxID(), 9, XPendingOptions{})
	require.NoError(t, err)
	assert.Equal(t, []XPendingEntry{{stream.ID{Ms: 1}, "bob", delivered, time.Minute, 2}, {stream.ID{Ms: 3}, "ann", delivered, time.Minute, 2}}, pending)
}

func TestStreamEvents(t *testing.T) {
	f := newFixture(t)
	var events []string
	f.listen(func(c keyspace.Change) { events = append(events, string(c.Class)+":"+c.Event) })
	f.streamOf("s", 1)
	_, _, err := f.XAddWith("s", XAddOptions{ID: stream.ID{Ms: 2}, Trim: stream.MaxLen(1)}, "n", "2")
	require.NoError(t, err)
	assert.Equal(t, "s:2,", streamShown(f.XReadGroup(streamAnn, XNew("s"))))
	acked, err := f.XAck("s", "g", stream.ID{Ms: 2})
	require.NoError(t, err)
	assert.Equal(t, 1, acked)
	assert.Equal(t, []string{"t:xgroup-create", "t:xadd", "t:xadd", "t:xtrim", "t:xgroup-createconsumer"}, events)
}

func TestPendingListsCountTowardTheCap(t *testing.T) {
	const limit = 200 << 10
	f := newFixture(t, func(s *keyspace.Settings) { s.MaxMemory, s.Eviction.Policy = limit, evict.NoEviction })
	f.streamOf("small", 1)
	f.streamOf("s", 10_000)
	_, err := f.XReadGroup(streamAnn, XNew("small"), XNew("s"))
	require.Error(t, err)
	groups, err := f.XInfoGroups("small")
	require.NoError(t, err)
	assert.Equal(t, []XGroupInfo{{Name: "g", Lag: OptionalInt{1, true}}}, groups, "a refused read changes no stream")

	reader, reads := XReader{Group: "g", Consumer: "ann", Count: 10}, 0
	for ; err == nil; reads++ {
		_, err = f.XReadGroup(reader, XNew("s"))
		require.LessOrEqual(t, f.store.Stats().Memory, int64(limit))
	}
	assert.Greater(t, f.store.Stats().Memory, int64(limit*9/10))
	assert.Less(t, reads, 1000)
	assert.Equal(t, "s:1,2,3,4,5,6,7,8,9,10,", streamShown(f.XReadGroup(reader, XAfter("s", stream.ID{}))), "what needs no room still works")
}

// streamWaiter runs a read until it waits, and returns where its result comes.
func streamWaiter(read func() ([]XBatch, error)) <-chan string {
	result := make(chan string, 1)
	go func() { result <- streamShown(read()) }()
	synctest.Wait()
	return result
}

func TestStreamWaiters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.streamOf("s", 0)
		f.streamOf("t", 0)
		ctx, cancel := context.WithCancel(t.Context())
		inGroup := func(r XReader) <-chan string {
			return streamWaiter(func() ([]XBatch, error) { return f.XReadGroupBlock(ctx, r, XNew("t"), XNew("s")) })
		}
		ann, bob, late := inGroup(streamAnn), inGroup(streamBob), inGroup(streamAnn)
		alone := streamWaiter(func() ([]XBatch, error) { return f.XReadBlock(ctx, 0, XNew("missing"), XLast("s")) })

		f.rolledBack(func(tx *Commands) {
			_, err := tx.XAdd("s", "n", "never")
			require.NoError(t, err)
		})
		for _, n := range []string{"1", "2"} {
			_, err := f.XAdd("s", "n", n)
			require.NoError(t, err)
		}
		cancel()
		assert.Equal(t, []string{"s:1,", "s:2,", "s:1,"}, []string{<-ann, <-bob, <-alone})
		assert.Contains(t, <-late, context.Canceled.Error())
	})
}

func TestGroupReaderWakesWhenItsGroupGoes(t *testing.T) {
	drop := func(_ any, err error) error { return err }
	for name, c := range map[string]struct {
		change func(*fixture) error
		want   error
	}{
		"DEL":     {func(f *fixture) error { return drop(f.Del("s")) }, ErrNoSuchKey},
		"SET":     {func(f *fixture) error { return f.Set("s", "text") }, ErrWrongType},
		"RENAME":  {func(f *fixture) error { return f.Rename("s", "u") }, ErrNoSuchKey},
		"DESTROY": {func(f *fixture) error { return drop(f.XGroupDestroy("s", "g")) }, ErrNoGroup},
		"expiry": {func(f *fixture) error {
			err := drop(f.Expire("s", time.Second))
			f.advance(time.Minute)
			return errors.Join(err, drop(f.XLen("s")))
		}, ErrNoSuchKey},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t)
			f.streamOf("s", 0)
			f.streamOf("t", 0)
			inGroup := streamWaiter(func() ([]XBatch, error) { return f.XReadGroupBlock(t.Context(), streamAnn, XNew("t"), XNew("s")) })
			require.NoError(t, c.change(f), name)
			assert.Equal(t, (&Error{Command: "XREADGROUP", Key: "s", Err: c.want}).Error(), <-inGroup, name)
		})
	}
}

func TestXFollow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.streamOf("s", 250)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		seen, end := 0, error(nil)
		for e, err := range f.XFollow(ctx, XAfter("s", stream.ID{Ms: 20})) {
			if end = err; e.ID.Ms == 250 {
				_, err = f.XAdd("s", "n", "from the loop")
				require.NoError(t, err)
			}
			seen++
		}
		require.ErrorIs(t, end, context.DeadlineExceeded)
		assert.Equal(t, 230+1+1, seen)
	})
}

func BenchmarkXAdd(b *testing.B) {
	f := newFixture(b)
	options := XAddOptions{Trim: stream.MaxLen(100_000).Roughly()}
	b.ReportAllocs()
	for b.Loop() {
		_, _, _ = f.XAddWith("s", options, "sensor", "kitchen", "celsius", "21.5")
	}
}

func BenchmarkXAddReadAck(b *testing.B) {
	f := newFixture(b)
	f.streamOf("s", 0)
	options := XAddOptions{Trim: stream.MaxLen(100_000).Roughly()}
	b.ReportAllocs()
	for b.Loop() {
		id, _, _ := f.XAddWith("s", options, "sensor", "kitchen", "celsius", "21.5")
		_, _ = f.XReadGroup(streamAnn, XNew("s"))
		_, _ = f.XAck("s", "g", id)
	}
}
