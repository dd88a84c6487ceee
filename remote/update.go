package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed" // for the script
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/redkit/redkit/internal/backend"
)

//go:embed transaction.lua
var source string

var script = redis.NewScript(source)

var (
	errConflict = errors.New("remote: what the transaction has read has changed")
	errReply    = errors.New("remote: the server's reply is not what the script returns")
)

// A transaction's standing with the turn, unless it has the turn or does not care.
const (
	takeTurn    = "take"
	respectTurn = "0"
)

func (s *store) Update(ctx context.Context, scope backend.Scope, fn func(backend.Tx) error) error {
	if err := s.checkClock(ctx, scope.Key); err != nil {
		return err
	}
	turn := ""
	for conflicts := 0; ; conflicts++ {
		t := &tx{store: s, ctx: ctx, scope: scope, turn: turn, keys: []string{cmp.Or(scope.Receipts, scope.Key)}}
		err := fn(t)
		if err == nil && !t.conflicted {
			err = t.commit()
		}
		if !t.conflicted {
			return err
		}
		if t.turn != "" {
			turn = takeTurn
		}
		if err := pause(ctx, conflicts, 250*time.Microsecond, 250*time.Millisecond); err != nil {
			return fmt.Errorf("remote: %w", err)
		}
	}
}

// receiptBook stamps the commits of one transaction at a time, in rising order. The server
// keeps only each book's latest stamp, so receipts take no more room as commits go by.
type receiptBook struct {
	name  string
	stamp int64 // even, and near the server's time, by which old receipts are found
}

type receiptBooks struct {
	mu   sync.Mutex
	idle []*receiptBook
}

func (b *receiptBooks) take(now int64) *receiptBook {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.idle) == 0 {
		return &receiptBook{rand.Text(), now &^ 1}
	}
	book := b.idle[len(b.idle)-1]
	b.idle = b.idle[:len(b.idle)-1]
	book.stamp = max(book.stamp+2, now&^1)
	return book
}

func (b *receiptBooks) put(book *receiptBook) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.idle = append(b.idle, book)
}

// trip is one run of the script.
type trip struct {
	steps    []any
	book     receiptBook // of a commit with a receipt
	resent   bool        // an earlier sending may have run
	replicas int
}

func (t *tx) commit() error {
	holdsTurn := t.turn != "" && t.turn != takeTurn && t.turn != respectTurn
	if len(t.writes) == 0 && t.scope.Replicas == 0 && !holdsTurn {
		return nil
	}
	r := trip{steps: slices.Concat(t.checks, t.types, t.writes), replicas: t.scope.Replicas}
	if t.scope.Receipts != "" {
		if t.micros == 0 {
			if err := t.Read(); err != nil {
				return err
			}
		}
		book := t.store.books.take(t.micros)
		defer t.store.books.put(book)
		r.book = *book
	}
	err := t.store.calls.try(t.ctx, t.scope.Key, func(to route) error {
		if t.ctx.Err() != nil {
			return t.ctx.Err()
		}
		_, err := t.send(to, &r)
		if r.resent = r.resent || mayHaveRun(err); r.resent && err != nil && t.scope.Receipts == "" {
			return finalError{err}
		}
		return err
	})
	if err != nil && r.resent && !t.conflicted && !errors.Is(err, backend.ErrNotReplicated) {
		return fmt.Errorf("remote: %w: %w", ErrReplyLost, err)
	}
	return err
}

// send returns the replies of the reads. What it concludes from the script's own reply is a finalError.
func (t *tx) send(to route, r *trip) ([]any, error) {
	args := make([]any, 0, 10+len(t.keys)+len(r.steps))
	args = append(args, "EVALSHA", script.Hash(), len(t.keys))
	for _, key := range t.keys {
		args = append(args, key)
	}
	args = append(args, t.store.absent, r.book.name, r.book.stamp, t.turn, r.resent, t.overdraw, t.micros)
	args = append(args, r.steps...)

	result, wait := t.exchange(to, r, args)
	if hasCode(result.Err(), "NOSCRIPT") {
		args[0], args[1] = "EVAL", source
		result, wait = t.exchange(to, r, args)
	}
	if result.Err() != nil {
		return nil, result.Err()
	}
	reply, _ := result.Val().([]any)
	switch {
	case len(reply) == 1 && reply[0] == "stale" && r.resent:
		return nil, finalError{errors.New("its receipt is too old to be found")}
	case len(reply) == 1:
		t.conflicted = true
		return nil, finalError{errConflict}
	case len(reply) < 3:
		return nil, finalError{errReply}
	}
	micros, err := strconv.ParseInt(text(reply[1]), 10, 64)
	if err != nil {
		return nil, finalError{errReply}
	}
	t.store.setClock(micros)
	t.micros, t.turn = cmp.Or(t.micros, micros), cmp.Or(text(reply[2]), t.turn)
	return reply[3:], r.confirm(wait)
}

// exchange puts WAIT straight after the script, as it counts only the writes of its own connection.
func (t *tx) exchange(to route, r *trip, args []any) (result, wait *redis.Cmd) {
	if r.replicas > 0 {
		to.node = to.node.WithTimeout(t.scope.ReplicaTimeout + t.store.calls.options.ReadTimeout)
	}
	p := to.pipeline(t.ctx)
	result = p.Do(t.ctx, args...)
	if r.replicas > 0 {
		wait = p.Do(t.ctx, "WAIT", r.replicas, max(1, t.scope.ReplicaTimeout.Milliseconds()))
	}
	_, _ = p.Exec(t.ctx) // each command has its own error
	return result, wait
}

// confirm looks at the WAIT, if there is one, of a commit that has been applied.
func (r *trip) confirm(wait *redis.Cmd) error {
	if wait == nil {
		return nil
	}
	r.resent = true
	confirmed, err := wait.Int()
	if err == nil && confirmed < r.replicas {
		return finalError{fmt.Errorf("remote: %w: %d of %d", backend.ErrNotReplicated, confirmed, r.replicas)}
	}
	return err
}

func text(reply any) string {
	s, _ := reply.(string)
	return s
}
