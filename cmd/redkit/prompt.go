package main

import (
	"bufio"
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
	interrupt atomic.Pointer[context.CancelFunc] // stops the command that is running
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
	p.editor.AutoCompleteCallback = p.onKey
	s.out = bufio.NewWriter(p.editor)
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
			p.editor.SetPrompt("")
			_, _ = p.editor.Write(nil) // erases the prompt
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
		return p.reply(ctx, errorReply(fmt.Sprintf("a typed line must be under %d characters: pipe this one in", maxTypedLine)))
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	p.interrupt.Store(&stop)
	_, err := p.execute(ctx, line)
	if err == nil && ctx.Err() != nil {
		_, err = p.out.WriteString("(interrupted)\n")
	}
	return err
}

// onKey completes the word before the cursor, or lists the choices if they agree on nothing more.
func (p *prompt) onKey(line string, cursor int, key rune) (newLine string, newCursor int, handled bool) {
	if key != '\t' {
		return "", 0, false
	}
	head, choices := p.complete(line[:cursor])
	if head == line[:cursor] && len(choices) > 1 {
		_, _ = io.WriteString(p.editor, listChoices(choices, p.width)) // the next read or reply fails too
	}
	return head + line[cursor:], len(head), true
}
