package keyspace

import (
	"context"
	"iter"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/redkit/redkit/resp"
)

// Journal receives every write as commands that give the same result whenever they are replayed.
type Journal interface {
	// Err returns why writes are refused, or nil.
	Err() error
	// Append takes the commands of one op or transaction, in the order in which
	// they took effect. It runs under locks, so it must not wait, nor keep e.
	Append(e *Effects) (ticket uint64)
	// Latest returns a ticket that covers all that has been appended, here or to a journal that this one follows.
	Latest() (ticket uint64)
	// Wait returns once what has this ticket may be acknowledged. No lock is held.
	Wait(ticket uint64) error
}

// SetJournal starts or, with nil, stops journalling. The op is wide.
func (op *Op) SetJournal(j Journal) {
	op.txn.holdAll()
	op.store.journal = j
	op.store.sharedJournal.Store(&j)
}

// Class is a family of changes, named by its letter in Redis's notify-keyspace-events.
type Class byte

// The classes that do not follow from a value's type.
const (
	ClassGeneric Class = 'g'
	ClassExpired Class = 'x'
	ClassEvicted Class = 'e'
	ClassNew     Class = 'n' // a key has come into being; see [Store.ReportNewKeys]
	ClassFlushed Class = 'F' // all of a database at once; Redis has no such event
)

// The classes of what a transaction posts. They are not changes to keys.
const (
	ClassMessage      Class = 'P'
	ClassShardMessage Class = 'S'
)

// Change is one thing that happened to a key, or a message that [Op.Post] has put among those.
type Change struct {
	Database int
	Key      string // or a message's channel
	Event    string // Redis's name for it, such as "hset" or "del", or a message's payload
	Class    Class
	Removed  bool // the key was missing straight afterwards
}

// ListenToBatches sets the function that hears what transactions post and, with keys, of
// every change too. One call has all of an op or a transaction, in order. It runs
// under locks, after the commit, so it must not wait, call the store or keep the slice.
//
// A transaction that was already running reports no change: see [Store.Settle].
func (s *Store) ListenToBatches(listener func([]Change), keys bool) {
	s.listener.Store(&listener)
	s.noting.Store(keys)
}

// ReportNewKeys says whether a listener for keys hears of each new one, before the change that makes it.
func (s *Store) ReportNewKeys(on bool) { s.notingNew.Store(on) }

// Settle returns once every op and transaction that had begun has ended.
func (s *Store) Settle(ctx context.Context, name string) error {
	return s.exclusively(ctx, name, func(*Op) error { return nil })
}

// Post has the listener hear a message if the op's transaction commits. It keeps both strings.
func (op *Op) Post(class Class, channel, payload string) {
	e := op.effectsBuffer()
	e.changes = append(e.changes, Change{Database: op.db.number, Key: channel, Event: payload, Class: class})
}

// Effects is what an op or a transaction did.
type Effects struct {
	args     []byte // RESP bulk strings
	commands []loggedCommand
	relayed  []byte // whole commands, for replicas only
	relays   int
	changes  []Change
	broken   []*atomic.Bool // the flags of the watches that the changes break

	expiredFields int64
	keptArgs      int // the most bytes of args that are kept for reuse, if more than maxKept
}

type loggedCommand struct{ database, args, start int }

// Command is one command for the journal.
type Command struct {
	Database int
	Args     int    // the name counts as one
	RESP     []byte // the arguments as bulk strings, without the array's header
}

// Len returns the number of commands.
func (e *Effects) Len() int { return len(e.commands) }

// Commands yields the commands in order.
func (e *Effects) Commands() iter.Seq[Command] {
	return func(yield func(Command) bool) {
		for i, c := range e.commands {
			end := len(e.args)
			if i+1 < len(e.commands) {
				end = e.commands[i+1].start
			}
			if !yield(Command{c.database, c.args, e.args[c.start:end]}) {
				return
			}
		}
	}
}

