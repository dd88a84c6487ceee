package server

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/dispatch"
	"github.com/redkit/redkit/internal/durable/disk"
	"github.com/redkit/redkit/internal/keyspace"
)

// rewriteConfig records in the config file what has changed since the start, or since the
// last rewrite. The wide op is its lock, as it is for the settings.
func (c *conn) rewriteConfig(r *call) error {
	s := c.server
	if s.config.Load().File == "" {
		return dispatch.ReplyError("ERR The server is running without a config file")
	}
	return r.ReplyOK(c.Wide("CONFIG REWRITE", func(op *keyspace.Op) error {
		now := s.current(op)
		if err := rewriteFile(s.written, now); err != nil {
			s.log.Error("CONFIG REWRITE failed", "error", err)
			return fmt.Errorf("Rewriting config file: %w", err) //nolint:staticcheck // Redis's words
		}
		s.written = now
		return nil
	}))
}

// rewriteFile drops the lines of the settings that differ, and adds new ones at the end, where they override any include.
func rewriteFile(before, now *Config) error {
	path, err := filepath.EvalSymlinks(now.File)
	if err != nil {
		return err
	}
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	mode := info.Mode().Perm()
	changed := func(s *setting) bool { return s != nil && s.get(before) != s.get(now) }
	var text []byte
	for line := range strings.Lines(string(old)) {
		if words := strings.Fields(strings.TrimPrefix(line, "\ufeff")); len(words) == 0 || !changed(findSetting(words[0])) {
			text = append(text, strings.TrimSuffix(line, "\n")+"\n"...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settingsByName())) {
		if s := findSetting(name); s.name == name && changed(s) {
			if text = appendSetting(text, s, s.get(now)); s.traits&guarding != 0 && s.get(now) != "" {
				mode &^= 0o077 // whoever set the mode did not know of this password
			}
		}
	}
	if err := disk.Replace(disk.OS, path, disk.Bytes(text)); err != nil { // private until it is whole
		return err
	}
	return os.Chmod(path, mode)
}

func appendSetting(text []byte, s *setting, value string) []byte {
	words := []string{value}
	switch {
	case s.name == "replicaof" && value == "":
		words = []string{"no", "one"}
	case s.name == "save" && value != "":
		text = append(text, "save \"\"\n"...) // or the line would add to those of an include
		fallthrough
	case s.traits&manyWords != 0 && strings.TrimSpace(value) != "":
		words = strings.Fields(value)
	}
	text = append(text, s.name...)
	for _, word := range words {
		text = appendWord(append(text, ' '), word)
	}
	return append(text, '\n')
}

// appendWord quotes a word if resp.Split would not give it back as it is.
func appendWord(text []byte, word string) []byte {
	special := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"'\#=`, r) }
	if word != "" && !strings.ContainsFunc(word, special) {
		return append(text, word...)
	}
	text = append(text, '"')
	for _, b := range []byte(word) {
		if b != ' ' && special(rune(b)) {
			text = fmt.Appendf(text, `\x%02x`, b)
		} else {
			text = append(text, b)
		}
	}
	return append(text, '"')
}
