package persist

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

var errClosed = errors.New("persist: the writer is closed")

// WriterOptions configures encoding. The zero value has Redis's defaults.
type WriterOptions struct {
	// Target is the format. A [Batch] needs that of the [Writer] that it is for.
	Target Target
	// FieldTTLs says that hashes whose fields expire may come, so AnyTarget takes Redis74's header.
	FieldTTLs bool
	// NoCompression stores long strings and nodes without trying LZF.
	NoCompression bool
	// NoChecksum ends a file with zeros, which tell a reader to check nothing.
	NoChecksum bool
}

// Writer writes an RDB file. Records go in through its [Encoder],
// or ready-made through [Writer.WriteBatch]. It does its own buffering, and is
// for one goroutine at a time.
type Writer struct {
	Encoder
}

// NewWriter starts a file in w. The file is whole once [Writer.Close] returns nil.
func NewWriter(w io.Writer, options WriterOptions) *Writer {
	buf := append(make([]byte, 0, 2*bufferSize), options.version().header()...)
	file := &Writer{Encoder{buf: buf, options: options, out: w}}
	file.checkTarget()
	return file
}

// WriteBatch writes the records that [Batch.Bytes] returned. Keys in them
// belong to whichever database was last selected. It returns [Encoder.Err].
func (w *Writer) WriteBatch(records []byte) error {
	if !w.expect(wantRecord) {
		return w.err
	}
	if len(records) < bufferSize/2 {
		w.buf = append(w.buf, records...)
		w.flushIfFull()
	} else {
		w.flush()
		w.send(records)
	}
	return w.err
}

// Close ends the file and writes out what is buffered. It does not close or
// sync the destination. It returns the first error of any call, and in that
// case leaves the file without an end, so that no reader accepts it.
func (w *Writer) Close() error {
	if !w.expect(wantRecord) {
		return w.err
	}
	w.buf = append(w.buf, codeEnd)
	w.flush()
	w.buf = binary.LittleEndian.AppendUint64(w.buf, w.crc)
	w.flush()
	err := w.err
	w.fail(errClosed)
	return err
}

func (e *Encoder) flushIfFull() {
	if len(e.buf) >= bufferSize && e.out != nil {
		e.flush()
	}
}

// flush stays out of line so that flushIfFull is cheap enough to inline.
//
//go:noinline
func (e *Encoder) flush() {
	e.send(e.buf)
	e.buf = e.buf[:0]
}

func (e *Encoder) send(p []byte) {
	if e.err != nil || len(p) == 0 {
		return
	}
	if !e.options.NoChecksum {
		e.crc = updateChecksum(e.crc, p)
	}
	if _, err := e.out.Write(p); err != nil {
		e.fail(fmt.Errorf("persist: %w", err))
	}
}

// Batch encodes records into memory, with no header or checksum. Several
// goroutines can each fill a Batch while one passes the results to a [Writer].
// The zero value is ready to use, with the default options.
type Batch struct {
	Encoder
}

// NewBatch returns an empty batch.
func NewBatch(options WriterOptions) *Batch {
	return &Batch{Encoder{options: options}}
}

// Reset forgets the batch's records and error. Later records are appended to dst.
func (b *Batch) Reset(dst []byte) {
	b.Encoder = Encoder{buf: dst, options: b.options, packed: b.packed, node: b.node}
}

// Len returns the size of the batch so far.
func (b *Batch) Len() int { return len(b.buf) }

// Bytes returns the slice given to Reset, extended by the records since. It
// fails if any call did, or if the last value is not complete.
func (b *Batch) Bytes() ([]byte, error) {
	if !b.expect(wantRecord) {
		return nil, b.err
	}
	return b.buf, nil
}