// Encode appends the commands as a log or a replica takes them: several as a transaction, and with
// a SELECT wherever the database differs from *selected, which it updates. Relayed commands are for replicas.
func (e *Effects) Encode(dst []byte, selected *int, withRelayed bool) []byte {
	w, count := resp.Writer{Buf: dst}, e.Len()
	if withRelayed {
		count += e.relays
	}
	if count > 1 {
		w.Buf = resp.AppendCommand(w.Buf, "MULTI")
	}
	for c := range e.Commands() {
		if c.Database != *selected {
			*selected = c.Database
			w.Buf = resp.AppendCommand(w.Buf, "select", strconv.Itoa(c.Database)) // the lower case tells our logs from Redis's
		}
		w.Array(c.Args)
		w.Buf = append(w.Buf, c.RESP...)
	}
	if withRelayed {
		w.Buf = append(w.Buf, e.relayed...)
	}
	if count > 1 {
		w.Buf = resp.AppendCommand(w.Buf, "EXEC")
	}
	return w.Buf
}

// maxKept is the most elements that a buffer keeps for reuse.
const maxKept = 1024

// maxKeptWide is the most bytes of commands that transactions keep room for. They log in bulk, and a store has one such buffer.
const maxKeptWide = 256 << 10

func emptied[T any](buffer []T) []T {
	if cap(buffer) > maxKept {
		return nil
	}
	clear(buffer)
	return buffer[:0]
}

func (e *Effects) isEmpty() bool {
	return len(e.commands)+e.relays+len(e.changes)+len(e.broken) == 0 && e.expiredFields == 0
}

func (e *Effects) reset() {
	if e.args = e.args[:0]; cap(e.args) > max(maxKept, e.keptArgs) {
		e.args = nil
	}
	e.commands = emptied(e.commands)
	e.relayed, e.relays = emptied(e.relayed), 0
	e.changes, e.broken = emptied(e.changes), emptied(e.broken)
	e.expiredFields = 0
}

func (op *Op) effectsBuffer() *Effects {
	if op.effects == nil {
		if op.txn != nil {
			op.effects = &op.txn.effects
			op.effects.keptArgs = maxKeptWide
		} else {
			st := op.stripe()
			if st.effects == nil {
				st.effects = new(Effects)
			}
			op.effects = st.effects
		}
	}
	return op.effects
}

// Logging reports whether there is a journal or a feed, so that formatting for them can be skipped.
func (op *Op) Logging() bool { return op.store.journal != nil || op.store.feeding }

// Log records a command that has the op's effect on any copy of the store: no
// random choice, no relative time. It copies args.
func (op *Op) Log(args ...string) {
	if op.Logging() {
		op.log(true, args)
	}
}

// LogMore adds arguments to the command that [Op.Log] began. No other key may be touched in between.
func (op *Op) LogMore(args ...string) {
	if op.Logging() {
		op.log(false, args)
	}
}

// LogInt adds an integer argument.
func (op *Op) LogInt(n int64) {
	if op.Logging() {
		op.logInt(n)
	}
}

func (op *Op) logInt(n int64) {
	var digits [20]byte
	op.log(false, []string{string(strconv.AppendInt(digits[:0], n, 10))})
}

func (op *Op) log(begin bool, args []string) {
	e := op.effectsBuffer()
	if begin {
		e.commands = append(e.commands, loggedCommand{database: op.db.number, start: len(e.args)})
	}
	e.commands[len(e.commands)-1].args += len(args)
	b := e.args
	for _, arg := range args {
		b = strconv.AppendInt(append(b, '$'), int64(len(arg)), 10)
		b = append(append(append(b, '\r', '\n'), arg...), '\r', '\n')
	}
	e.args = b
}

// Changed follows every change to a key's value, under Redis's name for the
// event. It removes a collection that has become empty.
func (op *Op) Changed(key, event string) {
	v := op.seek(key).value()
	op.note(traitsOf(v).class, event)
	if isVacant(v) {
		op.remove()
		op.note(ClassGeneric, "del")
		op.stripe().changes-- // it is the same change
	}
}

// ChangedToo is [Op.Changed] for the other half of a change that has been counted, such as a move.
func (op *Op) ChangedToo(key, event string) {
	op.Changed(key, event)
	op.stripe().changes--
}

