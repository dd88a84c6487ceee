package keyspace

import (
	"errors"
	"fmt"
	"strings"

	"github.com/redkit/redkit/internal/alloc"
	"github.com/redkit/redkit/resp"
)

// Library is the source of some functions, which belong to the store and not to a database.
type Library struct{ Name, Engine, Code string }

const luaEngine = "LUA"

// Foreign reports whether the library is for another engine than Lua, as Valkey's modules add.
func (l Library) Foreign() bool { return l.Engine != luaEngine }

// maxHeader bounds the first line of a library.
const maxHeader = 4096

// ParseLibrary reads the first line of a library, such as "#!lua name=jobs", and keeps
// code. It runs nothing. Its errors have the words that Redis replies with.
//
//nolint:staticcheck // Those words start with a capital.
func ParseLibrary(code string) (Library, error) {
	header, _, whole := strings.Cut(code[:min(len(code), maxHeader)], "\n")
	switch {
	case strings.HasPrefix(header, "\ufeff"), strings.HasPrefix(header, "\xff\xfe"), strings.HasPrefix(header, "\xfe\xff"):
		return Library{}, errors.New("Missing library metadata: the code starts with a byte order mark, so save it as UTF-8 without one")
	case !strings.HasPrefix(header, "#!"):
		return Library{}, errors.New("Missing library metadata")
	case !whole && strings.Contains(header, "\r"):
		return Library{}, errors.New("Invalid library metadata: the first line must end in LF or CRLF")
	}
	words, err := resp.Split([]byte(header))
	if !whole || err != nil {
		return Library{}, errors.New("Invalid library metadata")
	}
	library, named := Library{Engine: luaEngine, Code: code}, false
	for _, word := range words[1:] {
		key, value, ok := strings.Cut(string(word), "=")
		switch {
		case !ok || !strings.EqualFold(key, "name"):
			return Library{}, fmt.Errorf("Invalid metadata value given: %s", word)
		case named:
			return Library{}, errors.New("Invalid metadata value, name argument was given multiple times")
		}
		library.Name, named = strings.Clone(value), true
	}
	if !named {
		return Library{}, errors.New("Library name was not given")
	}
	if err := CheckFunctionName(library.Name); err != nil {
		return Library{}, err
	}
	if engine := string(words[0][len("#!"):]); !strings.EqualFold(engine, luaEngine) {
		library.Engine = engine
	}
	return library, nil
}

// CheckFunctionName returns an error unless a library or a function may have this name.
func CheckFunctionName(name string) error {
	if name == "" || strings.Trim(name, "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") != "" {
		return errors.New("Library names can only contain letters, numbers, or underscores(_) and must be at least one character long")
	}
	return nil
}

// weighLibraries counts them as fixed, since nothing evicts a library.
func weighLibraries(libraries []Library) (t tally) {
	t.addValue(int64(len(libraries)*alloc.Of[Library]()), true)
	for _, library := range libraries {
		t.addValue(int64(alloc.Size(len(library.Name))+alloc.Size(len(library.Code))), true)
	}
	return t
}

// Libraries returns the store's libraries. The slice never changes. The op is wide.
func (op *Op) Libraries() []Library { return op.store.libraries }

// ReserveLibraries checks that the store has room for these libraries in place of its own. The op is wide.
func (op *Op) ReserveLibraries(libraries []Library) error {
	growth := weighLibraries(libraries).minus(weighLibraries(op.store.libraries))
	if growth.bytes <= 0 || !op.Capped() {
		return nil
	}
	s := op.store
	if s.fixed.bytes.Add(growth.bytes)+s.evictorBytes() > s.settings.maxBytes {
		s.fixed.bytes.Add(-growth.bytes)
		return ErrOutOfMemory
	}
	op.reserved.add(growth)
	return nil
}

// SetLibraries replaces the store's libraries, and keeps the slice. The op is wide.
func (op *Op) SetLibraries(libraries []Library) {
	s, t := op.store, op.txn
	if t.undoing && t.oldLibraries == nil {
		t.oldLibraries = new(s.libraries)
	}
	t.hold(0) // a transaction counts its changes in a stripe that it holds
	s.stripes[0].changes++
	t.wrote = true
	op.delta.add(weighLibraries(libraries).minus(weighLibraries(s.libraries)))
	s.libraries = libraries
}
