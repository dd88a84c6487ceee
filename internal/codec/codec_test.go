package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/set"
	"github.com/redkit/redkit/intset"
	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/quicklist"
	"github.com/redkit/redkit/ziplist"
)

func numbered(prefix string, n int) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = prefix + strconv.Itoa(i)
	}
	return texts
}

func payloadOf(t *testing.T, value func(*persist.Encoder)) string {
	payload, err := persist.AppendDump(nil, persist.WriterOptions{}, value)
	require.NoError(t, err)
	return string(payload)
}

// plain encodes members one by one, each with its index for a value or score.
func plain(kind persist.Type, members ...string) func(*persist.Encoder) {
	return func(e *persist.Encoder) {
		e.Begin(kind, len(members))
		for i, member := range members {
			switch kind {
			case persist.Hash:
				e.Field(member, strconv.Itoa(i))
			case persist.SortedSet:
				e.Scored(member, float64(i))
			default:
				e.Member(member)
			}
		}
	}
}

func packed(kind persist.Type, entries ...string) func(*persist.Encoder) {
	var l ziplist.List
	l.PushBack(entries...)
	return func(e *persist.Encoder) { e.Ziplist(kind, l.Bytes()) }
}

// listpackPayload has no checksum, and holds integers from 0 to 127.
func listpackPayload(code byte, entries ...byte) string {
	node := binary.LittleEndian.AppendUint32(nil, uint32(7+2*len(entries)))
	node = binary.LittleEndian.AppendUint16(node, uint16(len(entries)))
	for _, entry := range entries {
		node = append(node, entry, 1)
	}
	return string(slices.Concat([]byte{code, byte(len(node) + 1)}, node, []byte{0xff, 11, 0}, make([]byte, 8)))
}

func restored(t *testing.T, payload string, limits keyspace.Limits) *keyspace.Record {
	r, err := Restore(payload, &limits)
	require.NoError(t, err)
	if checker, ok := r.Value.(interface{ Check() error }); ok {
		require.NoError(t, checker.Check())
	}
	return &r
}

func TestTheLimitsChooseTheEncoding(t *testing.T) {
	long := strings.Repeat("x", 65)
	for i, c := range []struct {
		value    func(*persist.Encoder)
		encoding string
	}{
		{func(e *persist.Encoder) { e.String("-12") }, "int"},
		{func(e *persist.Encoder) { e.String(long) }, "raw"},
		{plain(persist.List, numbered(long, 1000)...), "quicklist"},
		{packed(persist.List, "a", "1"), "quicklist"},
		{plain(persist.Hash, numbered("f", 512)...), "ziplist"},
		{plain(persist.Hash, numbered("f", 513)...), "hashtable"},
		{plain(persist.Hash, "a", long), "hashtable"},
		{packed(persist.Hash, "a", "1"), "ziplist"},
		{packed(persist.Hash, numbered("f", 2*513)...), "hashtable"},
		{plain(persist.Set, numbered("", 512)...), "intset"},
		{plain(persist.Set, numbered("", 513)...), "hashtable"},
		{plain(persist.Set, "1", "a"), "ziplist"},
		{plain(persist.Set, numbered("m", 128)...), "ziplist"},
		{plain(persist.Set, numbered("m", 129)...), "hashtable"},
		{plain(persist.Set, "1", long), "hashtable"},
		{func(e *persist.Encoder) { e.Intset(intset.New(1, math.MinInt64).Bytes()) }, "intset"},
		{plain(persist.SortedSet, numbered("m", 128)...), "ziplist"},
		{plain(persist.SortedSet, numbered("m", 129)...), "skiplist"},
		{plain(persist.SortedSet, numbered(long, 300)...), "skiplist"},
		{packed(persist.SortedSet, "a", "-inf", "b", "-0", "c", "1.5"), "ziplist"},
	} {
		payload := payloadOf(t, c.value)
		first := restored(t, payload, keyspace.DefaultLimits())
		require.Equal(t, c.encoding, first.Encoding(), "case %d", i)
		for _, r := range []*keyspace.Record{first, restored(t, payload, keyspace.Limits{})} {
			dumped, err := Dump(r)
			require.NoError(t, err)
			again := restored(t, dumped, keyspace.DefaultLimits())
			require.Equal(t, c.encoding, again.Encoding(), "case %d", i)
			require.Equal(t, Digest(0, first), Digest(0, again), "case %d", i)
		}
	}
}

func TestAPackedSetOfIntegersKeepsItsOrder(t *testing.T) {
	s, ok := restored(t, listpackPayload(20, 3, 1, 2), keyspace.DefaultLimits()).Value.(*set.Set)
	require.True(t, ok)
	require.Equal(t, []string{"3", "1", "2"}, slices.Collect(s.All()))
}

