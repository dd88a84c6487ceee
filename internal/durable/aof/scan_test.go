package aof

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/persist"
	"github.com/redkit/redkit/resp"
)

func command(args ...string) string { return string(resp.AppendCommand(nil, args...)) }

// withBatch appends a batch whose header says that all before it is synced.
func withBatch(file, body string) string {
	line := make([]byte, HeaderSize)
	header{int64(len(body)), checksum([]byte(body)), int64(len(file))}.put(line, int64(len(file)))
	return file + string(line) + body
}

// scan describes each command by its database, its key and the size of its value.
func scan(file string) (seen []string, e Extent, err error) {
	e, err = Scan(strings.NewReader(file), 0, int64(len(file)), func(database int, args []string) error {
		seen = append(seen, fmt.Sprint(database, args[1:min(2, len(args))], len(args[len(args)-1])))
		return nil
	})
	return seen, e, err
}

func TestScanCrossesItsBuffer(t *testing.T) {
	var file string
	var want []string
	set := func(size int) string {
		key := strconv.Itoa(len(want))
		want = append(want, fmt.Sprint(3, []string{key}, size))
		return command("SET", key, strings.Repeat("\x00", size))
	}
	file = withBatch(file, command("select", "3"))
	for _, size := range []int{1, readSize - 200, 150, 3 * readSize, readSize / 2} {
		file = withBatch(file, set(size)) + "#x\r\n" + set(1) + set(size)
		file += command("MULTI") + set(size) + "#TS:1\r\n" + set(size) + command("EXEC")
	}
	synced := len(file)
	file = withBatch(file, "")
	seen, e, err := scan(file)
	require.NoError(t, err)
	assert.Equal(t, want, seen)
	assert.Equal(t, Extent{int64(len(file)), int64(synced)}, e)

	// The search for a later header crosses it too.
	for padding := readSize - 2*HeaderSize - 40; padding < readSize-HeaderSize; padding++ {
		first := withBatch("", "")
		holed := strings.Repeat("\x00", HeaderSize) + strings.Repeat("x", padding)
		_, e, err = scan(withBatch(first+holed, ""))
		require.ErrorIs(t, err, persist.ErrCorrupt)
		require.EqualValues(t, HeaderSize, e.Whole)
	}
}

func TestALogInsideAValueVouchesForNothing(t *testing.T) {
	inner := withBatch(withBatch("", command("SET", "a", strings.Repeat("1", 100))), "")
	file := withBatch(withBatch("", ""), command("SET", "log", inner))
	seen, e, err := scan(file[:len(file)-1])
	require.NoError(t, err)
	assert.Empty(t, seen)
	assert.EqualValues(t, HeaderSize, e.Whole)
}

func TestZerosInAValueHideNoChangedByte(t *testing.T) {
	for padding := range sectorUnit {
		value := strings.Repeat("x", padding) + strings.Repeat("\x00", sectorUnit-1)
		_, _, err := scan(strings.Replace(withBatch("", command("SET", "key", value)), "key", "kez", 1))
		require.ErrorIs(t, err, persist.ErrCorrupt)
	}
}

// unreadable fails reads in the middle of a file.
type unreadable struct{ *strings.Reader }

var errRead = errors.New("bad sector")

func (u unreadable) ReadAt(p []byte, offset int64) (int, error) {
	if offset > 0 && offset < 2*readSize {
		return 0, errRead
	}
	return u.Reader.ReadAt(p, offset)
}

func TestAFailedReadIsNoTornTail(t *testing.T) {
	body := command("SET", "k", strings.Repeat("v", 3*readSize))
	for _, file := range []string{body, withBatch("", body)} {
		_, err := Scan(unreadable{strings.NewReader(file)}, 0, int64(len(file)), nil)
		assert.ErrorIs(t, err, errRead)
	}
}

// Whatever a scan accepts is whole: cut there, the file gives the same commands and has no tail.
func FuzzScan(f *testing.F) {
	set := command("SET", "k", "v")
	f.Add(withBatch(withBatch("", set), command("MULTI")+set+command("EXEC")) + "#TS:1\r\n" + set[:9])
	f.Add(withBatch("", set+set)[:HeaderSize+len(set)] + command("SELECT", "1") + set + "\x00\x00")
	f.Fuzz(func(t *testing.T, file string) {
		seen, e, err := scan(file)
		if err != nil {
			require.ErrorIs(t, err, persist.ErrCorrupt)
			return
		}
		again, cut, err := scan(file[:e.Whole])
		require.NoError(t, err)
		require.Equal(t, seen, again)
		require.Equal(t, e, cut)
	})
}

func FuzzManifest(f *testing.F) {
	f.Add("file \"a b\" seq 2 type i startoffset 0\nfile b seq 1 type b\n# note\nfile c seq 1 type h\n")
	f.Fuzz(func(t *testing.T, text string) {
		m, _, err := ParseManifest([]byte(text))
		if err != nil {
			require.ErrorIs(t, err, persist.ErrCorrupt)
			return
		}
		again, _, err := ParseManifest(m.Encode())
		require.NoError(t, err)
		require.Equal(t, m, again)
	})
}
