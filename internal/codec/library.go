package codec

import (
	"fmt"

	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/view"
	"github.com/redkit/redkit/persist"
)

// Libraries gathers the function libraries of a file or a payload. The zero value has none.
type Libraries struct {
	List  []keyspace.Library
	names map[string]bool
}

// Add keeps a library's source, whatever its engine. The error for a bad header or a repeated name wraps [persist.ErrCorrupt].
func (l *Libraries) Add(source string) (keyspace.Library, error) {
	library, err := keyspace.ParseLibrary(source)
	if err != nil {
		return library, corrupt(fmt.Errorf("function library: %w", err))
	}
	if l.names[library.Name] {
		return library, repeated(library.Name)
	}
	if l.names == nil {
		l.names = map[string]bool{}
	}
	l.List, l.names[library.Name] = append(l.List, library), true
	return library, nil
}

// Foreign describes a library of another engine than Lua.
func Foreign(library keyspace.Library) *persist.UnsupportedError {
	return &persist.UnsupportedError{Type: fmt.Sprintf("function library %q of engine %.64q", library.Name, library.Engine)}
}

// DumpLibraries returns libraries as FUNCTION DUMP does.
func DumpLibraries(libraries []keyspace.Library) (payload string, err error) {
	sources := make([]string, len(libraries))
	for i, library := range libraries {
		sources[i] = library.Code
	}
	b, err := persist.AppendLibraries(nil, persist.WriterOptions{}, sources)
	return view.String(b), err
}

// RestoreLibraries returns the libraries in a FUNCTION DUMP payload. They share nothing with it.
func RestoreLibraries(payload string) ([]keyspace.Library, error) {
	sources, err := persist.ParseLibraries(view.Bytes(payload))
	var l Libraries
	for i := 0; i < len(sources) && err == nil; i++ {
		_, err = l.Add(sources[i])
	}
	if err != nil {
		return nil, err
	}
	return l.List, nil
}