func TestListsWithEveryKindOfNode(t *testing.T) {
	var want []string
	for _, n := range []int{63, 64, 125, 126, 127, 128, 4095, 4096, 10_000, 16_378, 16_383, 16_384, 100_000, 1} {
		want = append(want, strings.Repeat("x", n), "-1")
	}
	for _, options := range []quicklist.Options{{Fill: -2}, {Fill: -1, CompressDepth: 1}, {Fill: 2, CompressDepth: 2}} {
		l := quicklist.New(options)
		for _, element := range want {
			l.Push(quicklist.Back, element)
		}
		payload, err := Dump(&keyspace.Record{Value: &l})
		require.NoError(t, err)
		back, ok := restored(t, payload, keyspace.Limits{List: options}).Value.(*quicklist.List)
		require.True(t, ok)
		var got []string
		for _, element := range back.All() {
			got = append(got, element.String())
		}
		require.Equal(t, want, got)
	}
}

func TestRepeatsAndDisorderAreCorrupt(t *testing.T) {
	for i, payload := range []string{
		payloadOf(t, plain(persist.Hash, "a", "b", "a")),
		payloadOf(t, plain(persist.Set, "1", "2", "1")),
		payloadOf(t, plain(persist.Set, "1", "a", "1")),
		payloadOf(t, plain(persist.SortedSet, "a", "b", "a")),
		payloadOf(t, packed(persist.Hash, "a", "1", "a", "2")),
		payloadOf(t, packed(persist.SortedSet, "a", "1", "a", "2")),
		payloadOf(t, packed(persist.SortedSet, "a", "2", "b", "1")),
		listpackPayload(16, 1, 2, 1, 3),
		listpackPayload(17, 1, 2, 1, 3),
		listpackPayload(17, 1, 3, 2, 2),
		listpackPayload(20, 1, 2, 1),
	} {
		for _, limits := range []keyspace.Limits{keyspace.DefaultLimits(), {}} {
			_, err := Restore(payload, &limits)
			require.ErrorIs(t, err, persist.ErrCorrupt, "case %d", i)
			require.Regexp(t, "repeat|duplicate|order", err.Error(), "case %d", i)
		}
	}
}

func TestAClaimedCountAllocatesLittle(t *testing.T) {
	for _, code := range []byte{1, 2, 4, 5, 14} {
		file := slices.Concat([]byte("REDIS0010"), []byte{code, 1, 'k', 0x81, 0, 0, 1, 0, 0, 0, 0, 0}, []byte("\x01a\x01b-------"))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		reader, err := persist.NewReader(bytes.NewReader(file), persist.ReaderOptions{})
		require.NoError(t, err)
		from, err := reader.Next()
		if err == nil {
			err = (&Decoder{Limits: new(keyspace.DefaultLimits())}).Decode(new(keyspace.Record), from)
		}
		runtime.ReadMemStats(&after)
		require.ErrorIs(t, err, persist.ErrCorrupt)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(4<<20))
	}
}

func FuzzRestore(f *testing.F) {
	for _, value := range []func(*persist.Encoder){
		plain(persist.List, "a", "1"), plain(persist.Set, "a", "1"), plain(persist.Hash, "a"), plain(persist.SortedSet, "a"),
		packed(persist.List, "a", "1"), packed(persist.Hash, "a", "1", "7", "b"), packed(persist.SortedSet, "a", "1", "7", "1.5"),
		sampleStream(nil), timedHash(5, "b"),
	} {
		payload, err := persist.AppendDump(nil, persist.WriterOptions{NoCompression: true}, value)
		require.NoError(f, err)
		f.Add(string(payload[:len(payload)-10]))
	}
	f.Add(listpackPayload(17, 1, 2, 3, 4)[:17])
	f.Fuzz(func(t *testing.T, body string) {
		payload := body + "\x0a" + strings.Repeat("\x00", 9) // a zero checksum is not checked
		if _, err := Restore(payload, new(keyspace.DefaultLimits())); err != nil {
			return
		}
		r := restored(t, payload, keyspace.DefaultLimits())
		dumped, err := Dump(r)
		require.NoError(t, err)
		require.Equal(t, Digest(0, r), Digest(0, restored(t, dumped, keyspace.Limits{})))
	})
}

func TestElementsPastTheGatheredOnes(t *testing.T) {
	members := numbered(strings.Repeat("m", 60), 200)
	limits := keyspace.DefaultLimits()
	limits.Set.Entries = 1000
	for _, kind := range []persist.Type{persist.Hash, persist.Set} {
		payload := payloadOf(t, plain(kind, members...))
		r := restored(t, payload, limits)
		require.Equal(t, "ziplist", r.Encoding())
		require.Equal(t, Digest(0, restored(t, payload, keyspace.Limits{})), Digest(0, r))
		_, err := Restore(payloadOf(t, plain(kind, append(members[:200:200], members[0])...)), &limits)
		require.ErrorIs(t, err, persist.ErrCorrupt)
	}
}

func TestARestoredTextOutlastsTheNextPayload(t *testing.T) {
	var texts []string
	for _, letter := range []string{"a", "b"} {
		r := restored(t, payloadOf(t, func(e *persist.Encoder) { e.String(strings.Repeat(letter, 100)) }), keyspace.Limits{})
		texts = append(texts, r.Text)
	}
	require.Equal(t, []string{strings.Repeat("a", 100), strings.Repeat("b", 100)}, texts)
}
