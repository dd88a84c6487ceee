package modules

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"github.com/redkit/redkit/lua/internal/vm"
)

// jsonDecoder differs from encoding/json as cjson does: strings are bytes, and numbers are what strtod reads.
type jsonDecoder struct {
	vm.Call
	*jsonModule
	source string
	next   int

	// The current token. Its kind is a punctuation mark, or one of those below.
	kind  byte
	start int
	token lua.LValue
	text  string // of a string, which as a key needs no box
	fault string // what is wrong with a bad one
}

const (
	endToken = iota
	badToken
	stringToken
	valueToken
)

// The classes of bytes. A table is much faster than package strings, as tokens are short.
const (
	space = 1 << iota
	punctuation
	quoteOrEnd
	backslash
)

var jsonClasses = [256]byte{
	' ': space, '\t': space, '\n': space, '\r': space, '"': quoteOrEnd, 0: quoteOrEnd, '\\': backslash,
	'{': punctuation, '}': punctuation, '[': punctuation, ']': punctuation, ':': punctuation, ',': punctuation,
}

// until returns how many bytes come before the first of these classes.
func until(s string, classes byte) (n int) {
	for n < len(s) && jsonClasses[s[n]]&classes == 0 {
		n++
	}
	return n
}

func (j *jsonModule) decode(c vm.Call) int {
	if c.Count() != 1 {
		return c.BadArg(1, "expected 1 argument")
	}
	d := jsonDecoder{Call: c, jsonModule: j, source: c.String(1)}
	if len(d.source) >= 2 && (d.source[0] == 0 || d.source[1] == 0) {
		return c.Errorf("JSON parser does not support UTF-16 or UTF-32")
	}
	d.scan()
	v := d.value(1)
	if d.scan(); d.kind != endToken {
		d.expected("the end")
	}
	return c.Return(v)
}

// expected raises an error with cjson's name for the token.
func (d *jsonDecoder) expected(what string) {
	found := map[byte]string{
		'{': "T_OBJ_BEGIN", '}': "T_OBJ_END", '[': "T_ARR_BEGIN", ']': "T_ARR_END", ':': "T_COLON", ',': "T_COMMA",
		endToken: "T_END", badToken: d.fault, stringToken: "T_STRING",
	}[d.kind]
	if d.kind == valueToken {
		if found = "T_" + strings.ToUpper(d.token.Type().String()); d.token == d.null {
			found = "T_NULL"
		}
	}
	d.Errorf("Expected %s but found %s at character %d", what, found, d.start+1)
}

func (d *jsonDecoder) value(depth int) lua.LValue {
	switch {
	case d.kind == stringToken:
		return lua.LString(d.text)
	case d.kind == valueToken:
		return d.token
	case d.kind != '{' && d.kind != '[':
		d.expected("value")
	case depth > min(d.decodeDepth, deepestJSON):
		d.Errorf("Found too many nested data structures (%d) at character %d", depth, d.next)
	case d.kind == '{':
		return d.object(depth + 1)
	}
	t := d.M.NewTable(4)
	if d.markingArrays != 0 {
		t.Metatable = d.arrayMark
	}
	d.sequence(']', "comma or array end", func() { t.Append(d.value(depth + 1)) })
	return t
}

func (d *jsonDecoder) object(depth int) lua.LValue {
	t := d.M.NewRecord(4)
	d.sequence('}', "comma or object end", func() {
		key := d.text
		if d.kind != stringToken {
			d.expected("object key string")
		}
		if d.scan(); d.kind != ':' {
			d.expected("colon")
		}
		d.scan()
		t.RawSetString(key, d.value(depth))
	})
	return t
}

// sequence calls element at the first token of each, up to the closing mark.
func (d *jsonDecoder) sequence(closing byte, separators string, element func()) {
	if d.scan(); d.kind == closing {
		return
	}
	for ; ; d.scan() {
		element()
		if d.scan(); d.kind == closing {
			return
		} else if d.kind != ',' {
			d.expected(separators)
		}
	}
}

