package main

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/redkit/redkit"
)

// maxChoices is how many choices are listed.
const maxChoices = 100

// complete extends the last word of head as far as its choices agree, and returns some of them.
func (s *shell) complete(ctx context.Context, head string) (newHead string, choices []string) {
	start := lastWordStart(head)
	before, err := splitLine(head[:start])
	word, ok := unquoteStart(head[start:])
	if err != nil || !ok {
		return head, nil
	}
	common, found := "", 0
	for choice := range s.choices(ctx, before, word) {
		if found++; found == 1 {
			common = choice
		}
		common = commonPrefix(common, choice)
		if found <= maxChoices+1 {
			choices = append(choices, choice)
		} else if len(common) == len(word) {
			break // no further choice can change the outcome
		}
	}
	slices.Sort(choices)
	switch {
	case ctx.Err() != nil:
		return head, nil
	case found == 1:
		return head[:start] + asWord(common) + " ", choices
	case len(common) > len(word):
		return head[:start] + strings.TrimSuffix(asWord(common), `"`), choices
	}
	return head, choices
}

// choices yields what may follow the words before, and starts with prefix.
func (s *shell) choices(ctx context.Context, before []string, prefix string) iter.Seq[string] {
	if len(before) == 0 || strings.EqualFold(before[0], "help") {
		return inCaseOf(prefix, commandNames())
	}
	if spec := commands().Lookup(before[0]); spec != nil && len(before) == 1 && len(spec.Subcommands) > 0 {
		var names []string
		for _, sub := range spec.Subcommands {
			names = append(names, strings.TrimPrefix(sub.Name, spec.Name+"|"))
		}
		return inCaseOf(prefix, names)
	}
	return func(yield func(string) bool) {
		db, err := s.db.Select(s.session.Database())
		if err != nil || !keyFollows(before) {
			return
		}
		for key, err := range db.Scan(redkit.ScanOptions{}) { // with a pattern, it could run long between two looks at ctx
			if err != nil || ctx.Err() != nil || strings.HasPrefix(key, prefix) && !yield(key) {
				return
			}
		}
	}
}

// inCaseOf yields the lower-case names that start with prefix, in capitals unless that has a small letter.
func inCaseOf(prefix string, names []string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, name := range names {
			if prefix == strings.ToUpper(prefix) {
				name = strings.ToUpper(name)
			}
			if strings.HasPrefix(strings.ToLower(name), strings.ToLower(prefix)) && !yield(name) {
				return
			}
		}
	}
}

// keyFollows reports whether the argument after these is a key, in some command that starts with them.
func keyFollows(args []string) bool {
	next := len(args)
	if next == 1 && strings.EqualFold(args[0], "layout") {
		return true
	}
	const mostMissing = 8 // arguments of any command after a key
	for range mostMissing {
		args = append(slices.Clip(args), "")
		if spec, err := commands().Resolve(args); err == nil && slices.Contains(spec.KeyPositions(args), next) {
			return true
		}
	}
	return false
}

// lastWordStart follows the last space that is outside quotes.
func lastWordStart(head string) int {
	for i := len(head); i > 0; i-- {
		if head[i-1] == ' ' {
			if _, err := splitLine(head[:i]); err == nil {
				return i
			}
		}
	}
	return 0
}

// unquoteStart returns the bytes of a word whose quote may still be open.
func unquoteStart(typed string) (word string, ok bool) {
	for _, closing := range []string{"", `"`, "'"} {
		if words, err := splitLine(typed + closing); err == nil {
			return strings.Join(words, ""), true
		}
	}
	return "", false
}

// asWord returns text as it can be typed, with quotes only if it needs them.
func asWord(text string) string {
	if text == "" || strings.ContainsAny(text, ` "'`) || printable(text) != text {
		return quote(text)
	}
	return text
}

func commonPrefix(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

func listChoices(choices []string, width int) string {
	words := make([]string, min(len(choices), maxChoices))
	for i := range words {
		if words[i] = asWord(choices[i]); len(words[i]) > width {
			words[i] = quoteStart(choices[i])
		}
	}
	if len(choices) > maxChoices {
		words = append(words, "(and more)")
	}
	return wrap(words, "  ", "", width)
}

// wrap joins words into lines that are narrower than width, and start with indent.
func wrap(words []string, gap, indent string, width int) string {
	text, line := "", indent+words[0]
	for _, word := range words[1:] {
		if len(line)+len(gap)+len(word) < width {
			line += gap + word
		} else {
			text, line = text+line+"\n", indent+word
		}
	}
	return text + line + "\n"
}
