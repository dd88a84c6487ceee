package dispatch

import "github.com/redkit/redkit/command"

// scanCollection reads "key cursor [option...]" for the scan of one collection, and lets step reply.
// Redis reads the options only once it has found the collection, so size decides whether bad ones matter.
func (c *Call) scanCollection(size func(key string) (int, error), step func(cursor uint64, options command.ScanOptions, noValues bool) error) error {
	cursor, err := c.Cursor(2)
	if err != nil {
		return err
	}
	noValues := false
	options, invalid := c.ScanOptions(3, func(i int) (int, error) {
		switch {
		case !c.Is(i, "NOVALUES"):
			return 0, nil
		case !c.Is(0, "HSCAN"):
			return 0, ReplyError("ERR NOVALUES option can only be used in HSCAN")
		}
		noValues = true
		return 1, nil
	})
	if invalid == nil {
		return step(cursor, options, noValues)
	}
	if n, err := size(c.Args[1]); n == 0 {
		c.StartScanReply(0)
		return c.ReplyBulks(nil, err)
	}
	return invalid
}
