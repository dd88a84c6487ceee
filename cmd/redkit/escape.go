package main

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Keys, values and file names are anybody's bytes, and a terminal obeys some
// bytes. All of them pass through this file, or through the JSON writer.

// quote returns text as redis-cli shows it, in printable ASCII that [resp.Split] reads back.
func quote(text string) string {
	const hex = "0123456789abcdef"
	b := append(make([]byte, 0, len(text)+2), '"')
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case ' ' <= c && c <= '~':
			b = append(b, c)
		case c == '\a' || c == '\b' || c == '\t' || c == '\n' || c == '\r':
			b = append(b, '\\', "abtn..r"[c-'\a'])
		default:
			b = append(b, '\\', 'x', hex[c>>4], hex[c&15])
		}
	}
	return string(append(b, '"'))
}

// quoteStart is [quote] for a table, where a long text is cut short.
func quoteStart(text string) string {
	const limit = 60
	if len(text) > limit {
		return quote(text[:limit]) + "..."
	}
	return quote(text)
}

// withoutPassword cuts from a misplaced argument all that would be a URL's user and password.
func withoutPassword(argument string) string {
	if at := strings.LastIndex(argument, "@"); at >= 0 && strings.Contains(argument[:at], ":") {
		return "..." + argument[at:]
	}
	return argument
}

// printable returns a message on one line, with whatever a terminal would obey or hide escaped.
func printable(text string) string {
	var b strings.Builder
	for text != "" {
		r, n := utf8.DecodeRuneInString(text)
		if strconv.IsPrint(r) && (r != utf8.RuneError || n > 1) {
			b.WriteString(text[:n])
		} else {
			b.WriteString(strings.Trim(quote(text[:n]), `"`))
		}
		text = text[n:]
	}
	return b.String()
}
