package persist

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

const lastSlot = 16383

// ReaderOptions configures a [Reader]. The zero value behaves as Redis does.
type ReaderOptions struct {
	// RequireChecksum refuses a file that has no checksum, because it is older
	// than version 5 or was saved with checksums off. One that is there is always checked.
	RequireChecksum bool
	// SkipUnsupported gives a [KindUnsupported] record in place of an [UnsupportedError].
	SkipUnsupported bool
}

// Reader reads the records of an RDB file in order. It is for one goroutine at a time.
type Reader struct {
	src     source
	options ReaderOptions
	version int
	db      int

	record Record
	key    []byte // record.Key, copied because reading the value moves the buffer
	named  bool   // whether a failure belongs to that key
	value  collection
	nodes  []streamNode // of the record's stream
	cursor nodeCursor

	repacked listpackBuilder

	err error // what Next returns from now on
}

// NewReader reads the header of the file in r. The Reader does its own
// buffering, and never waits for bytes beyond the end of the file.
func NewReader(r io.Reader, options ReaderOptions) (*Reader, error) {
	reader := &Reader{src: source{in: r}, options: options}
	reader.readHeader()
	if err := reader.failure(); err != nil {
		return nil, err
	}
	return reader, nil
}

func (r *Reader) readHeader() {
	text := string(r.src.take(headerSize))
	digits, valkey := strings.CutPrefix(text, valkeyMagic)
	if !valkey {
		digits = strings.TrimPrefix(text, redisMagic)
	}
	version, err := strconv.ParseUint(digits, 10, 16)
	r.version = int(version)
	switch {
	case err != nil || digits == text:
		r.src.corrupt(fmt.Errorf("an RDB file does not start with %q", text))
	case valkey && version != valkeyVersion, !valkey && (version < 1 || version > lastRedisVersion):
		r.src.fail(fmt.Errorf("%w %s", ErrVersion, text))
	}
}

// Version returns the file's version: 1 to 14 for Redis's format, 80 for Valkey's.
func (r *Reader) Version() int { return r.version }

func (r *Reader) isValkey() bool { return r.version == valkeyVersion }

// Offset returns how many bytes of the file have been read, not counting read-ahead.
func (r *Reader) Offset() int64 { return r.src.offset() }

// Rest returns what follows the file in the source, such as the commands of an
// append-only log. Call it once, after Next has returned io.EOF.
func (r *Reader) Rest() io.Reader {
	return io.MultiReader(bytes.NewReader(r.src.buf[r.src.pos:]), r.src.in)
}

// Next returns the next record. It first reads and checks whatever the caller
// left of the last one, so calling it until it fails checks a whole file.
//
// It returns io.EOF at the end of a file whose checksum is right. Any other
// error is a [*ReadError]. Later calls return the same error.
func (r *Reader) Next() (*Record, error) {
	if r.value.unread() {
		r.skipElements()
	}
	if r.err == nil && r.src.err == nil {
		r.record = Record{DB: r.db, reader: r}
		r.named, r.nodes = false, nil
		r.readRecord()
	}
	if err := r.failure(); err != nil {
		return nil, err
	}
	return &r.record, nil
}

// failure returns the error that has stopped the reader, if any.
func (r *Reader) failure() error {
	if r.src.err != nil && r.err == nil {
		r.adoptFailure()
	}
	return r.err
}

func (r *Reader) adoptFailure() {
	if r.named {
		r.src.err.Err = inKey(string(r.key), r.src.err.Err)
	}
	r.err = r.src.err
}

func (r *Reader) readRecord() {
	src, meta := &r.src, &r.record.Meta
	for {
		switch code := src.byte(); {
		case code < codeKeyMetadata:
			r.readKey(code)
			return
		case code == codeExpiry:
			meta.ExpireAt, meta.HasExpiry = src.int(8), true
		case code == codeExpirySeconds:
			meta.ExpireAt, meta.HasExpiry = src.int(4)*1000, true
		case code == codeIdle:
			meta.Idle, meta.HasIdle = src.length(), true
		case code == codeFrequency:
			meta.Frequency, meta.HasFrequency = src.byte(), true
		default:
			r.readNote(code)
			return
		}
	}
}

func (r *Reader) readName() {
	r.key = append(r.key[:0], r.src.string()...)
	r.record.Key = r.key
}

func (r *Reader) readKey(code byte) {
	if formats[code].typ == 0 && code != codeEarlyModule && code != codeModule && code != codeArray {
		r.readUnsupported(code)
		return
	}
	r.readName()
	r.named = r.src.err == nil
	r.readValue(code)
}

// readValue reads a string, or the start of a collection.
func (r *Reader) readValue(code byte) {
	record, format := &r.record, formats[code]
	record.Kind, record.Type, record.Encoding = KindKey, format.typ, format.encoding
	switch format.typ {
	case 0:
		r.readUnsupported(code)
	case Stream:
		r.readStream(code)
	case String:
		record.Value = r.src.string()
	default:
		r.openCollection(code)
	}
}

// readNote reads a record that is not a key.
func (r *Reader) readNote(code byte) {
	src, record := &r.src, &r.record
	switch code {
	case codeAux:
		record.Kind = KindAux
		r.readName()
		record.Value = src.string()
	case codeSelect:
		r.db = src.atMost(src.length(), math.MaxInt32, "database number")
		record.Kind, record.DB = KindSelect, r.db
	case codeResize:
		record.Kind, record.Count, record.Expiring = KindResize, src.length(), src.length()
	case codeSlot:
		record.Slot = src.atMost(src.length(), lastSlot, "slot number")
		record.Kind, record.Count, record.Expiring = KindSlot, src.length(), src.length()
	case codeEnd:
		r.readChecksum()
	case codeFunction:
		record.Kind, record.Value = KindLibrary, src.string()
	default:
		r.readUnsupported(code)
	}
	if record.Meta != (Meta{}) && !r.named {
		src.corrupt(errors.New("an expiry, idle time or frequency has no key"))
	}
	if code == codeEnd && src.err == nil {
		r.err = io.EOF
	}
}

func (r *Reader) readChecksum() {
	r.src.discardRead()
	computed := r.src.crc
	var stored uint64
	if r.version >= firstChecksumVersion {
		stored = uint64(r.src.int(checksumSize))
	}
	if stored == 0 && r.options.RequireChecksum {
		r.src.fail(fmt.Errorf("%w is missing", ErrChecksum))
	}
	r.src.verify(stored, computed)
}

// verify compares checksums. A stored zero means that the writer computed none.
func (s *source) verify(stored, computed uint64) {
	if stored != 0 && stored != computed {
		s.fail(fmt.Errorf("%w is %016x, but the data gives %016x", ErrChecksum, stored, computed))
	}
}
