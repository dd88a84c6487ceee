package main

import (
	_ "embed" // for the manual
	"slices"
	"strings"
	"sync"

	"github.com/redkit/redkit/internal/dispatch"
)

// manualText has a line "@group" before each group, and a line "SYNTAX -- summary" for each command.
//
//go:embed manual.txt
var manualText string

type manualEntry struct{ name, group, syntax, summary string }

var manual = sync.OnceValue(func() (entries []manualEntry) {
	var group string
	for line := range strings.Lines(manualText) {
		line = strings.TrimSpace(line)
		if syntax, summary, ok := strings.Cut(line, " -- "); ok {
			entries = append(entries, manualEntry{strings.ToLower(strings.Fields(syntax)[0]), group, syntax, summary})
		} else if line != "" {
			group = line
		}
	}
	return entries
})

// commands tells where a command's keys are, and whether it may wait.
var commands = sync.OnceValue(func() *dispatch.Table { return dispatch.NewTable() })

func mayBlock(args []string) bool {
	spec := commands().Lookup(args[0])
	return spec != nil && spec.Flags.Has(dispatch.Blocking)
}

// commandNames returns the names in the manual, in lower case and in order.
func commandNames() []string {
	var names []string
	for _, e := range manual() {
		names = append(names, e.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// explain returns the help on a command or a group, or with no topic, a list of them all.
func explain(topic []string) (text string, ok bool) {
	if len(topic) == 0 {
		return contents(), true
	}
	for _, e := range manual() {
		if strings.EqualFold(topic[0], e.name) || strings.EqualFold(topic[0], e.group) {
			text += e.syntax + "\n    " + e.summary + "\n"
		}
	}
	return text, text != ""
}

func contents() string {
	var groups []string
	names := map[string][]string{}
	for _, e := range manual() {
		groups = append(groups, e.group)
		names[e.group] = append(names[e.group], strings.ToUpper(e.name))
	}
	var b strings.Builder
	for _, group := range slices.Compact(groups) {
		b.WriteString(group + "\n" + wrap(slices.Compact(names[group]), " ", "    ", 80))
	}
	return b.String() + "HELP SET explains one command, and HELP @list a group.\n"
}
