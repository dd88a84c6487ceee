package persist

import (
	"errors"
	"fmt"
)

// UnsupportedError names data that Redis or Valkey writes and this package does not read.
type UnsupportedError struct {
	// Type says what the data is, such as "array" or "module type vectorset".
	Type string
	// If HasKey, Key holds the data, in database DB. A key's name may be empty.
	HasKey bool
	Key    string
	DB     int
}

func (e *UnsupportedError) Error() string {
	return "unsupported type: " + e.Type
}

// Unwrap returns errors.ErrUnsupported.
func (e *UnsupportedError) Unwrap() error { return errors.ErrUnsupported }

// unsupported fails, or makes the record a [KindUnsupported]. The caller then reads past the data.
func (r *Reader) unsupported(what string) {
	err := &UnsupportedError{Type: what}
	if r.named {
		err.HasKey, err.Key, err.DB = true, string(r.key), r.db
	}
	if r.options.SkipUnsupported {
		r.record = Record{Kind: KindUnsupported, DB: r.db, Key: r.record.Key, Meta: r.record.Meta, Unsupported: err, reader: r}
	} else {
		r.src.fail(err)
	}
}

// readUnsupported deals with the data behind any code that is not read.
func (r *Reader) readUnsupported(code byte) {
	src := &r.src
	switch {
	case code == codeEarlyModule:
		r.options.SkipUnsupported = false // only its module can find its end
		r.unsupported("pre-release module type " + src.moduleName())
	case code == codeModule:
		r.unsupported("module type " + src.moduleName())
		src.skipModuleItems()
	case code == codeModuleAux:
		r.unsupported("data of module type " + src.moduleName())
		src.skipModuleItems()
	case code == codeArray:
		r.unsupported("array")
		src.skipArray()
	case code == codeEarlyFunction:
		r.unsupported("pre-release function")
		src.string() // its name
		src.string() // its engine
		if described := src.length(); described != 0 {
			src.string()
		}
		src.string() // its code
	case code == codeKeyMetadata && r.isValkey():
		r.unsupported("unfinished slot import")
		src.string() // the job's name
		for range src.times {
			src.length() // a range of slots
			src.length()
		}
	case code == codeKeyMetadata:
		r.readKeyWithMetadata()
	default:
		src.corrupt(fmt.Errorf("unknown type code %d", code))
	}
}

// readKeyWithMetadata reads what modules have attached to a key, and then that key.
func (r *Reader) readKeyWithMetadata() {
	const classSize = 4
	for range r.src.times {
		r.src.take(classSize)
		r.src.skipModuleItems()
	}
	code := r.src.byte()
	if code >= codeKeyMetadata {
		r.src.corrupt(errors.New("module metadata has no key"))
		return
	}
	if r.src.in != nil { // a payload has no name
		r.readKey(code)
		r.skipElements()
	}
	r.unsupported("key with module metadata")
}

// moduleName reads a module type's ID: nine characters of six bits, and a version of ten.
func (s *source) moduleName() string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	var name [9]byte
	id := s.length()
	for i := range name {
		name[i], id = alphabet[id>>58], id<<6
	}
	return string(name[:])
}

// skipModuleItems reads past tagged items, up to the tag that ends them.
func (s *source) skipModuleItems() {
	const end, signedInt, unsignedInt, float, double, text = 0, 1, 2, 3, 4, 5
	for {
		switch tag := s.length(); tag {
		case end:
			return
		case signedInt, unsignedInt:
			s.length()
		case float:
			s.take(4)
		case double:
			s.take(8)
		case text:
			s.string()
		default:
			s.corrupt(fmt.Errorf("unknown tag %d in a module's data", tag))
		}
	}
}

func (s *source) skipArray() {
	const text, integer, double, shortText = 0, 1, 2, 3
	count := s.length()
	if hasCursor := s.length(); hasCursor != 0 {
		s.length()
	}
	for ; count > 0 && s.err == nil; count-- {
		s.length() // the element's index
		switch tag := s.length(); tag {
		case text, shortText:
			s.string()
		case integer, double:
			s.take(8)
		default:
			s.corrupt(fmt.Errorf("unknown tag %d in an array", tag))
		}
	}
}
