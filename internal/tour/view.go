package tour

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/redkit/redkit/expire"
	"github.com/redkit/redkit/internal/describe"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/layout"
	"github.com/redkit/redkit/quicklist"
)

// view is all that the page draws.
type view struct {
	Log   []exchange
	Focus *drawing // nil if that key is missing or dead
	Keys  []keyRow // in order of name

	Stats     keyspace.Stats
	MaxMemory int64
	MaxKeys   int
	Policy    string
	Elapsed   int64 // milliseconds
	Lazy      bool
}

// drawing is the layout of the key in focus.
type drawing struct {
	layout.Key
	Skiplist [][]skiplistNode // in place of the key's, as JSON has no infinite score
	Read     []string         // the members that the last command looked at
}

type skiplistNode struct {
	Scores, Members []string
	Spans           []int
}

type keyRow struct {
	ID        []byte // the key itself
	Name      string
	Encoding  string
	Bytes     int
	TTL       *int64 // milliseconds, and negative for a dead key
	Idle      *int64 // milliseconds, unless the policy counts accesses
	Frequency *uint8 // if it does
}

// inspect runs fn with the whole store held.
func (s *sandbox) inspect(fn func(*keyspace.Op)) (err error) {
	var op keyspace.Op
	h := s.session.Handle()
	if err = h.ReadWide(&op, "tour"); err != nil {
		return err
	}
	defer op.Close(&err)
	fn(&op)
	return nil
}

// listLen returns the length of a list, or 0. Unlike LLEN, it is not an access to the key.
func (s *sandbox) listLen(key string) (n int) {
	_ = s.inspect(func(op *keyspace.Op) { // if the store has closed, the command will say so
		r, _ := op.Inspect(key)
		if list, ok := r.Value.(*quicklist.List); ok {
			n = list.Len()
		}
	})
	return n
}

// view changes nothing: it does not touch a key, or remove a dead one.
func (s *sandbox) view(log []exchange) (view, error) {
	v := view{Log: log, Keys: []keyRow{}, Stats: s.store.Stats(), Elapsed: s.elapsed.Load(), Lazy: s.lazy}
	now := s.store.Now()
	err := s.inspect(func(op *keyspace.Op) {
		settings := op.Settings()
		v.MaxMemory, v.MaxKeys, v.Policy = settings.MaxMemory, settings.MaxKeys, settings.Eviction.Policy.String()
		alive := false
		for r, size := range op.Stored() {
			v.Keys = append(v.Keys, rowOf(r, size, now))
			alive = alive || r.Key == s.focus.key && !expire.Passed(r.Deadline, now)
		}
		if alive {
			key, _ := describe.Key(op, s.focus.key, s.focus.options)
			v.Focus = &drawing{Key: key, Skiplist: levelsOf(key), Read: s.focus.read}
		}
	})
	slices.SortFunc(v.Keys, func(a, b keyRow) int { return bytes.Compare(a.ID, b.ID) })
	return v, err
}

func rowOf(r keyspace.Record, size int, now int64) keyRow {
	row := keyRow{ID: []byte(r.Key), Name: describe.Text(r.Key), Encoding: r.Encoding(), Bytes: size}
	if r.Deadline != expire.None {
		row.TTL = new(r.Deadline - now)
	}
	if r.Usage.HasFrequency {
		row.Frequency = &r.Usage.Frequency
	} else {
		row.Idle = new(r.Usage.Idle.Milliseconds())
	}
	return row
}

func levelsOf(key layout.Key) (levels [][]skiplistNode) {
	if key.Skiplist == nil {
		return nil
	}
	for _, level := range key.Skiplist.Levels {
		nodes := make([]skiplistNode, len(level))
		for i, n := range level {
			nodes[i] = skiplistNode{Members: n.Members, Spans: n.Spans}
			for _, score := range n.Scores {
				nodes[i].Scores = append(nodes[i].Scores, strconv.FormatFloat(score, 'g', -1, 64))
			}
		}
		levels = append(levels, nodes)
	}
	return levels
}
