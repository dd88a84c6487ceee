package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/persist"
)

// ErrUncertain is wrapped, beside a [*persist.UnsupportedError], for a command whose
// result is known only to the server that has logged it. A snapshot from there has it.
var ErrUncertain = errors.New("only the server that ran it knows its result")

// Replayer applies the commands that redkit, Redis or Valkey has logged.
type Replayer struct {
	session *Session
	skipper
}

// loggedTable adds the forms that later servers log. A logged command
// has succeeded, so their handlers need not test its conditions again.
var loggedTable = sync.OnceValue(func() *Table {
	return NewTable(
		Spec{Name: "set", Arity: -3, Flags: Write, Keys: FirstKey, Run: loggedSet},
		Spec{Name: "restore-asking", Arity: -4, Flags: Write, Keys: FirstKey, Run: restore},
		// It only tunes idempotent producers, which are refused where they are used.
		Spec{Name: "xcfgset", Arity: -2, Flags: Write, Run: func(*Call) error { return nil }},
		Spec{Name: "xdelex", Arity: -5, Flags: Write, Keys: FirstKey, Run: loggedXDelEx},
		Spec{Name: "xackdel", Arity: -6, Flags: Write, Keys: FirstKey, Run: loggedXAckDel},
		Spec{Name: "msetex", Arity: -4, Flags: Write, FindKeys: msetexKeys, Run: loggedMSetEx},
		Spec{Name: "hsetex", Arity: -6, Flags: Write, Keys: FirstKey, Run: loggedHSetEx},
		Spec{Name: "hpexpireat", Arity: -6, Flags: Write, Keys: FirstKey, Run: loggedHPExpireAt},
		Spec{Name: "hpersist", Arity: -5, Flags: Write, Keys: FirstKey, Run: loggedAnyKeyword(hashPersist)},
		Spec{Name: "hgetdel", Arity: -5, Flags: Write, Keys: FirstKey, Run: loggedAnyKeyword(hashGetDel)},
	)
})

// NewReplayer returns a replayer that neither expires nor evicts.
func NewReplayer(h keyspace.Handle) *Replayer {
	return &Replayer{session: loggedTable().NewSession(h.Replaying())}
}

// Apply runs a command in a database. Where the command needs a feature that is
// missing, the error is a [*persist.UnsupportedError]. Where it could not have
// succeeded when it was logged, the error wraps persist.ErrCorrupt.
func (r *Replayer) Apply(database int, args []string) error {
	if err := r.use(database); err != nil {
		return err
	}
	err := r.apply(args)
	if err == nil {
		return nil
	}
	err = fmt.Errorf("the logged command %.40q fails: %w", args[:min(len(args), 2)], err)
	for _, sound := range [...]error{errors.ErrUnsupported, persist.ErrVersion, keyspace.ErrNoDatabase, keyspace.ErrClosed} {
		if errors.Is(err, sound) {
			return err
		}
	}
	return fmt.Errorf("%w: %w", persist.ErrCorrupt, err)
}

func (r *Replayer) use(database int) error {
	if s := r.session; s.handle.Number() != database {
		h, err := s.handle.Select(database)
		if err != nil {
			return fmt.Errorf("the log uses database %d: %w", database, keyspace.ErrNoDatabase)
		}
		s.SetHandle(h)
	}
	return nil
}

func (r *Replayer) apply(args []string) error {
	spec, err := r.session.table.Resolve(args)
	if feature, keys := unmodelled(args, err == nil); feature != "" {
		return r.refuse(feature, argsAt(args, keys.appendTo(nil, len(args))))
	}
	switch {
	case equalFold(args[0], "eval"), equalFold(args[0], "evalsha"), equalFold(args[0], "script"):
		// Only servers before Redis 7 log a script's text. It may write any key, so it cannot be skipped.
		return &persist.UnsupportedError{Type: "logged script"}
	case equalFold(args[0], "trimslots"):
		return &persist.UnsupportedError{Type: "slot migration"}
	case err != nil:
		return err
	case r.mark != "":
		err = r.runAmongStandIns(spec, args)
	default:
		err = r.run(spec, args)
	}
	if missing, ok := errors.AsType[*persist.UnsupportedError](err); ok { // in a payload, or a library
		return r.refuse(missing.Type, argsAt(args, spec.KeyPositions(args)))
	}
	if uncertain, ok := errors.AsType[*keyspace.UncertainError](err); ok {
		if err = r.refuse(uncertain.What, []string{uncertain.Key}); errors.Is(err, errors.ErrUnsupported) {
			return fmt.Errorf("%w: %w", ErrUncertain, err)
		}
	}
	return err
}

func (r *Replayer) run(spec *Spec, args []string) error {
	s, ctx := r.session, context.Background()
	s.Out.Buf = s.Out.Buf[:0]
	if spec.Flags.Has(Blocking) {
		return s.Transact(ctx, spec.Name, keyspace.NoRollback, nil, func() error { return s.Run(ctx, spec, args) })
	}
	return s.Run(ctx, spec, args)
}

func (c *Call) isAny(i int, keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return c.Is(i, keyword) })
}

func loggedSet(c *Call) error {
	for i := 3; i+1 < len(c.Args); i++ {
		if c.isAny(i, "IFEQ", "IFNE", "IFDEQ", "IFDNE") {
			c.Args = slices.Concat(c.Args[:i], c.Args[i+2:])
			break
		}
	}
	return stringSet(c)
}

func msetexKeys(args []string) []int {
	count, ok := number.ParseInt(args[1])
	if !ok || count < 1 || count > int64(len(args)-2)/2 {
		return nil
	}
	return KeyRange{2, 2 * int(count), 2}.appendTo(nil, len(args))
}

// loggedMSetEx reads MSETEX count key value... [NX | XX] [PXAT time | KEEPTTL].
func loggedMSetEx(c *Call) error {
	count, err := c.Between(1, 1, int64(len(c.Args)-2)/2)
	if err != nil {
		return err
	}
	set := []string{"set", "", ""}
	for i := 2 + 2*count; i < len(c.Args); i++ {
		if !c.isAny(i, "NX", "XX") {
			set = append(set, c.Args[i])
		}
	}
	return c.Transact(c.ctx, "MSETEX", keyspace.NoRollback, nil, func() error {
		for pair := range slices.Chunk(c.Args[2:2+2*count], 2) {
			copy(set[1:], pair)
			if err := c.Do(c.ctx, set...); err != nil {
				return err
			}
		}
		return nil
	})
}
