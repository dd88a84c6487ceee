package backend

import (
	"math"
	"time"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/keyspace"
)

// embeddedTx is the [Tx] of an [Embedded]. Like a server's, it gathers its writes and checks them before it makes any.
type embeddedTx struct {
	handle   keyspace.Handle
	commands command.Blocking
	now      int64
	writes   []write
	overdraw bool
}

type write struct {
	key   string
	needs keyspace.Type // unless the key is missing; "" for any
	apply func() error
}

// run takes alone to mean that fn is all of the store's transaction.
func (t *embeddedTx) run(h keyspace.Handle, alone bool, fn func(Tx) error) (err error) {
	var op keyspace.Op
	if err = h.ReadWide(&op, "Update"); err != nil {
		return err
	}
	*t = embeddedTx{handle: h, commands: dispatch.Typed(h), now: op.Now()}
	op.Close(&err)
	if err = fn(t); err != nil || len(t.writes) == 0 {
		return err
	}
	if err = t.checkTypes(); err == nil {
		err = t.setTerms(t.overdraw, alone)
	}
	for i := 0; err == nil && i < len(t.writes); i++ {
		err = t.writes[i].apply()
	}
	if err == nil && !alone {
		err = t.setTerms(false, false)
	}
	return err
}

// setTerms saves the undo records where it can: once the types are checked, only a cap refuses a write.
func (t *embeddedTx) setTerms(overdraw, alone bool) (err error) {
	var op keyspace.Op
	if err = t.handle.ReadWide(&op, "Update"); err == nil {
		if op.Overdraw(overdraw); alone && (overdraw || !op.Capped()) {
			op.ForgoRollback()
		}
		op.Close(&err)
	}
	return err
}

func (t *embeddedTx) checkTypes() error {
	for _, w := range t.writes {
		if w.needs == "" {
			continue
		}
		found, err := t.commands.Type(w.key)
		if err != nil {
			return err
		}
		if found != keyspace.TypeNone && found != w.needs {
			return &keyspace.Error{Command: "Update", Key: w.key, Err: keyspace.ErrWrongType}
		}
	}
	return nil
}

func (t *embeddedTx) Now() int64 { return t.now }

func (t *embeddedTx) Read(reads ...*Read) error {
	for _, r := range reads {
		if err := t.read(r); err != nil {
			return err
		}
	}
	return nil
}

func (t *embeddedTx) read(r *Read) (err error) {
	c := &t.commands
	switch r.Kind {
	case String:
		r.Values = make([]Optional, 1)
		r.Values[0].Value, r.Values[0].OK, err = c.Get(r.Key)
	case Fields, Contents:
		r.Values, err = c.HMGet(r.Key, r.Fields...)
	case Head:
		var head []string
		head, err = c.LRange(r.Key, 0, r.Count-1)
		r.Values = make([]Optional, len(head))
		for i, value := range head {
			r.Values[i] = Optional{Value: value, OK: true}
		}
	case Lowest:
		r.Members, err = c.ZRangeWithScores(r.Key, command.ByScore(math.Inf(-1), r.Max).Limit(0, r.Count))
	case HashLen:
		r.Len, err = c.HLen(r.Key)
	case ListLen:
		r.Len, err = c.LLen(r.Key)
	case ZSetLen:
		r.Len, err = c.ZCard(r.Key)
	}
	return err
}

func (t *embeddedTx) Overdraw() { t.overdraw = true }

// write notes a write, unless it has no elements.
func (t *embeddedTx) write(key string, needs keyspace.Type, elements int, apply func() error) {
	if elements > 0 {
		t.writes = append(t.writes, write{key, needs, apply})
	}
}

func errorOf[T any](_ T, err error) error { return err }

func (t *embeddedTx) Set(key, value string, ttl time.Duration) {
	t.write(key, "", 1, func() error {
		if ttl == 0 {
			return t.commands.Set(key, value)
		}
		return t.commands.SetEx(key, value, ttl)
	})
}

func (t *embeddedTx) Del(key string) {
	t.write(key, "", 1, func() error { return errorOf(t.commands.Del(key)) })
}

func (t *embeddedTx) HSet(key string, fields ...Field) {
	t.write(key, keyspace.TypeHash, len(fields), func() error { return errorOf(t.commands.HMSet(key, fields...)) })
}

func (t *embeddedTx) HDel(key string, fields ...string) {
	t.write(key, keyspace.TypeHash, len(fields), func() error { return errorOf(t.commands.HDel(key, fields...)) })
}

func (t *embeddedTx) RPush(key string, values ...string) {
	t.write(key, keyspace.TypeList, len(values), func() error { return errorOf(t.commands.RPush(key, values...)) })
}

func (t *embeddedTx) LPop(key string, n int) {
	t.write(key, keyspace.TypeList, n, func() error { return errorOf(t.commands.LPopN(key, n)) })
}

func (t *embeddedTx) LRem(key, value string) {
	t.write(key, keyspace.TypeList, 1, func() error { return errorOf(t.commands.LRem(key, 1, value)) })
}

func (t *embeddedTx) ZAdd(key string, members ...Z) {
	t.write(key, keyspace.TypeZSet, len(members), func() error { return errorOf(t.commands.ZAdd(key, members...)) })
}

func (t *embeddedTx) ZRem(key string, members ...string) {
	t.write(key, keyspace.TypeZSet, len(members), func() error { return errorOf(t.commands.ZRem(key, members...)) })
}