func (d *jsonDecoder) scan() {
	d.Made(bytesPerToken)
	for d.next < len(d.source) && jsonClasses[d.source[d.next]]&space != 0 {
		d.next++
	}
	d.start = d.next
	rest := d.source[d.next:]
	switch {
	case rest == "" || rest[0] == 0:
		d.kind = endToken
	case jsonClasses[rest[0]]&punctuation != 0:
		d.kind, d.next = rest[0], d.start+1
	case rest[0] == '"':
		d.scanString()
	case strings.HasPrefix(rest, "true"):
		d.accept(lua.LTrue, len("true"))
	case strings.HasPrefix(rest, "false"):
		d.accept(lua.LFalse, len("false"))
	case strings.HasPrefix(rest, "null"):
		d.accept(d.null, len("null"))
	default:
		d.scanNumber(rest)
	}
}

func (d *jsonDecoder) accept(v lua.LValue, length int) {
	d.kind, d.token, d.next = valueToken, v, d.next+length
}

func (d *jsonDecoder) refuse(fault string) { d.kind, d.fault, d.start = badToken, fault, d.next }

func (d *jsonDecoder) scanNumber(rest string) {
	word := rest[:until(rest, space|punctuation|quoteOrEnd)]
	n, ok := vm.ParseNumber(word)
	digits := strings.TrimPrefix(word, "-")
	plain := digits != "" && digits[0]-'0' < 10 && (len(digits) == 1 || digits[0] != '0' || strings.IndexByte(".eE", digits[1]) >= 0)
	switch {
	case ok && word[0] != '.' && (plain || d.decodeInvalid != 0):
		d.accept(lua.LNumber(n), len(word))
	case word[0] == '-' || word[0]-'0' < 10:
		d.refuse("invalid number")
	default:
		d.refuse("invalid token")
	}
}

func (d *jsonDecoder) scanString() {
	var decoded []byte
	for d.next++; ; {
		rest := d.source[d.next:]
		n := until(rest, quoteOrEnd|backslash)
		d.Work(1 + n/16)
		d.next += n
		text, rest := rest[:n], rest[n:]
		switch {
		case rest == "" || rest[0] == 0:
			d.refuse("unexpected end of string")
		case rest[0] == '"' && decoded == nil:
			d.kind, d.text, d.next = stringToken, text, d.next+1
		case rest[0] == '"':
			d.Made(len(decoded) + len(text))
			d.kind, d.text, d.next = stringToken, string(append(decoded, text...)), d.next+1
		default:
			r, length, fault := unescape(rest)
			if fault == "" {
				decoded, d.next = utf8.AppendRune(append(decoded, text...), r), d.next+length
				continue
			}
			d.refuse(fault)
		}
		return
	}
}

// unescape reads the escape that s starts with.
func unescape(s string) (r rune, length int, fault string) {
	const unit = len(`\u0000`)
	if !strings.HasPrefix(s, `\u`) {
		if i := strings.Index(jsonEscapes, s[1:min(2, len(s))]); i >= 0 && len(s) > 1 {
			return rune(jsonEscaped[i]), 2, ""
		}
		return 0, 0, "invalid escape code"
	}
	read := func(s string) rune {
		if len(s) >= unit && strings.HasPrefix(s, `\u`) {
			if n, err := strconv.ParseUint(s[2:unit], 16, 16); err == nil {
				return rune(n)
			}
		}
		return -1
	}
	if r = read(s); r >= 0 && !utf16.IsSurrogate(r) {
		return r, unit, ""
	} else if r >= 0 {
		if r = utf16.DecodeRune(r, read(s[unit:])); r != utf8.RuneError {
			return r, 2 * unit, ""
		}
	}
	return 0, 0, "invalid unicode escape code"
}
