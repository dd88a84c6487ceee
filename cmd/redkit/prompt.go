package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/term"
)

// maxTypedLine is where package term starts to drop characters without a word.
const maxTypedLine = 4096

// prompt is the shell on a terminal. That stays raw throughout, so Ctrl-C is a key and no signal.
type prompt struct {
	*shell
	editor    *term.Terminal
	width     int
	interrupt atomic.Pointer[context.CancelFunc] // stops the command or completion that is running
}

func (s *shell) converse(ctx context.Context, c *console, keyboard, screen int, dir string) (err error) {
	past, err := openHistory(s.historyPath)
	if err != nil {
		c.note("the history is not kept: %v", err)
	}
	defer func() {
		if err := past.close(); err != nil {
			c.note("the history is incomplete: %v", err)
		}
	}()
	place := "In memory: nothing is saved."
	if s.load != "" {
		place = fmt.Sprintf("A copy of %s, in memory: nothing is saved.", plural(int64(s.db.Stats().Keys), "key"))
	}
	if dir != "" {
		place = fmt.Sprintf("%s in %s.", plural(int64(s.db.Stats().Keys), "key"), printable(dir))
	}
	if err = c.print(place + "\nHELP lists the commands, Tab completes, Ctrl-D leaves.\n"); err != nil {
		return err
	}

	cooked, err := term.MakeRaw(keyboard)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, term.Restore(keyboard, cooked)) }()
	return newPrompt(ctx, s, c, past).loop(ctx, func() (width, height int, err error) { return term.GetSize(screen) })
}

func newPrompt(ctx context.Context, s *shell, c *console, past *history) *prompt {
	p := &prompt{shell: s, width: 80}
	p.editor = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{newInput(ctx, c.in, p.seeKeys), c.out}, "")
	p.editor.History = past
	p.editor.AutoCompleteCallback = func(line string, cursor int, key rune) (string, int, bool) {
		if key != '\t' {
			return "", 0, false
		}
		head := p.onTab(ctx, line[:cursor])
		return head + line[cursor:], len(head), true
	}
	s.out = bufio.NewWriter(rawLines{c.out})
	return p
}

const (
	ctrlC   = "\x03"
	keyHome = "\x01"
	keyEnd  = "\x05"
	keyKill = "\x15" // erases up to the cursor
)

// editorKeys makes Ctrl-C clear the line, where the editor would end the input,
// and teaches it what Home and End send under tmux and on the Linux console.
var editorKeys = strings.NewReplacer(ctrlC, keyEnd+keyKill, "\x1b[1~", keyHome, "\x1b[4~", keyEnd)

// seeKeys gets keys as they are typed, even while a command runs.
func (p *prompt) seeKeys(keys string) string {
	if stop := p.interrupt.Load(); stop != nil && strings.Contains(keys, ctrlC) {
		(*stop)()
	}
	return editorKeys.Replace(keys)
}

func (p *prompt) loop(ctx context.Context, size func() (width, height int, err error)) error {
	for {
		if width, height, err := size(); err == nil && width > 0 {
			p.width = width
			_ = p.editor.SetSize(width, height) // it writes nothing between lines
		}
		p.editor.SetPrompt(p.label())
		line, err := p.editor.ReadLine()
		if err != nil {
			_ = p.out.WriteByte('\n') // whatever comes next starts below the prompt
			_ = p.out.Flush()
		} else {
			err = cmp.Or(p.runLine(ctx, line), p.out.Flush(), ctx.Err())
		}
		if errors.Is(err, io.EOF) || errors.Is(err, errQuit) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (p *prompt) label() string {
	label := "redkit"
	if n := p.session.Database(); n != 0 {
		label += fmt.Sprintf("[%d]", n)
	}
	if p.session.InMulti() {
		label += "(TX)"
	}
	return label + "> "
}

func (p *prompt) runLine(ctx context.Context, line string) error {
	if utf8.RuneCountInString(line) >= maxTypedLine {
		_, err := p.refuse(ctx, fmt.Sprintf("a typed line must be under %d characters: pipe this one in", maxTypedLine))
		return err
	}
	ctx, stop := p.interruptible(ctx)
	defer stop()
	_, err := p.execute(ctx, line)
	if err == nil && ctx.Err() != nil {
		_, err = p.out.WriteString("(interrupted)\n")
	}
	return err
}

// interruptible returns a context that Ctrl-C cancels.
func (p *prompt) interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	p.interrupt.Store(&stop)
	return ctx, stop
}

// onTab completes the text before the cursor, or lists the choices if they agree on nothing more.
func (p *prompt) onTab(ctx context.Context, head string) string {
	ctx, stop := p.interruptible(ctx)
	defer stop()
	completed, choices := p.complete(ctx, head)
	if completed == head && len(choices) > 1 {
		_, _ = io.WriteString(p.editor, listChoices(choices, p.width)) // the next read or reply fails too
	}
	return completed
}

// rawLines ends lines as a raw terminal needs. The editor would too, but with two system calls a line.
type rawLines struct{ io.Writer }

func (w rawLines) Write(p []byte) (int, error) {
	if _, err := w.Writer.Write(bytes.ReplaceAll(p, []byte("\n"), []byte("\r\n"))); err != nil {
		return 0, err
	}
	return len(p), nil
}
