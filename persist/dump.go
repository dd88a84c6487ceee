package persist

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// A DUMP payload ends with a two-byte version and a checksum.
const (
	versionSize    = 2
	dumpFooterSize = versionSize + checksumSize
)

// ParseDump reads what the DUMP command returns, as a [KindKey] record with no
// name. The record may refer to payload, which must not change meanwhile.
//
// The whole value is checked first, so reading the record's elements cannot
// fail. An empty collection is an error, as it is for RESTORE. Errors are of
// type [*ReadError]. Repeated fields and members are not detected.
func ParseDump(payload []byte) (*Record, error) { return new(DumpParser).Parse(payload) }

// DumpParser reads payloads one after the other, in the same memory. The zero value is ready to use.
type DumpParser struct{ reader Reader }

// Parse is [ParseDump]. The record is valid until the next call, but a string's Value outlasts that.
func (p *DumpParser) Parse(payload []byte) (*Record, error) {
	r := &p.reader
	expanded, repacked := r.src.expanded, r.repacked
	if r.record.Type == String {
		expanded = nil
	}
	*r = Reader{src: source{buf: payload, expanded: expanded}, repacked: repacked}
	body := r.openPayload(1)
	if r.src.err == nil {
		r.readDump(body)
	}
	if err := r.failure(); err != nil {
		return nil, err
	}
	return &r.record, nil
}

// openPayload checks a payload's footer, and returns what comes before it.
func (r *Reader) openPayload(minSize int) (body []byte) {
	payload := r.src.buf
	body = r.src.take(max(minSize, len(payload)-dumpFooterSize))
	r.version = int(uint16(r.src.int(versionSize)))
	stored := uint64(r.src.int(checksumSize))
	if r.src.err == nil {
		r.src.verify(stored, updateChecksum(0, payload[:len(payload)-checksumSize]))
	}
	if r.version > lastRedisVersion && r.version != valkeyVersion {
		r.src.fail(fmt.Errorf("%w %d", ErrVersion, r.version))
	}
	return body
}

// ParseLibraries returns the sources of the libraries in what FUNCTION DUMP returns. Errors are of type [*ReadError].
func ParseLibraries(payload []byte) (sources []string, err error) {
	r := &Reader{src: source{buf: payload}}
	body := r.openPayload(0)
	if r.src.err == nil {
		r.src = source{buf: body}
	}
	for r.src.err == nil && r.src.pos < len(body) {
		switch code := r.src.byte(); code {
		case codeFunction:
			sources = append(sources, r.src.ownString())
		case codeEarlyFunction:
			r.readUnsupported(code)
		default:
			r.src.corrupt(fmt.Errorf("type code %d is not that of a library", code))
		}
	}
	if err := r.failure(); err != nil {
		return nil, err
	}
	return sources, nil
}

// AppendLibraries appends to dst a payload for FUNCTION RESTORE. After an error, dst is returned as it was.
func AppendLibraries(dst []byte, options WriterOptions, sources []string) ([]byte, error) {
	e := Encoder{buf: dst, options: options}
	for _, source := range sources {
		e.Library(source)
	}
	return e.endPayload(dst)
}

func (r *Reader) openDump(body []byte) {
	r.src.buf, r.src.pos = body, 0
	r.record = Record{reader: r}
	r.readValue(r.src.byte())
}

// readDump checks a value to its end, and goes back to its first element.
func (r *Reader) readDump(body []byte) {
	r.openDump(body)
	c := &r.value
	kept, entries := c.inOneNode(), c.node.entries
	r.skipElements()
	switch {
	case r.record.Kind == KindEmptyKey:
		r.src.corrupt(errors.New("the collection is empty"))
	case r.src.pos < len(body):
		r.src.corrupt(fmt.Errorf("%d bytes follow the value", len(body)-r.src.pos))
	case kept: // checking it has left the node in place
		c.node.entries = entries
	case r.src.err == nil && r.record.Type != String && r.record.Type != Stream:
		r.openDump(body)
	}
}

// AppendDump appends to dst a payload for the RESTORE command. The function
// value must encode one value, with no call of [Encoder.Key] before it.
// A payload always has a checksum. After an error, dst is returned as it was.
func AppendDump(dst []byte, options WriterOptions, value func(*Encoder)) ([]byte, error) {
	return new(DumpWriter).Append(dst, options, value)
}

// DumpWriter makes payloads one after the other, with the same working memory. The zero value is ready to use.
type DumpWriter struct{ encoder Encoder }

// Append is [AppendDump].
func (w *DumpWriter) Append(dst []byte, options WriterOptions, value func(*Encoder)) ([]byte, error) {
	e := &w.encoder
	*e = Encoder{buf: dst, options: options, state: wantValue, nameless: true, packed: e.packed, node: e.node}
	value(e)
	payload, err := e.endPayload(dst)
	e.buf = nil // it is the caller's
	return payload, err
}

func (e *Encoder) endPayload(dst []byte) ([]byte, error) {
	if e.checkTarget(); !e.expect(wantRecord) {
		return dst, e.err
	}
	return appendFooter(e.buf, len(dst), e.options.version()), nil
}

// appendFooter ends the payload that starts at this offset in b.
func appendFooter(b []byte, start int, version Target) []byte {
	b = binary.LittleEndian.AppendUint16(b, uint16(version))
	return binary.LittleEndian.AppendUint64(b, updateChecksum(0, b[start:]))
}
