package main

import (
	"bufio"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/redkit/redkit/resp"
)

// writeReply lays a reply out as redis-cli does on a terminal. Lines after the first
// start with indent. It stops early if ctx ends. The writer keeps any error.
func writeReply(ctx context.Context, w *bufio.Writer, v resp.Value, indent string) {
	if len(v.Elems) == 0 {
		_, _ = w.WriteString(formatScalar(v) + "\n")
		return
	}
	width := len(strconv.Itoa(len(v.Elems)))
	deeper, lead := indent+strings.Repeat(" ", width+len(") ")), ""
	for i, e := range v.Elems {
		if ctx.Err() != nil {
			return
		}
		_, _ = fmt.Fprintf(w, "%s%*d) ", lead, width, i+1)
		writeReply(ctx, w, e, deeper)
		lead = indent
	}
}

func formatScalar(v resp.Value) string {
	switch v.Kind {
	case resp.Simple:
		return printable(v.Text)
	case resp.Error:
		return "(error) " + printable(v.Text)
	case resp.Integer:
		return "(integer) " + strconv.FormatInt(v.Int, 10)
	case resp.Null, resp.NullArray:
		return "(nil)"
	case resp.Array:
		return "(empty array)"
	default:
		return quote(v.Text)
	}
}

// writeRawReply writes each string or number as it is, on a line of its own. It is never for a terminal.
func writeRawReply(w *bufio.Writer, v resp.Value) {
	for _, e := range v.Elems {
		writeRawReply(w, e)
	}
	if v.Kind == resp.Integer {
		v.Text = strconv.FormatInt(v.Int, 10)
	}
	if len(v.Elems) == 0 {
		_, _ = w.WriteString(v.Text + "\n")
	}
}

// firstError returns the text of the first error in a reply, such as that of EXEC, or "".
func firstError(v resp.Value) (text string) {
	if v.Kind == resp.Error {
		return v.Text
	}
	for i := 0; i < len(v.Elems) && text == ""; i++ {
		text = firstError(v.Elems[i])
	}
	return text
}
