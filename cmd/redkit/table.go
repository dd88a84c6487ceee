package main

import (
	"fmt"
	"strings"
)

// table lays out cells of printable ASCII in columns.
type table struct {
	align string // a letter for each column: l for left, r for right
	rows  [][]string
}

func newTable(align string, headings ...string) *table { return &table{align, [][]string{headings}} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// String starts with a blank line. A table with nothing but headings is left out.
func (t *table) String() string {
	if len(t.rows) == 1 {
		return ""
	}
	widths := make([]int, len(t.align))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	var b strings.Builder
	for _, row := range t.rows {
		var line []byte
		for i, cell := range row {
			width := widths[i]
			if t.align[i] == 'l' {
				width = -width
			}
			line = fmt.Appendf(line, "%*s  ", width, cell)
		}
		b.WriteString("\n" + strings.TrimRight(string(line), " "))
	}
	return b.String() + "\n"
}
