package vm

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// directive is what follows a % in string.format.
type directive struct {
	flags            string
	width, precision int // the precision is -1 if there is none
	verb             byte
}

// format follows C's printf, from which Go's differs in %g, %c, infinities and the width of strings.
func format(c Call) int {
	var b []byte
	for rest, arg := c.String(1), 1; ; {
		text, after, found := strings.Cut(rest, "%")
		if b = c.Append(b, text); !found {
			return c.ReturnString(string(b))
		}
		if strings.HasPrefix(after, "%") {
			b, rest = append(b, '%'), after[1:]
			continue
		}
		if arg++; arg > c.Count() {
			return c.BadArg(arg, "no value")
		}
		var d directive
		d, rest = parseDirective(c, after)
		b = c.Append(b, d.apply(c, arg))
	}
}

func parseDirective(c Call, s string) (d directive, rest string) {
	rest = strings.TrimLeft(s, "-+ #0")
	if d.flags = s[:len(s)-len(rest)]; len(d.flags) > 5 {
		c.Errorf("invalid format (repeated flags)")
	}
	number := func() int {
		digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
		if rest = rest[len(digits):]; len(digits) > 2 {
			c.Errorf("invalid format (width or precision too long)")
		}
		n, _ := strconv.Atoi("0" + digits)
		return n
	}
	d.width, d.precision = number(), -1
	if strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		d.precision = number()
	}
	if rest == "" {
		c.Errorf("invalid option '%%' to 'format'")
	}
	d.verb = rest[0]
	return d, rest[1:]
}

var quoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

func (d directive) apply(c Call, arg int) string {
	switch d.verb {
	case 'c':
		return d.pad(string([]byte{byte(c.Int(arg))}))
	case 'd', 'i':
		return fmt.Sprintf(d.layout('d'), Truncate(c.Number(arg)))
	case 'u', 'o', 'x', 'X':
		d.flags = strings.Map(withoutSign, d.flags)
		if d.verb == 'u' {
			d.verb = 'd'
		}
		return fmt.Sprintf(d.layout(d.verb), Unsigned(c.Number(arg)))
	case 'e', 'E', 'f', 'g', 'G':
		return d.float(c.Number(arg))
	case 'q':
		return `"` + quoter.Replace(c.String(arg)) + `"`
	case 's':
		s := c.String(arg)
		if d.precision >= 0 {
			s = s[:min(len(s), d.precision)]
		}
		return d.pad(s)
	}
	c.Errorf("invalid option '%%%c' to 'format'", d.verb)
	return ""
}

func withoutSign(flag rune) rune {
	if flag == '+' || flag == ' ' {
		return -1
	}
	return flag
}

func (d directive) float(n float64) string {
	if !math.IsNaN(n) && !math.IsInf(n, 0) {
		if d.precision < 0 {
			d.precision = 6
		}
		return fmt.Sprintf(d.layout(d.verb), n)
	}
	text := notFinite(n)
	if text[0] != '-' && strings.Contains(d.flags, "+") {
		text = "+" + text
	}
	if d.verb < 'a' {
		text = strings.ToUpper(text)
	}
	return d.pad(text)
}

// layout returns the directive in Go's notation.
func (d directive) layout(verb byte) string {
	layout := "%" + d.flags
	if d.width > 0 {
		layout += strconv.Itoa(d.width)
	}
	if d.precision >= 0 {
		layout += "." + strconv.Itoa(d.precision)
	}
	return layout + string(rune(verb))
}

func (d directive) pad(s string) string {
	padding := strings.Repeat(" ", max(0, d.width-len(s)))
	if strings.Contains(d.flags, "-") {
		return s + padding
	}
	return padding + s
}
