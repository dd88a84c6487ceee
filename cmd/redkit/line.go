package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/redkit/redkit/resp"
)

// A redis.conf and the shell's input have the same lines and words.

// eachLine visits the lines of r, without their ends and what precedes their first word.
// A bare CR ends a line too, or a comment could hide the lines after it.
func eachLine(r io.Reader, visit func(line string) error) error {
	for in, more := bufio.NewReader(r), true; more; {
		text, err := in.ReadString('\n')
		if more = err == nil; !more && !errors.Is(err, io.EOF) {
			return err
		}
		for line := range strings.SplitSeq(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r"), "\r") {
			// Joining files leaves byte order marks in the middle.
			if err := visit(strings.TrimLeft(line, "\ufeff \t\f\v")); err != nil {
				return err
			}
		}
	}
	return nil
}

var (
	errQuote = errors.New("a quote is not closed, or is followed by more of its word")

	quotedText = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\'|[^'])*'`)
	// Web pages and word processors put these in the place of a space, or of an opening quote.
	lookalike = regexp.MustCompile(`([^\PZ ])|(?:^|\s)([“”„‘])`)
)

func splitLine(line string) ([]string, error) {
	words, err := resp.Split([]byte(line))
	if err != nil {
		return nil, errQuote
	}
	args := make([]string, len(words))
	for i, word := range words {
		args[i] = string(word)
	}
	return args, nil
}

// readWords is splitLine, but refuses what only looks like a space or a quote, as it would become part of a word.
func readWords(line string) ([]string, error) {
	words, err := splitLine(line)
	if err != nil || !strings.ContainsFunc(line, func(r rune) bool { return r > '~' }) {
		return words, err
	}
	found := lookalike.FindStringSubmatch(quotedText.ReplaceAllString(line, "_"))
	if found == nil {
		return words, nil
	}
	what := "a no-break or other special space"
	if found[2] != "" {
		what = "a curly quote"
	}
	return nil, fmt.Errorf("there is %s (%U): type a plain one or, if it is meant, put the word in plain quotes", what, []rune(found[1] + found[2])[0])
}
