package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

const maxHistory = 1000

// history is the lines typed at the prompt, oldest first. It is a [term.History].
// Each is appended to the file at once, so shells that run together keep each other's.
type history struct {
	lines []string
	file  *os.File // nil if none is kept
	err   error    // of the first write that failed
}

func defaultHistoryPath() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".redkit_history")
}

// openHistory returns a history that works in memory even if there is an error.
func openHistory(path string) (*history, error) {
	h := new(history)
	if path == "" {
		return h, nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return h, fmt.Errorf("%s is not a regular file", path)
	}
	const private = 0o600 // commands hold values
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, private)
	if err != nil {
		return h, err
	}
	text, err := io.ReadAll(file)
	if err = cmp.Or(err, file.Chmod(private)); err != nil {
		return h, errors.Join(err, file.Close())
	}
	for line := range strings.Lines(string(text)) {
		h.remember(strings.TrimRight(line, "\r\n"))
	}
	h.file = file
	if bytes.Count(text, []byte("\n")) > 2*maxHistory {
		if h.err = os.Truncate(path, 0); h.err == nil {
			_, h.err = file.WriteString(strings.Join(h.lines, "\n") + "\n")
		}
	}
	return h, nil
}

// remember drops a repeat, a line that starts with a space, and one that the editor could not echo safely.
func (h *history) remember(line string) bool {
	if line == "" || line[0] == ' ' || printable(line) != line || h.Len() > 0 && h.At(0) == line {
		return false
	}
	h.lines = append(h.lines[max(0, len(h.lines)+1-maxHistory):], line)
	return true
}

func (h *history) Add(line string) {
	if h.remember(line) && h.file != nil && h.err == nil {
		_, h.err = h.file.WriteString(line + "\n")
	}
}

func (h *history) Len() int { return len(h.lines) }

func (h *history) At(age int) string { return h.lines[len(h.lines)-1-age] }

func (h *history) close() error {
	if h.file == nil {
		return nil
	}
	return cmp.Or(h.err, h.file.Close())
}
