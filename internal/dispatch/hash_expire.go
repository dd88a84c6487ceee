package dispatch

import (
	"math"
	"slices"
	"strconv"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/hash"
)

func init() {
	const write, read = Write | Fast, ReadOnly | Fast
	for name, form := range map[string]timeForm{"hexpire": inSeconds, "hpexpire": inMillis, "hexpireat": atSeconds, "hpexpireat": atMillis} {
		register(Spec{Name: name, Arity: -6, Flags: write, Keys: FirstKey, Run: form.hashExpire})
	}
	for name, form := range map[string]timeForm{"httl": inSeconds, "hpttl": inMillis, "hexpiretime": atSeconds, "hpexpiretime": atMillis} {
		register(Spec{Name: name, Arity: -5, Flags: read, Keys: FirstKey, Run: form.hashTTL})
	}
	register(
		Spec{Name: "hpersist", Arity: -5, Flags: write, Keys: FirstKey, Run: hashPersist},
		Spec{Name: "hgetdel", Arity: -5, Flags: write, Keys: FirstKey, Run: hashGetDel},
		Spec{Name: "hgetex", Arity: -5, Flags: write, Keys: FirstKey, Run: hashGetEx},
		Spec{Name: "hsetex", Arity: -6, Flags: write | DenyOOM, Keys: FirstKey, Run: hashSetEx},
	)
}

// What a reply says of a field in place of a result.
const (
	hashNoField = -2
	hashNoTTL   = -1
)

// hashTypeFirst returns an error in the arguments, unless the key is of the wrong type, which Redis checks first.
func hashTypeFirst(c *Call, invalid error) error {
	if _, err := c.DB.HLen(c.Args[1]); err != nil {
		return err
	}
	return invalid
}

// readForField returns argument i as a field's expiry, which has a narrower range than a key's.
func (f timeForm) readForField(c *Call, i int) (command.Expiry, error) {
	n, err := c.Int(i)
	latest := int64(hash.MaxDeadline)
	if !f.absolute {
		latest -= c.handle.Store().Now()
	}
	switch {
	case err != nil:
		return command.Expiry{}, err
	case n < 0:
		return command.Expiry{}, ReplyError("ERR invalid expire time, must be >= 0")
	case n > latest/f.unit:
		return command.Expiry{}, command.ErrInvalidTTL
	}
	return f.read(c, i)
}

// hashLastFields reads "FIELDS count field..." as all that follows the key.
func hashLastFields(c *Call) ([]string, error) {
	count, err := c.AtLeast(3, 1, "ERR Number of fields must be a positive integer")
	switch {
	case !c.Is(2, "FIELDS"):
		err = ReplyError("ERR Mandatory argument FIELDS is missing or not at the right position")
	case err == nil && count != len(c.Args)-4:
		err = ReplyError("ERR The `numfields` parameter must match the number of arguments")
	}
	if err != nil {
		return nil, hashTypeFirst(c, err)
	}
	return c.Args[4:], nil
}

// hashSyntax is how a command has "FIELDS count field..." anywhere among its options.
type hashSyntax struct {
	from     int        // the first argument that may be either
	width    int        // arguments for each field
	badCount ReplyError // for a count that is not a positive 32-bit integer
	tooShort ReplyError // if set, for FIELDS with fewer than two arguments after it
}

// read returns the arguments of the fields. It passes any other to option, which
// returns how many it has taken: none for one that it does not know.
func (s hashSyntax) read(c *Call, option func(i int) (taken int, err error)) (fields []string, err error) {
	for i := s.from; i < len(c.Args); {
		taken := 0
		switch {
		case !c.Is(i, "FIELDS"):
			if taken, err = option(i); err == nil && taken == 0 {
				err = Errorf("unknown argument: %s", quoted(c.Args[i], len(c.Args[i])))
			}
		case fields != nil:
			err = ReplyError("ERR FIELDS keyword specified multiple times")
		default:
			fields, err = s.fieldsAt(c, i)
			taken = 2 + len(fields)
		}
		if err != nil {
			return nil, err
		}
		i += taken
	}
	if fields == nil {
		return nil, ReplyError("ERR missing FIELDS argument")
	}
	return fields, nil
}

func (s hashSyntax) fieldsAt(c *Call, i int) ([]string, error) {
	switch {
	case i+2 >= len(c.Args) && s.tooShort != "":
		return nil, s.tooShort
	case i+1 == len(c.Args):
		return nil, c.WrongArity()
	}
	count, err := c.Between(i+1, 1, math.MaxInt32)
	rest := c.Args[i+2:]
	switch {
	case err != nil:
		return nil, s.badCount
	case count > len(rest)/s.width:
		return nil, ReplyError("ERR wrong number of arguments")
	}
	return rest[:count*s.width], nil
}

func (f timeForm) hashExpire(c *Call) error { return f.hashExpireIf(c, 1) }

func (f timeForm) hashExpireIf(c *Call, maxConditions int) error {
	expiry, err := f.readForField(c, 2)
	if err != nil {
		return hashTypeFirst(c, err)
	}
	var o command.ExpireOptions
	conditions := 0
	fields, err := hashSyntax{
		from: 3, width: 1,
		badCount: "ERR Parameter `numFields` should be greater than 0",
		tooShort: "ERR FIELDS requires at least numfields and one field argument",
	}.read(c, func(i int) (int, error) {
		before := o
		if !c.expireOption(i, &o) {
			return 0, nil
		}
		if o != before {
			conditions++
		}
		return 1, nil
	})
	if err == nil && conditions > maxConditions {
		err = ReplyError("ERR Multiple condition flags specified")
	}
	if err != nil {
		return hashTypeFirst(c, err)
	}
	outcomes, err := c.DB.HExpireWith(c.Args[1], expiry, o, fields...)
	return hashReplyOutcomes(c, 0, outcomes, err)
}

