package durable

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/durable/disk/disktest"
	"github.com/redkit/redkit/internal/history"
)

// creations counts the files that are made.
type creations struct {
	disk.FS
	count int
}

func (c *creations) Create(path string) (disk.File, error) {
	c.count++
	return c.FS.Create(path)
}

func TestCloseRepeatsAnEarlySaveOnlyIfNeeded(t *testing.T) {
	for line, saves := range map[string]int{"GET k": 0, "SET k w": 1, "SWAPDB 1 0": 1, "FLUSHALL": 1, "remove the file": 1} {
		fsys := &creations{FS: new(disktest.FS)}
		k := snapshotsOnly.open(t, fsys)
		k.run(t, "SET k v")
		require.NoError(t, k.SaveBeforeClose(t.Context()))
		if strings.HasPrefix(line, "remove") {
			require.NoError(t, fsys.Remove(filepath.FromSlash(dumpFile)))
		} else {
			k.run(t, line)
		}
		want, before := k.digest(), fsys.count
		k.close(t)
		assert.Equal(t, saves, fsys.count-before, line)
		assert.Equal(t, want, snapshotsOnly.digest(t, fsys), line)
	}
}

// A change that is not counted makes no save due.
func TestEveryChangeIsCounted(t *testing.T) {
	k := snapshotsOnly.open(t, new(disktest.FS))
	defer k.close(t)
	commands, err := history.New(history.Options{Seed: 1, Length: 2500, Now: startMillis, FieldTTLs: true})
	require.NoError(t, err)
	digest, unsaved := k.digest(), must(k.Unsaved(k.h))
	for c := range commands {
		_ = k.do(c.Args...) // many are meant to fail
		nextDigest, nextUnsaved := k.digest(), must(k.Unsaved(k.h))
		cached := strings.EqualFold(c.Args[0], "PFCOUNT") // which only stores what it can compute again
		require.True(t, nextDigest == digest || nextUnsaved > unsaved || cached, "%q", c.Args)
		digest, unsaved = nextDigest, nextUnsaved
	}
}
