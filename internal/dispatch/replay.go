package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/persist"
)

// Replayer applies the commands that redkit, Redis or Valkey has logged.
type Replayer struct{ session *Session }

// loggedTable adds the forms that later servers log. A logged command
// has succeeded, so their handlers need not test its conditions again.
var loggedTable = sync.OnceValue(func() *Table {
	return NewTable(
		Spec{Name: "set", Arity: -3, Flags: Write, Run: loggedSet},
		Spec{Name: "msetex", Arity: -4, Flags: Write, Run: loggedMSetEx},
		Spec{Name: "hsetex", Arity: -6, Flags: Write, Run: loggedHSetEx},
		Spec{Name: "hgetdel", Arity: -5, Flags: Write, Run: loggedHGetDel},
	)
})

// NewReplayer returns a replayer that neither expires nor evicts.
func NewReplayer(h keyspace.Handle) *Replayer {
	return &Replayer{loggedTable().NewSession(h.Replaying())}
}

// Apply runs a command in a database. Where the command needs a feature that is
// missing, the error is a [*persist.UnsupportedError]. Where it could not have
// succeeded when it was logged, the error wraps persist.ErrCorrupt.
func (r *Replayer) Apply(database int, args []string) error {
	s := r.session
	if s.handle.Number() != database {
		h, err := s.handle.Select(database)
		if err != nil {
			return fmt.Errorf("the log uses database %d: %w", database, keyspace.ErrNoDatabase)
		}
		s.SetHandle(h)
	}
	s.Out.Buf = s.Out.Buf[:0]
	ctx := context.Background()
	spec, err := s.table.Resolve(args)
	switch {
	case err != nil:
		if feature := missingFeature(strings.ToLower(args[0])); feature != "" {
			err = &persist.UnsupportedError{Type: feature, DB: database}
		}
	case spec.Flags.Has(Blocking):
		err = s.Transact(ctx, spec.Name, keyspace.NoRollback, nil, func() error { return s.Run(ctx, spec, args) })
	default:
		err = s.Run(ctx, spec, args)
	}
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

const fieldTTLs = "hash with field TTLs"

// missingFeature names what a command that is not in the table belongs to, or returns "".
func missingFeature(name string) string {
	for feature, names := range map[string]string{
		"stream":           "xadd xdel xdelex xtrim xsetid xgroup xclaim xautoclaim xack xackdel xnack xreadgroup xcfgset xidmprecord",
		fieldTTLs:          "hexpire hpexpire hexpireat hpexpireat hpersist hgetex",
		"function library": "function",
		"script":           "eval evalsha script",
		"bitmap":           "setbit bitop bitfield",
		"HyperLogLog":      "pfadd pfmerge pfcount pfdebug",
		"geospatial index": "geoadd georadius georadiusbymember geosearchstore",
		"array":            "arset armset arseek arinsert arring ardel ardelrange",
	} {
		if slices.Contains(strings.Fields(names), name) {
			return feature
		}
	}
	if strings.Contains(name, ".") {
		return "module command"
	}
	return ""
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

// loggedHSetEx reads HSETEX key [options] FIELDS count field value...
func loggedHSetEx(c *Call) error {
	i := 2
	for c.isAny(i, "KEEPTTL", "FNX", "FXX", "NX", "XX") {
		i++
	}
	if c.isAny(i, "EX", "PX", "EXAT", "PXAT") {
		return &persist.UnsupportedError{Type: fieldTTLs, Key: strings.Clone(c.Args[1]), DB: c.handle.Number()}
	}
	return c.onFields("hset", i, 2)
}

func loggedHGetDel(c *Call) error { return c.onFields("hdel", 2, 1) }

// onFields runs another command on the key and on what follows "FIELDS count" at argument i.
func (c *Call) onFields(name string, i, argsPerField int) error {
	if !c.Is(i, "FIELDS") || i+2 >= len(c.Args) {
		return ErrSyntax
	}
	fields := c.Args[i+2:]
	if count, err := c.Index(i + 1); err != nil || count != len(fields)/argsPerField {
		return ErrSyntax
	}
	return c.Do(c.ctx, append([]string{name, c.Args[1]}, fields...)...)
}
