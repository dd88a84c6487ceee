package persist

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// ErrTarget means that the chosen [Target] cannot hold the data.
var ErrTarget = errors.New("the target format cannot hold the data")

// Target is the format to write, named for the first server that loads it. Its value is the RDB version.
type Target uint8

// The targets. Redis loads the formats of earlier Redis versions. Valkey loads
// Redis70, Redis72 and its own, which no Redis does.
const (
	// AnyTarget is Redis70 if that holds the data, and otherwise the oldest of
	// Redis's formats that does. A file's header comes before its data, so a
	// [Writer] takes it for Redis70 unless it has [WriterOptions.FieldTTLs].
	AnyTarget Target = 0

	Redis70  Target = 10 // holds everything but hash-field TTLs
	Redis72  Target = 11 // likewise
	Redis74  Target = 12
	Redis86  Target = 13
	Redis88  Target = 14
	Valkey91 Target = 80
)

var targets = [...]struct {
	Target
	name string
}{
	{AnyTarget, "any"}, {Redis70, "redis-7.0"}, {Redis72, "redis-7.2"}, {Redis74, "redis-7.4"},
	{Redis86, "redis-8.6"}, {Redis88, "redis-8.8"}, {Valkey91, "valkey-9.1"},
}

// String returns a name such as "any", "redis-7.4" or "valkey-9.1".
func (t Target) String() string {
	if name, err := t.MarshalText(); err == nil {
		return string(name)
	}
	return enumName(nil, uint8(t))
}

// MarshalText returns the target's name. It fails for a value that is no target.
func (t Target) MarshalText() ([]byte, error) {
	for _, known := range targets {
		if known.Target == t {
			return []byte(known.name), nil
		}
	}
	return nil, fmt.Errorf("there is no target %d", uint8(t))
}

// UnmarshalText takes a target's name, in any letter case.
func (t *Target) UnmarshalText(name []byte) error {
	var names []string
	for _, known := range targets {
		if strings.EqualFold(known.name, string(name)) {
			*t = known.Target
			return nil
		}
		names = append(names, known.name)
	}
	return errors.New("the targets are " + strings.Join(names, ", "))
}

// HoldsFieldTTLs reports whether a file for this target can have hashes whose fields expire.
func (t Target) HoldsFieldTTLs() bool { return t >= Redis74 }

func (t Target) version() Target { return cmp.Or(t, Redis70) }

// version is that of the header. AnyTarget stays in the options, as a stream may need more than the header says.
func (o WriterOptions) version() Target {
	if o.Target == AnyTarget && o.FieldTTLs {
		return Redis74
	}
	return o.Target.version()
}

func (t Target) header() string {
	if t == Valkey91 {
		return fmt.Sprintf("%s%03d", valkeyMagic, uint8(t))
	}
	return fmt.Sprintf("%s%04d", redisMagic, uint8(t.version()))
}

// checkTarget fails on options that name no target.
func (e *Encoder) checkTarget() {
	if _, err := e.options.Target.MarshalText(); err != nil {
		e.fail(fmt.Errorf("persist: %w", err))
	}
}

// prefer gives a DUMP payload with no chosen target the one that its value needs.
func (e *Encoder) prefer(t Target) {
	if e.nameless && e.options.Target == AnyTarget {
		e.options.Target = t
	}
}
