package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
)

// runScript runs the lines of piped input.
func (s *shell) runScript(ctx context.Context, c *console) (err error) {
	s.out = bufio.NewWriter(c.out)
	defer func() { err = cmp.Or(s.out.Flush(), err) }()
	in := newInput(ctx, c.in, func(text string) string { return text })
	in.beforeWait = s.out.Flush // whoever is at the other end may be waiting for a reply

	var number, failures int64
	var first string
	err = eachLine(in, func(line string) error {
		if number++; number == 1 && (strings.HasPrefix(line, "\xff\xfe") || strings.HasPrefix(line, "\xfe\xff")) {
			return errors.New("the input is UTF-16: save it as UTF-8")
		}
		failure, err := s.execute(ctx, line)
		if failure != "" {
			if failures++; failures == 1 {
				first = fmt.Sprintf("line %d: %.200s", number, failure)
			}
		}
		return cmp.Or(ctx.Err(), err)
	})
	switch {
	case err != nil && !errors.Is(err, errQuit):
		return err
	case s.session.InMulti():
		return errors.New("the input ends inside MULTI, so the queued commands have not run")
	case failures > 0:
		return fmt.Errorf("%s failed, the first on %s", plural(failures, "command"), first)
	}
	return nil
}
