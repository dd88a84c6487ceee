package dispatch

import (
	"math"
	"time"

	"github.com/redkit/redkit/command"
)

func init() {
	for name, form := range map[string]timeForm{"expire": inSeconds, "pexpire": inMillis, "expireat": atSeconds, "pexpireat": atMillis} {
		register(Spec{Name: name, Arity: -3, Flags: Write | Fast, Keys: FirstKey, Run: form.expire})
	}
	for name, form := range map[string]timeForm{"ttl": inSeconds, "pttl": inMillis, "expiretime": atSeconds, "pexpiretime": atMillis} {
		register(Spec{Name: name, Arity: 2, Flags: ReadOnly | Fast, Keys: FirstKey, Run: form.ttl})
	}
	register(Spec{Name: "persist", Arity: 2, Flags: Write | Fast, Keys: FirstKey, Run: expirePersist})
}

// timeForm is one of the four ways to write an expiry as an integer.
type timeForm struct {
	unit     int64 // in milliseconds
	absolute bool  // counted from 1970, not from now
}

var (
	inSeconds = timeForm{1000, false}
	inMillis  = timeForm{1, false}
	atSeconds = timeForm{1000, true}
	atMillis  = timeForm{1, true}
)

// read returns argument i as an expiry.
func (f timeForm) read(c *Call, i int) (command.Expiry, error) {
	n, err := c.Int(i)
	switch {
	case err != nil:
		return command.Expiry{}, err
	case n > math.MaxInt64/f.unit || n < math.MinInt64/f.unit:
		return command.Expiry{}, command.ErrInvalidTTL
	case f.absolute:
		return command.ExpiresAt(time.UnixMilli(n * f.unit)), nil
	}
	return command.ExpiresInMillis(n * f.unit), nil
}

// expireOption sets the condition that argument i names, and reports whether it names one.
func (c *Call) expireOption(i int, o *command.ExpireOptions) bool {
	switch {
	case c.Is(i, "NX"):
		o.NX = true
	case c.Is(i, "XX"):
		o.XX = true
	case c.Is(i, "GT"):
		o.GT = true
	case c.Is(i, "LT"):
		o.LT = true
	default:
		return false
	}
	return true
}

func (f timeForm) expire(c *Call) error {
	var o command.ExpireOptions
	for i := 3; i < len(c.Args); i++ {
		if !c.expireOption(i, &o) {
			return Errorf("Unsupported option %s", quoted(c.Args[i], maxQuoted))
		}
	}
	switch {
	case o.NX && (o.XX || o.GT || o.LT):
		return ReplyError("ERR NX and XX, GT or LT options at the same time are not compatible")
	case o.GT && o.LT:
		return ReplyError("ERR GT and LT options at the same time are not compatible")
	}
	expiry, err := f.read(c, 2)
	if err != nil {
		return err
	}
	return c.ReplyBool(c.DB.ExpireWith(c.Args[1], expiry, o))
}

// millis returns a deadline, or the time that is left until it.
func (f timeForm) millis(life command.Lifetime) int64 {
	if f.absolute {
		return life.Deadline.UnixMilli()
	}
	return life.Deadline.UnixMilli() - life.Now.UnixMilli()
}

func (f timeForm) ttl(c *Call) error {
	life, err := c.DB.Lifetime(c.Args[1])
	switch {
	case !life.Exists:
		return c.ReplyInt(-2, err)
	case !life.Expires:
		return c.ReplyInt(-1, err)
	}
	millis := f.millis(life)
	return c.ReplyInt64(millis/f.unit+millis%f.unit*2/f.unit, err) // to the nearest unit, without overflow
}

func expirePersist(c *Call) error { return c.ReplyBool(c.DB.Persist(c.Args[1])) }
