package command

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/number"
	"github.com/redkit/redkit/internal/view"
)

// IncrBy adds n to the integer in a key's string, and returns the sum. A missing
// key counts as 0, and a TTL is kept. It fails with ErrNotInteger or ErrOverflow. O(1).
func (c *Commands) IncrBy(key string, n int64) (sum int64, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "INCRBY", key); err != nil {
		return 0, err
	}
	defer op.Close(&err)
	text, found, err := op.PeekText(key)
	if err != nil {
		return 0, err
	}
	if sum, err = addToInteger(text, found, n); err != nil {
		return 0, err
	}
	var digits [number.MaxIntLen]byte
	deadline, _ := op.Deadline(key)
	if err = op.SetText(key, view.String(strconv.AppendInt(digits[:0], sum, 10)), deadline); err != nil {
		return 0, err
	}
	op.Log("INCRBY", key)
	op.LogInt(n)
	op.Changed(key, "incrby")
	return sum, nil
}

// addToInteger adds n to a counter's text, which counts as 0 unless it was found.
func addToInteger(text string, found bool, n int64) (int64, error) {
	if !found {
		return n, nil
	}
	current, ok := number.ParseInt(text)
	if !ok {
		return 0, ErrNotInteger
	}
	sum := current + n
	if (sum < current) != (n < 0) {
		return 0, ErrOverflow
	}
	return sum, nil
}

// Incr is [Commands.IncrBy] with 1.
func (c *Commands) Incr(key string) (int64, error) { return c.IncrBy(key, 1) }

// Decr is [Commands.IncrBy] with -1.
func (c *Commands) Decr(key string) (int64, error) { return c.IncrBy(key, -1) }

// DecrBy is [Commands.IncrBy] with -n. The least int64 has no opposite, and is ErrOverflow.
func (c *Commands) DecrBy(key string, n int64) (int64, error) {
	if n == math.MinInt64 {
		return 0, &Error{Command: "DECRBY", Key: strings.Clone(key), Err: ErrOverflow}
	}
	return c.IncrBy(key, -n)
}

// IncrByFloat is [Commands.IncrByDecimal] with float64s. A sum that is stored
// but is too large for a float64 comes back as an infinity.
func (c *Commands) IncrByFloat(key string, n float64) (sum float64, err error) {
	text, err := c.IncrByDecimal(key, strconv.FormatFloat(n, 'g', -1, 64))
	sum, _ = strconv.ParseFloat(text, 64)
	return sum, err
}

// IncrByDecimal is INCRBYFLOAT. It adds a number to the one in a key's string,
// and returns the new string, which has up to 17 decimal places: 0.1 and 0.2 make
// "0.3". A missing key counts as 0, and a TTL is kept. It fails with ErrNotFloat
// or ErrNaN. O(1).
func (c *Commands) IncrByDecimal(key, n string) (sum string, err error) {
	var op keyspace.Op
	if err = c.handle().Write(&op, "INCRBYFLOAT", key); err != nil {
		return "", err
	}
	defer op.Close(&err)
	text, found, err := op.PeekText(key)
	if err != nil {
		return "", err
	}
	if sum, err = addToDecimal(text, found, n); err != nil {
		return "", err
	}
	if err = replaceText(&op, key, sum, "incrbyfloat"); err != nil {
		return "", err
	}
	return sum, nil
}

// addToDecimal is addToInteger for INCRBYFLOAT.
func addToDecimal(text string, found bool, n string) (string, error) {
	if !found {
		text = "0"
	}
	sum, err := number.AddDecimal(text, n)
	switch {
	case errors.Is(err, number.ErrNotFinite):
		return "", ErrNaN
	case err != nil:
		return "", ErrNotFloat
	}
	return sum, nil
}
