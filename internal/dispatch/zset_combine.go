package dispatch

import (
	"cmp"

	"github.com/redkit/redkit/command"
)

func init() {
	inputs, all := CountedKeys(1), CountedKeys(2, 1)
	register(
		Spec{Name: "zunion", Arity: -3, Flags: ReadOnly, FindKeys: inputs, Run: zcombine(zweighted, (*command.Reads).ZUnionWith)},
		Spec{Name: "zinter", Arity: -3, Flags: ReadOnly, FindKeys: inputs, Run: zcombine(zweighted, (*command.Reads).ZInterWith)},
		Spec{Name: "zdiff", Arity: -3, Flags: ReadOnly, FindKeys: inputs, Run: zcombine(0, zdiff)},
		Spec{Name: "zintercard", Arity: -3, Flags: ReadOnly, FindKeys: inputs, Run: zintercard},
		Spec{Name: "zunionstore", Arity: -4, Flags: Write | DenyOOM, Keys: FirstKey, FindKeys: all, Run: zstore(zweighted, (*command.Commands).ZUnionStoreWith)},
		Spec{Name: "zinterstore", Arity: -4, Flags: Write | DenyOOM, Keys: FirstKey, FindKeys: all, Run: zstore(zweighted, (*command.Commands).ZInterStoreWith)},
		Spec{Name: "zdiffstore", Arity: -4, Flags: Write | DenyOOM, Keys: FirstKey, FindKeys: all, Run: zstore(0, zdiffstore)},
	)
}

func zdiff(db *command.Reads, _ command.ZCombineOptions, keys ...string) ([]command.Z, error) {
	return db.ZDiff(keys...)
}

func zdiffstore(db *command.Commands, destination string, _ command.ZCombineOptions, keys ...string) (int, error) {
	return db.ZDiffStore(destination, keys...)
}

func zcombine(allowed zkeywords, combine func(*command.Reads, command.ZCombineOptions, ...string) ([]command.Z, error)) func(*Call) error {
	return func(c *Call) error {
		var in zinputs
		if err := in.read(c, 1, allowed|zscored); err != nil {
			return err
		}
		members, err := combine(&c.DB.Reads, in.options, in.keys...)
		c.writeMembers(members, in.withScores)
		return err
	}
}

func zstore(allowed zkeywords, store func(*command.Commands, string, command.ZCombineOptions, ...string) (int, error)) func(*Call) error {
	return func(c *Call) error {
		var in zinputs
		if err := in.read(c, 2, allowed); err != nil {
			return err
		}
		return c.ReplyInt(store(&c.DB.Commands, c.Args[1], in.options, in.keys...))
	}
}

func zintercard(c *Call) error {
	var in zinputs
	if err := in.read(c, 1, zlimited); err != nil {
		return err
	}
	return c.ReplyInt(c.DB.ZInterCard(in.limit, in.keys...))
}

// zkeywords is the options that a command accepts after its keys.
type zkeywords uint8

const (
	zweighted zkeywords = 1 << iota // WEIGHTS and AGGREGATE
	zscored                         // WITHSCORES
	zlimited                        // LIMIT
)

// zinputs is the arguments of a command that combines sets.
type zinputs struct {
	keys       []string
	options    command.ZCombineOptions
	withScores bool
	limit      int
}

// read reads "numkeys key... option..." from argument at on.
func (in *zinputs) read(c *Call, at int, allowed zkeywords) error {
	n, err := c.Index(at)
	switch {
	case err != nil:
		return err
	case n < 1:
		return Errorf("at least 1 input key is needed for '%s' command", c.Spec.Name)
	case n >= len(c.Args)-at:
		return ErrSyntax
	}
	in.keys = c.Args[at+1 : at+1+n]
	if invalid := in.readOptions(c, at+1+n, allowed); invalid != nil {
		// Redis checks the keys' types before it reads the options.
		_, wrongType := c.DB.ZInterCard(1, in.keys...)
		return cmp.Or(wrongType, invalid)
	}
	return nil
}

func (in *zinputs) readOptions(c *Call, i int, allowed zkeywords) (err error) {
	for ; i < len(c.Args) && err == nil; i++ {
		switch values := len(c.Args) - i - 1; {
		case allowed&zweighted != 0 && c.Is(i, "WEIGHTS") && values >= len(in.keys):
			in.options.Weights = make([]float64, len(in.keys))
			for k := range in.keys {
				i++
				if in.options.Weights[k], err = c.Float(i); err != nil {
					return ReplyError("ERR weight value is not a float")
				}
			}
		case allowed&zweighted != 0 && c.Is(i, "AGGREGATE"):
			i++
			in.options.Aggregate, err = zaggregate(c, i)
		case allowed&zscored != 0 && c.Is(i, "WITHSCORES"):
			in.withScores = true
		case allowed&zlimited != 0 && c.Is(i, "LIMIT") && values >= 1:
			i++
			in.limit, err = c.AtLeast(i, 0, "ERR LIMIT can't be negative")
		default:
			err = ErrSyntax
		}
	}
	return err
}

func zaggregate(c *Call, i int) (command.ZAggregate, error) {
	switch {
	case c.Is(i, "SUM"):
		return command.AggregateSum, nil
	case c.Is(i, "MIN"):
		return command.AggregateMin, nil
	case c.Is(i, "MAX"):
		return command.AggregateMax, nil
	}
	return 0, ErrSyntax
}
