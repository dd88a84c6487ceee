package durable

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/durable/disk/disktest"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

const expireField = "HPEXPIREAT h 2000000000000 FIELDS 1 a"

func TestTheFormatFollowsTheData(t *testing.T) {
	f := newFixture(t)
	k := &kept{session: table.NewSession(f.h)}
	k.run(t, "HSET h a 1 b 2", "XADD s 1-1 f v", "XGROUP CREATE s g 0", "XGROUP CREATECONSUMER s g c")
	require.Equal(t, "REDIS0010", string(f.save()[:9]))

	k.run(t, expireField)
	for target, header := range map[persist.Target]string{persist.AnyTarget: "REDIS0012", persist.Redis88: "REDIS0014", persist.Valkey91: "VALKEY080"} {
		var file bytes.Buffer
		require.NoError(t, Save(t.Context(), f.store, &file, SaveOptions{Writer: persist.WriterOptions{Target: target}}))
		require.Equal(t, header, file.String()[:9])
		require.Equal(t, f.digest(), f.digestOf(file.Bytes()))
	}
	err := Save(t.Context(), f.store, io.Discard, SaveOptions{Writer: persist.WriterOptions{Target: persist.Redis72}})
	require.ErrorIs(t, err, persist.ErrTarget)
	require.ErrorContains(t, err, `key "h"`)

	k.run(t, "HPERSIST h FIELDS 1 a")
	require.Equal(t, "REDIS0010", string(f.save()[:9]))
}

// A server crashes on the encoding that is not its own, so only a chosen target may get the older one.
func TestFieldTTLsDoNotChooseTheEncodingOfAStream(t *testing.T) {
	f := newFixture(t)
	disputed := strings.Repeat("v", 16378)
	(&kept{session: table.NewSession(f.h)}).run(t, "HSET h a 1", expireField, "XADD stream 1-1 f "+disputed)
	for _, target := range []persist.Target{persist.AnyTarget, persist.Redis70} {
		var file bytes.Buffer
		options := SaveOptions{Writer: persist.WriterOptions{Target: target, NoCompression: true}, MissedTarget: func(error) {}}
		require.NoError(t, Save(t.Context(), f.store, &file, options))
		require.Equal(t, "REDIS0012", file.String()[:9])
		require.Contains(t, file.String(), "\x1b\x06stream", "the type that only Redis 8.8 loads")
		require.Contains(t, file.String(), disputed+"\x7f\xff")
		require.Equal(t, f.digest(), f.digestOf(file.Bytes()))
	}
}

func TestATargetThatIsTooOldLosesNothing(t *testing.T) {
	for mode := range 2 {
		s, fsys := eitherMode(mode), new(disktest.FS)
		s.Writer.Target = persist.Redis70
		k := s.open(t, fsys)
		k.run(t, "HSET h a 1 b 2", expireField)
		require.ErrorIs(t, k.Save(t.Context()), persist.ErrTarget)
		if !s.SnapshotsOnly {
			require.ErrorIs(t, k.Rewrite(t.Context()), persist.ErrTarget)
		}
		require.ErrorIs(t, k.Status().TargetErr, persist.ErrTarget)
		k.run(t, "SET later 1")
		require.NoError(t, k.Sync(t.Context()))
		k.run(t, "SET last 1")
		want := k.digest()
		if err := k.Close(); s.SnapshotsOnly {
			require.ErrorIs(t, err, persist.ErrTarget)
		} else {
			require.NoError(t, err)
		}

		s.SnapshotsOnly = !s.SnapshotsOnly
		k = s.open(t, fsys)
		require.Equal(t, want, k.digest())
		k.run(t, "HPERSIST h FIELDS 1 a")
		require.NoError(t, k.Save(t.Context()))
		require.Equal(t, "REDIS0010", fsys.Files()[dumpFile][:9])
		k.close(t)
	}
}

func (k *kept) libraries(t *testing.T) (libraries []keyspace.Library) {
	require.NoError(t, wide(k.h, "test", func(op *keyspace.Op) error {
		libraries = op.Libraries()
		return nil
	}))
	return libraries
}

func TestLibrariesAreKeptWithoutAnEngine(t *testing.T) {
	const code = "#!lua name=jobs\nredis.register_function('f', function() end)"
	fileWith := func(sources ...string) string {
		return string(fileOf(t, func(e *persist.Encoder) {
			for _, source := range sources {
				e.Library(source)
			}
		}))
	}
	fsys := put(t, new(disktest.FS), dumpFile, fileWith(code))
	for mode := range 4 {
		k := eitherMode(mode).open(t, fsys)
		for _, bad := range []string{fileWith(code, code), fileWith("no header")} {
			require.ErrorIs(t, Replace(t.Context(), k.Directory, k.h, loading(bad)), persist.ErrCorrupt)
		}
		require.Equal(t, []keyspace.Library{{Name: "jobs", Engine: "LUA", Code: code}}, k.libraries(t))
		require.NoError(t, Replace(t.Context(), k.Directory, k.h, loading(fileWith())))
		require.Empty(t, k.libraries(t))
		require.NoError(t, Replace(t.Context(), k.Directory, k.h, loading(fileWith(code))))
		k.close(t)
	}
}
