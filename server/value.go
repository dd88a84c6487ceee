package server

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/exp/constraints"

	"github.com/redkit/redkit/internal/number"
)

// value converts between a setting's text and its place in a Config. After an error from set, the Config is discarded.
type value struct {
	get func(*Config) string
	set func(*Config, string) error
}

func convert[T any](field func(*Config) *T, format func(T) string, parse func(string) (T, error)) value {
	return value{
		get: func(c *Config) string { return format(*field(c)) },
		set: func(c *Config, v string) (err error) {
			*field(c), err = parse(v)
			return err
		},
	}
}

func verbatim(v string) string { return v }

func text(field func(*Config) *string) value {
	return convert(field, verbatim, func(v string) (string, error) { return v, nil })
}

func path(field func(*Config) *string) value {
	return convert(field, verbatim, func(v string) (string, error) {
		if v == "" {
			return "", errors.New("argument can't be empty")
		}
		return v, nil
	})
}

func words(field func(*Config) *[]string) value {
	return convert(field, func(w []string) string { return strings.Join(w, " ") },
		func(v string) ([]string, error) { return strings.Fields(v), nil })
}

func named[T fmt.Stringer](parse func(string) (T, error), field func(*Config) *T) value {
	return convert(field, T.String, parse)
}

func choice[T comparable](field func(*Config) *T, names []string, values []T) value {
	format := func(v T) string { return names[max(0, slices.Index(values, v))] }
	return convert(field, format, func(v string) (none T, err error) {
		if i := slices.Index(names, strings.ToLower(v)); i >= 0 {
			return values[i], nil
		}
		return none, fmt.Errorf("argument(s) must be one of the following: %s", strings.Join(names, ", "))
	})
}

func oneOf(field func(*Config) *string, names ...string) value { return choice(field, names, names) }

func negated(field func(*Config) *bool) value {
	return choice(field, []string{"yes", "no"}, []bool{false, true})
}

func inRange(n, lo, hi int64) (int64, error) {
	if n < lo || n > hi {
		return 0, fmt.Errorf("argument must be between %d and %d inclusive", lo, hi)
	}
	return n, nil
}

func parseInteger(v string, lo, hi int64) (int64, error) {
	n, ok := number.ParseInt(v)
	if !ok {
		return 0, errors.New("argument couldn't be parsed into an integer")
	}
	return inRange(n, lo, hi)
}

// parseSize reads bytes: 1k is 1000 of them, and 1kb is 1024.
func parseSize(v string, lo, hi int64) (int64, error) {
	suffix := strings.TrimLeft(v, "0123456789")
	unit := map[string]int64{"": 1, "b": 1, "k": 1e3, "kb": 1 << 10, "m": 1e6, "mb": 1 << 20, "g": 1e9, "gb": 1 << 30}[strings.ToLower(suffix)]
	n, err := strconv.ParseInt(strings.TrimSuffix(v, suffix), 10, 64)
	if err != nil || unit == 0 || n > math.MaxInt64/unit {
		return 0, errors.New("argument must be a memory value")
	}
	return inRange(n*unit, lo, hi)
}

func numeric[T constraints.Signed](lo, hi int64, field func(*Config) *T, parse func(string, int64, int64) (int64, error)) value {
	return convert(field, func(n T) string { return strconv.FormatInt(int64(n), 10) }, func(v string) (T, error) {
		n, err := parse(v, lo, hi)
		return T(n), err
	})
}

func integer[T constraints.Signed](lo, hi int64, field func(*Config) *T) value {
	return numeric(lo, hi, field, parseInteger)
}

func size[T constraints.Signed](lo, hi int64, field func(*Config) *T) value {
	return numeric(lo, hi, field, parseSize)
}

// zeroIsDefault is for a field in which zero selects a default, and a negative number stands for Redis's zero.
func zeroIsDefault[T constraints.Signed](hi int64, byDefault, unit T, field func(*Config) *T) value {
	format := func(n T) string {
		if n == 0 {
			n = byDefault * unit
		}
		return strconv.FormatInt(int64(max(0, n)/unit), 10)
	}
	return convert(field, format, func(v string) (T, error) {
		n, err := parseInteger(v, 0, hi)
		if n == 0 {
			return -1, err
		}
		return T(n) * unit, err
	})
}

func only(wanted string) value {
	return value{
		get: func(*Config) string { return wanted },
		set: func(_ *Config, v string) error {
			switch {
			case strings.EqualFold(v, wanted):
				return nil
			case wanted == "":
				return errors.New("redkit does not implement it")
			}
			return fmt.Errorf("redkit implements only %q", wanted)
		},
	}
}

// remembered is for a setting with no effect, which clients still expect to read back.
func remembered(name, initial string) value {
	return value{
		get: func(c *Config) string {
			if v, ok := c.inert[name]; ok {
				return v
			}
			return initial
		},
		set: func(c *Config, v string) error {
			next := map[string]string{}
			maps.Copy(next, c.inert)
			next[name], c.inert = v, next
			return nil
		},
	}
}
