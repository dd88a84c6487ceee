package main

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/redkit/redkit/internal/number"
)

// jsonWriter writes JSON piece by piece, so that no value has to fit in memory twice.
// After a failed write it does nothing, and err says why.
type jsonWriter struct{ *bufio.Writer }

func (w jsonWriter) raw(text string) { _, _ = w.WriteString(text) }

func (w jsonWriter) rawBytes(text []byte) { _, _ = w.Write(text) }

func (w jsonWriter) err() error {
	_, err := w.Write(nil)
	return err
}

func (w jsonWriter) int(n int64) { w.rawBytes(strconv.AppendInt(w.AvailableBuffer(), n, 10)) }

// score writes a number that reads back to the same bits. JSON has no infinities, so they are strings.
func (w jsonWriter) score(f float64) {
	switch {
	case math.IsInf(f, 0):
		w.raw(`"` + number.FormatFloat(f) + `"`)
	case f == 0 && math.Signbit(f):
		w.raw("-0.0")
	default:
		w.rawBytes(number.AppendFloat(w.AvailableBuffer(), f))
	}
}

// bytes writes valid UTF-8 as a string, and anything else as {"base64":"..."}.
// It escapes more than JSON asks for: every character that is not printable.
func (w jsonWriter) bytes(text []byte) {
	n := plainPrefix(text)
	if !utf8.Valid(text[n:]) {
		w.base64(text)
		return
	}
	_ = w.WriteByte('"')
	for n < len(text) {
		r, size := utf8.DecodeRune(text[n:])
		if r >= utf8.RuneSelf && strconv.IsPrint(r) {
			n += size
		} else {
			w.rawBytes(text[:n])
			w.escape(r)
			text, n = text[n+size:], 0
		}
		n += plainPrefix(text[n:])
	}
	w.rawBytes(text)
	_ = w.WriteByte('"')
}

// plainPrefix counts the leading ASCII bytes that need no escape.
func plainPrefix(text []byte) int {
	for i, c := range text {
		if c-' ' > '~'-' ' || c == '"' || c == '\\' {
			return i
		}
	}
	return len(text)
}

func (w jsonWriter) escape(r rune) {
	b := w.AvailableBuffer()
	switch r {
	case '"', '\\':
		b = append(b, '\\', byte(r))
	case '\t', '\n', '\r':
		b = append(b, '\\', "tn..r"[r-'\t'])
	default:
		var units [2]uint16
		for _, u := range utf16.AppendRune(units[:0], r) {
			b = hex.AppendEncode(append(b, '\\', 'u'), []byte{byte(u >> 8), byte(u)})
		}
	}
	w.rawBytes(b)
}

func (w jsonWriter) base64(data []byte) {
	w.raw(`{"base64":"`)
	for piece := range slices.Chunk(data, 3*256) { // a multiple of three bytes needs no padding
		w.rawBytes(base64.StdEncoding.AppendEncode(w.AvailableBuffer(), piece))
	}
	w.raw(`"}`)
}

// jsonBytes is a string of any bytes, which package json writes as [jsonWriter.bytes] does.
type jsonBytes string

func (s jsonBytes) MarshalJSON() ([]byte, error) {
	var b bytes.Buffer
	w := jsonWriter{bufio.NewWriter(&b)}
	w.bytes([]byte(s))
	err := w.Flush()
	return b.Bytes(), err
}

// printJSON writes a report, whose untrusted strings must be [jsonBytes].
func (c *console) printJSON(report any) error {
	encoder := json.NewEncoder(c.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}
