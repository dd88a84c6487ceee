package dispatch

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/persist"
)

const (
	errDumpFooter ReplyError = "ERR DUMP payload version or checksum are wrong"

	dumpFooterSize = 10
)

func init() {
	register(
		Spec{Name: "dump", Arity: 2, Flags: ReadOnly, Keys: FirstKey, Run: dump},
		Spec{Name: "restore", Arity: -4, Flags: Write | DenyOOM, Keys: FirstKey, Run: restore, Errors: []ErrorText{
			{command.ErrBusyKey, "BUSYKEY Target key name already exists."},
			{persist.ErrChecksum, errDumpFooter},
			{persist.ErrVersion, errDumpFooter},
			{persist.ErrCorrupt, "ERR Bad data format"},
		}},
	)
}

func dump(c *Call) error { return c.ReplyBulk(c.DB.Dump(c.Args[1])) }

func restore(c *Call) error {
	options, absolute, err := restoreOptions(c)
	if err != nil {
		return err
	}
	// A busy key comes before a bad TTL, so the command has to be the one to refuse it.
	ttl, badTTL := c.Int(2)
	switch {
	case badTTL != nil || ttl < 0:
		options.Expiry, badTTL = command.ExpiresInMillis(-1), cmp.Or(badTTL, Errorf("Invalid TTL value, must be >= 0"))
	case ttl > 0 && absolute:
		options.Expiry = command.ExpiresAt(time.UnixMilli(ttl))
	case ttl > 0:
		options.Expiry = command.ExpiresInMillis(ttl)
	}
	switch err = c.DB.RestoreWith(c.Args[1], c.Args[3], options); {
	case badTTL != nil && errors.Is(err, command.ErrInvalidTTL):
		return badTTL
	case len(c.Args[3]) <= dumpFooterSize && errors.Is(err, persist.ErrCorrupt):
		return errDumpFooter
	}
	return c.ReplyOK(err)
}

func restoreOptions(c *Call) (o command.RestoreOptions, absolute bool, err error) {
	for i, hasIdle := 4, false; i < len(c.Args) && err == nil; i++ {
		var n int64
		switch hasValue := i+1 < len(c.Args); {
		case c.Is(i, "REPLACE"):
			o.Replace = true
		case c.Is(i, "ABSTTL"):
			absolute = true
		case c.Is(i, "IDLETIME") && hasValue && o.Freq == nil:
			i++
			if n, err = c.Int(i); n < 0 {
				err = Errorf("Invalid IDLETIME value, must be >= 0")
			}
			o.IdleTime, hasIdle = codec.Seconds(uint64(n)), true
		case c.Is(i, "FREQ") && hasValue && !hasIdle:
			i++
			if n, err = c.Int(i); n < 0 || n > math.MaxUint8 {
				err = Errorf("Invalid FREQ value, must be >= 0 and <= 255")
			}
			o.Freq = new(uint8(n))
		default:
			err = ErrSyntax
		}
	}
	return o, absolute, err
}
