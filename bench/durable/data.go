package main

import (
	"encoding/hex"
	"iter"
	"math/rand/v2"

	"github.com/redkit/redkit"
)

const (
	valueSize = 32
	// minKeys fills a snapshot's first buffer, which the part about huge keys waits for.
	minKeys = 50_000
)

// key has the form that redis-benchmark gives its keys.
type key [16]byte

func (k *key) of(i int) []byte {
	for at, prefix := len(k)-1, copy(k[:], "key:"); at >= prefix; at, i = at-1, i/10 {
		k[at] = byte('0' + i%10)
	}
	return k[:]
}

// pairs yields the same keys and values each time, in buffers that it reuses.
func (b *bench) pairs() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		var k key
		source, random, value := rand.NewChaCha8([32]byte{}), make([]byte, valueSize/2), make([]byte, valueSize)
		for i := range b.keys {
			_, _ = source.Read(random) // it never fails
			if hex.Encode(value, random); !yield(k.of(i), value) {
				return
			}
		}
	}
}

// Neither mode saves or rewrites by itself while it is measured.
func snapshotsOnly(dir string) redkit.Options {
	return redkit.Options{Dir: dir, Persistence: redkit.Persistence{SnapshotsOnly: true, SaveRules: []redkit.SaveRule{}}}
}

func logging(dir string, fsync redkit.Fsync) redkit.Options {
	return redkit.Options{Dir: dir, Fsync: fsync, Persistence: redkit.Persistence{RewritePercent: -1}}
}

func (b *bench) open(options redkit.Options) *redkit.DB {
	db, err := redkit.Open(options)
	b.must(err)
	return db
}

func (b *bench) filled(options redkit.Options) *redkit.DB {
	db := b.open(options)
	for key, value := range b.pairs() {
		b.must(db.SetBytes(key, value))
	}
	return db
}
