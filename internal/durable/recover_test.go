package durable

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/durable/disk/disktest"
	"github.com/redkit/redkit/internal/keyspace"
)

func TestOnlyALiveKeyNeedsItsDatabase(t *testing.T) {
	for mode := range 2 {
		for _, logged := range []string{
			"SET k 1;SELECT 20;SET gone 1;DEL gone",
			"SET k 1;SELECT 20;SET dead 1 PXAT 5",
			"SET old 1;SELECT 20;SET k 1;SWAPDB 0 20;FLUSHDB",
			"SET k 0;MOVE k 20;SELECT 20;INCR k;MOVE k 0",
		} {
			fsys := put(t, new(disktest.FS), redisLog(t, splitLines(logged)...)...)
			for range 2 {
				assert.Equal(t, []string{"$1 1", ":1"}, eitherMode(mode).replies(t, fsys, "GET k", "DBSIZE"), logged)
			}
			for path, contents := range fsys.Files() {
				assert.NotContains(t, contents, "$2\r\n20\r\n", path)
			}
		}

		fsys := put(t, new(disktest.FS), redisLog(t, "SELECT 20", "SET k 1", "MOVE k 21")...)
		before := fsys.Files()
		_, err := eitherMode(mode).try(fsys)
		require.ErrorIs(t, err, keyspace.ErrNoDatabase)
		require.ErrorAs(t, err, new(*FileError))
		assert.ErrorContains(t, err, "database 21")
		assert.Equal(t, before, fsys.Files())
	}
}