// Amended follows a change that Redis tells no watcher or subscriber of, such as to a stream's pending list.
func (op *Op) Amended(key string) {
	op.seek(key)
	op.stripe().changes++
	if t := op.txn; t != nil {
		ready := len(t.ready)
		t.noteWrite(op)
		t.ready = t.ready[:ready] // nor does it serve a waiter
	}
}

// EndEdits says that the command has finished with the values that it has edited, so that it can edit more.
func (op *Op) EndEdits() { op.countEdits() }

// Notify follows a change that is not particular to a type, such as "del" or "expire".
func (op *Op) Notify(key, event string) {
	op.seek(key)
	op.note(ClassGeneric, event)
}

// Unheard stands in for [Op.Log], [Op.Changed] and [Op.Notify] after a write
// that leaves a value at the op's key, if it returns true: nobody would hear of them.
func (op *Op) Unheard() bool {
	st := op.stripe()
	if op.txn != nil || op.Logging() || op.store.noting.Load() || st.watches.keys.Load() > 0 {
		return false
	}
	st.changes++
	return true
}

// note records a change at the op's key for whoever observes it.
func (op *Op) note(class Class, event string) {
	st := op.stripe()
	st.changes++
	if op.txn != nil {
		op.txn.noteWrite(op)
	}
	if op.entry == nil && st.waiters.Load() > 0 {
		op.noteLoss()
	}
	if st.watches.keys.Load() > 0 {
		e := op.effectsBuffer()
		e.broken = st.watches.appendAt(e.broken, location{op.db, op.key})
	}
	if op.listening() {
		e := op.effectsBuffer()
		e.changes = append(e.changes, Change{op.db.number, strings.Clone(op.key), event, class, op.entry == nil})
	}
}

func (op *Op) noteNew(key string) {
	if op.listening() && (op.txn == nil || !op.txn.rollingBack) {
		e := op.effectsBuffer()
		e.changes = append(e.changes, Change{Database: op.db.number, Key: strings.Clone(key), Event: "new", Class: ClassNew})
	}
}

// listening ignores a listener that came during a transaction, which would hear only part of it.
func (op *Op) listening() bool {
	if op.txn != nil {
		return op.txn.noting
	}
	return op.store.noting.Load()
}

// noteReplaced records that db has exchanged its contents with other.
func (op *Op) noteReplaced(db, other *Database) {
	s, e := op.store, op.effectsBuffer()
	for i := range s.stripes {
		e.broken = s.stripes[i].watches.appendWhere(e.broken, func(at location) bool {
			hash := s.hash(at.key)
			return at.db == db && (db.shards[i].find(at.key, hash) != nil || other.shards[i].find(at.key, hash) != nil)
		})
	}
	op.txn.ready = s.waiting.appendKeys(op.txn.ready, db)
	if op.listening() {
		e.changes = append(e.changes, Change{Database: db.number, Class: ClassFlushed, Event: "flush", Removed: true})
	}
}

// receipt is a write's place in the journal.
type receipt struct {
	journal Journal
	ticket  uint64
}

func (r receipt) later(other receipt) receipt {
	if other.journal == nil {
		return r
	}
	return other
}

func (r receipt) wait() error {
	if r.journal == nil {
		return nil
	}
	return r.journal.Wait(r.ticket)
}

// latest is the receipt of a write that has changed nothing. Its result may rest on another
// write that is not durable yet: a DEL that finds no key promises that the key stays gone.
func (s *Store) latest() receipt {
	if s.journal == nil {
		return receipt{}
	}
	return receipt{s.journal, s.journal.Latest()}
}

// publish hands effects to the journal, the feed, the watches and the listener, and empties them.
func (s *Store) publish(e *Effects) (r receipt) {
	if e == nil {
		return r
	}
	if len(e.commands) > 0 && s.journal != nil {
		r = receipt{s.journal, s.journal.Append(e)}
	}
	if s.feeding && len(e.commands)+e.relays > 0 {
		(*s.feed.Load()).Append(e)
	}
	addIfAny(&s.sweeper.expiredFields, e.expiredFields)
	for _, flag := range e.broken {
		flag.Store(true)
	}
	if len(e.changes) > 0 {
		(*s.listener.Load())(e.changes)
	}
	e.reset()
	return r
}