func hashPersist(c *Call) error {
	fields, err := hashLastFields(c)
	if err != nil {
		return err
	}
	outcomes, err := c.DB.HPersist(c.Args[1], fields...)
	return hashReplyOutcomes(c, hashNoTTL, outcomes, err)
}

func hashReplyOutcomes(c *Call, skipped int64, outcomes []command.FieldOutcome, err error) error {
	codes := [...]int64{command.FieldMissing: hashNoField, command.FieldSkipped: skipped, command.FieldUpdated: 1, command.FieldDeleted: 2}
	c.Out.Array(len(outcomes))
	for _, outcome := range outcomes {
		c.Out.Int(codes[outcome])
	}
	return err
}

func (f timeForm) hashTTL(c *Call) error {
	fields, err := hashLastFields(c)
	if err != nil {
		return err
	}
	lives, err := c.DB.HLifetimes(c.Args[1], fields...)
	c.Out.Array(len(lives))
	for _, life := range lives {
		switch {
		case !life.Exists:
			c.Out.Int(hashNoField)
		case !life.Expires:
			c.Out.Int(hashNoTTL)
		default:
			c.Out.Int((f.millis(life) + f.unit - 1) / f.unit) // rounded up, unlike a key's
		}
	}
	return err
}

func hashGetDel(c *Call) error {
	fields, err := hashLastFields(c)
	if err != nil {
		return err
	}
	return c.replyOptionals(c.DB.HGetDel(c.Args[1], fields...))
}

// hashExpiryOption is EX, PX, EXAT or PXAT with a time, or the one other keyword that can stand in their place.
type hashExpiryOption struct {
	keyword string
	means   command.Expiry
	expiry  command.Expiry
	given   bool
}

func (o *hashExpiryOption) read(c *Call, i int) (taken int, err error) {
	option, ok := c.expiryKeyword(i, o.keyword)
	switch {
	case !ok:
		return 0, nil
	case o.given:
		return 0, Errorf("Only one of EX, PX, EXAT, PXAT or %s arguments can be specified", o.keyword)
	case option.at == 0:
		o.given, o.expiry = true, o.means
		return 1, nil
	case option.at == len(c.Args):
		return 0, ReplyError("ERR missing expire time")
	}
	o.given = true
	o.expiry, err = option.form.readForField(c, option.at)
	return 2, err
}

const errFieldCount ReplyError = "ERR invalid number of fields"

func hashGetEx(c *Call) error {
	option := hashExpiryOption{keyword: "PERSIST", expiry: command.KeepTTL()}
	fields, err := hashSyntax{from: 2, width: 1, badCount: errFieldCount}.read(c, func(i int) (int, error) { return option.read(c, i) })
	if err != nil {
		return hashTypeFirst(c, err)
	}
	return c.replyOptionals(c.DB.HGetEx(c.Args[1], option.expiry, fields...))
}

func hashSetEx(c *Call) error {
	var o command.HSetOptions
	option := hashExpiryOption{keyword: "KEEPTTL", means: command.KeepTTL()}
	pairs, err := hashSyntax{from: 2, width: 2, badCount: errFieldCount}.read(c, func(i int) (int, error) {
		switch {
		case !c.Is(i, "FNX") && !c.Is(i, "FXX"):
			return option.read(c, i)
		case o.FNX || o.FXX:
			return 0, ReplyError("ERR Only one of FXX or FNX arguments can be specified")
		}
		o.FNX, o.FXX = c.Is(i, "FNX"), c.Is(i, "FXX")
		return 1, nil
	})
	if err != nil {
		return err
	}
	o.Expiry = option.expiry
	return c.ReplyBool(c.DB.HSetWith(c.Args[1], o, hashFields(make([]command.Field, 0, 8), pairs)...))
}

// hashClampLogged brings the deadline at argument i within range, as Valkey logs any.
func hashClampLogged(c *Call, i int) {
	if deadline, err := c.Int(i); err == nil && deadline > hash.MaxDeadline {
		c.Args = slices.Clone(c.Args)
		c.Args[i] = strconv.FormatInt(hash.MaxDeadline, 10)
	}
}

// loggedAnyKeyword runs a handler whatever stands for FIELDS: Valkey does not check that word, and logs it as it came.
func loggedAnyKeyword(run func(*Call) error) func(*Call) error {
	return func(c *Call) error {
		if !c.Is(2, "FIELDS") {
			c.Args = slices.Concat(c.Args[:2], []string{"FIELDS"}, c.Args[3:])
		}
		return run(c)
	}
}

func loggedHPExpireAt(c *Call) error {
	hashClampLogged(c, 2)
	return atMillis.hashExpireIf(c, 2) // Valkey takes XX with GT or LT
}

// loggedHSetEx also takes Valkey's options before FIELDS: conditions on the key,
// and an expiry that is repeated, of which the last counts.
func loggedHSetEx(c *Call) error {
	var expiry []string
	i := 2
	for i+1 < len(c.Args) {
		if option, ok := c.expiryKeyword(i, "KEEPTTL"); ok {
			end := max(i, option.at) + 1
			hashClampLogged(c, end-1)
			expiry, i = c.Args[i:end], end
		} else if c.isAny(i, "NX", "XX", "FNX", "FXX") {
			i++
		} else {
			break
		}
	}
	if i > 2+len(expiry) {
		c.Args = slices.Concat(c.Args[:2], expiry, c.Args[i:])
	}
	return hashSetEx(c)
}
