package queue

import (
	"slices"
	"sync"

	"github.com/redkit/redkit/internal/backend"
	"github.com/redkit/redkit/internal/keyspace"
)

const format = "1"

// keys are those of one queue.
type keys struct {
	format, jobs, payloads, receipts, spool string
	index                                   [states]string
}

func keysOf(name string) keys {
	p := keyspace.ReservedPrefix + "{" + name + "}:"
	k := keys{format: p + "format", jobs: p + "jobs", payloads: p + "payloads", receipts: p + "receipts", spool: p + "spool"}
	for s := Ready; s < states; s++ {
		k.index[s] = p + s.String()
	}
	return k
}

// entry is a job in a transaction. Transitions edit its record, and the ledger derives the writes.
type entry struct {
	record
	id      string
	payload backend.Optional
	before  record
	damage  error // why the stored record cannot be read

	listed uint8 // a bit for each index that has the id, which it leaves if it is changed
	dirty  bool
	fresh  bool // it is new, and its payload is to be stored
}

// move gives the job a state, and a time in that state's index.
func (e *entry) move(to State, at int64) { e.state, e.at, e.dirty = to, at, true }

// ledger is the jobs that one transaction is about. It is the only writer of a queue's keys.
type ledger struct {
	tx      backend.Tx
	keys    *keys
	now     int64
	entries []entry // never grows past its capacity, so pointers hold
	byID    map[string]*entry

	popped   int  // elements that leave the head of the ready list
	sleeping bool // the ready list is empty, so workers may be waiting on it
}

var idleLedgers = sync.Pool{New: func() any { return &ledger{byID: map[string]*entry{}} }}

// newLedger returns a ledger with room for this many jobs.
func newLedger(tx backend.Tx, k *keys, most int) *ledger {
	l, _ := idleLedgers.Get().(*ledger)
	l.tx, l.keys, l.entries = tx, k, slices.Grow(l.entries, most)
	return l
}

// recycle ends the use of a ledger and its entries. It is optional.
func (l *ledger) recycle() {
	clear(l.entries)
	clear(l.byID)
	*l = ledger{entries: l.entries[:0], byID: l.byID}
	idleLedgers.Put(l)
}

// include returns the job's entry, which load fills in.
func (l *ledger) include(id string) *entry {
	e := l.byID[id]
	if e == nil {
		l.entries = l.entries[:len(l.entries)+1]
		e = &l.entries[len(l.entries)-1]
		e.id, l.byID[id] = id, e
	}
	return e
}

// load reads the records, and the payloads of the first entries, in one round trip.
func (l *ledger) load(withPayload int) error {
	ids := make([]string, len(l.entries))
	for i := range ids {
		ids[i] = l.entries[i].id
	}
	reads := [...]backend.Read{
		{Kind: backend.Fields, Key: l.keys.jobs, Fields: ids},
		{Kind: backend.ListLen, Key: l.keys.index[Ready]},
		{Kind: backend.Contents, Key: l.keys.payloads, Fields: ids[:withPayload]},
	}
	records, ready, payloads := &reads[0], &reads[1], &reads[2]
	wanted := []*backend.Read{records, ready, payloads}
	if withPayload == 0 {
		wanted = wanted[:2]
	}
	if err := l.tx.Read(wanted...); err != nil {
		return err
	}
	l.now, l.sleeping = l.tx.Now(), ready.Len == 0
	for i, stored := range records.Values {
		if e := &l.entries[i]; stored.OK {
			e.before, e.damage = parseRecord(stored.Value)
			e.record = e.before
			e.listed = 1 << e.state
		}
	}
	for i, stored := range payloads.Values {
		l.entries[i].payload = stored
	}
	return nil
}

// writes is what a ledger's changes come to.
type writes struct {
	records, payloads []backend.Field
	forgotten, spent  []string // ids that lose their record, and their payload
	ready             []string
	leaving           [states][]string
	joining           [states][]backend.Z
}

// add appends to a list that has room for n once it has any.
func add[T any](list *[]T, n int, item T) {
	if *list == nil {
		*list = make([]T, 0, n)
	}
	*list = append(*list, item)
}

func (l *ledger) gather() (w writes) {
	const typicalRecord = 72
	records := encoder{make([]byte, 0, typicalRecord*len(l.entries))}
	for i := range l.entries {
		e, n := &l.entries[i], len(l.entries)-i
		if !e.dirty {
			continue
		}
		for s := Ready; s < states; s++ {
			if e.listed&(1<<s) != 0 && (s != e.state || s == Ready) {
				add(&w.leaving[s], n, e.id)
			}
		}
		switch e.state {
		case absent:
			add(&w.forgotten, n, e.id)
		case Ready:
			add(&w.ready, n, e.id)
		default:
			add(&w.joining[e.state], n, backend.Z{Member: e.id, Score: float64(e.at)})
		}
		if e.state != absent {
			add(&w.records, n, backend.Field{Name: e.id, Value: records.encode(&e.record)})
		}
		if done := e.state == absent || e.state == Finished; done && (e.before.state != Finished || e.fresh) {
			add(&w.spent, n, e.id)
		} else if e.fresh {
			add(&w.payloads, n, backend.Field{Name: e.id, Value: e.payload.Value})
		}
	}
	return w
}

// write makes the changes. Only new jobs count against a memory cap, so that a full queue can be drained.
// A new job's record comes last: if a write fails in a transaction that its owner commits even so, there is no job.
func (l *ledger) write() {
	w, tx, k := l.gather(), l.tx, l.keys
	if len(w.payloads) == 0 {
		tx.Overdraw()
	}
	if len(w.joining[Delayed]) > 0 && len(w.ready) == 0 && l.sleeping {
		w.ready = []string{""} // idle workers must learn when to wake
	}
	tx.HSet(k.payloads, w.payloads...)
	tx.RPush(k.index[Ready], w.ready...)
	tx.LPop(k.index[Ready], l.popped)
	for _, id := range w.leaving[Ready] {
		tx.LRem(k.index[Ready], id)
	}
	for s := Delayed; s < states; s++ {
		tx.ZAdd(k.index[s], w.joining[s]...)
	}
	tx.HSet(k.jobs, w.records...)
	for s := Delayed; s < states; s++ {
		tx.ZRem(k.index[s], w.leaving[s]...)
	}
	tx.HDel(k.jobs, w.forgotten...)
	tx.HDel(k.payloads, w.spent...)
}
