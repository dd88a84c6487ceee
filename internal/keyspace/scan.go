package keyspace

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// Len returns the number of live keys in the op's database. The op is wide.
func (op *Op) Len() int {
	op.txn.holdAll()
	n := 0
	for i := range op.db.shards {
		if op.undoing() || op.Hides() { // a rollback could not undo what a sweep does to the index
			n -= op.deadIn(&op.db.shards[i])
		} else if !op.replay && op.db.shards[i].index.HasWork(op.now) {
			op.sweepShard(op.db, i, math.MaxInt)
		}
		n += op.db.shards[i].table.Len()
	}
	op.key = ""
	op.forget()
	return n
}

func (op *Op) deadIn(sh *shard) (n int) {
	var buffer [64]*entry
	for due := range sh.index.Due(op.now) {
		for _, e := range sh.table.AppendRange(buffer[:0], due.Lo, due.Hi) {
			if op.isDead(e) {
				n++
			}
		}
	}
	return n
}

// All yields every live key of the op's database. Each record is valid as one
// from [Op.Inspect] is, and has no usage. The op is wide, and the loop body must not use it.
func (op *Op) All() iter.Seq[Record] {
	op.txn.holdAll()
	db, now, replay := op.db, op.now, op.replay
	return func(yield func(Record) bool) {
		alive := Op{now: now, replay: replay}
		for i := range db.shards {
			for e := range db.shards[i].table.All() {
				if !alive.isDead(e) && !yield(e.recordAt(alive.fieldTime())) {
					return
				}
			}
		}
	}
}

// Databases returns the numbers of the databases that have ever been used.
func (op *Op) Databases() []int {
	op.txn.holdAll()
	var numbers []int
	for _, db := range *op.store.databases.Load() {
		numbers = append(numbers, db.number)
	}
	return numbers
}

// Scan looks at about count keys from a cursor on, visits the live ones as
// [Op.All] yields them, and returns the next cursor, or 0 at the end. A key that
// is there throughout a scan is visited exactly once. The op is wide.
func (op *Op) Scan(cursor uint64, count int, visit func(Record)) uint64 {
	stripe, inner := int(cursor&(stripes-1)), cursor>>stripeBits
	var buffer [16]*entry
	first := stripe
	enter := func() *shard {
		const many = 4 // a step that crosses this many stripes is in a small database, and will cross more
		if stripe-first == many {
			op.txn.holdAll()
		}
		op.txn.hold(stripe)
		return &op.db.shards[stripe]
	}
	for count > 0 {
		var entries []*entry
		entries, inner = enter().table.Scan(buffer[:0], inner)
		for _, e := range entries {
			if !op.isDead(e) {
				visit(e.recordAt(op.fieldTime()))
			}
		}
		count -= len(entries)
		if inner == 0 {
			if stripe++; stripe == stripes {
				return 0
			}
		}
	}
	// Skipping what is empty lets a scan of a few keys end in one call.
	for inner == 0 && stripe < stripes && enter().table.Len() == 0 {
		stripe++
	}
	return inner<<stripeBits | uint64(stripe%stripes)
}

// RandomKey returns a copy of a live key, each with the same probability. The op is wide.
func (op *Op) RandomKey() (key string, ok bool) {
	op.txn.holdAll()
	const patience = 64 // hidden keys stay, and may be all there are
	for tries := 0; tries < patience || !op.Hides(); tries++ {
		var upTo [stripes]int // the keys in each stripe and those before it
		n := 0
		for i := range upTo {
			n += op.db.shards[i].table.Len()
			upTo[i] = n
		}
		if n == 0 {
			return "", false
		}
		stripe, _ := slices.BinarySearch(upTo[:], 1+op.Rand().IntN(n))
		e, _ := op.db.shards[stripe].table.Random(op.Rand())
		if op.Exists(e.key()) {
			return strings.Clone(e.key()), true
		}
	}
	return pickKey(op.All(), op.Rand())
}

// pickKey returns a copy of one record's key, each with the same probability.
func pickKey(records iter.Seq[Record], rng *rand.Rand) (key string, ok bool) {
	seen := 0
	for r := range records {
		if seen++; rng.IntN(seen) == 0 {
			key = r.Key
		}
	}
	return strings.Clone(key), seen > 0
}
