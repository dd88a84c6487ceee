package durable

import (
	"io"

	"github.com/redkit/redkit/internal/codec"
	"github.com/redkit/redkit/persist"
)

// EachRecord reads a snapshot to its end, and returns what follows it. It checks function libraries
// too: one of another engine than Lua is unsupported and, if that is skipped, its record keeps its Value.
func EachRecord(r io.Reader, options persist.ReaderOptions, visit func(*persist.Record) error) (rest io.Reader, err error) {
	file, err := persist.NewReader(r, options)
	var libraries codec.Libraries
	for err == nil {
		var record *persist.Record
		switch record, err = file.Next(); {
		case err == io.EOF: //nolint:errorlint // only the bare value is the good end
			return file.Rest(), nil
		case err != nil:
			return nil, err
		case record.Kind == persist.KindLibrary:
			if err = checkLibrary(&libraries, record, options.SkipUnsupported); err != nil {
				return nil, &persist.ReadError{Offset: file.Offset(), Err: err}
			}
		}
		err = visit(record)
	}
	return nil, err
}

func checkLibrary(seen *codec.Libraries, r *persist.Record, skip bool) error {
	library, err := seen.Add(string(r.Value))
	switch {
	case err != nil, !library.Foreign():
		return err
	case !skip:
		return codec.Foreign(library)
	}
	r.Kind, r.Unsupported = persist.KindUnsupported, codec.Foreign(library)
	return nil
}
