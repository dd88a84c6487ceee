package keyspace

import (
	"cmp"
	"strconv"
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

// AwaitJournal returns once every write that has been published may be acknowledged, or never
// will be. It fails then, and for as long as the journal refuses writes. It takes no lock.
func (s *Store) AwaitJournal() error {
	j := s.sharedJournal.Load()
	if j == nil || *j == nil {
		return nil
	}
	return cmp.Or((*j).Wait((*j).Latest()), (*j).Err())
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
