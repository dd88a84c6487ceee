package aof

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/redkit/redkit/resp"
)

// The comments in a manifest of ours. Either of the first two demands the checksum, so no one changed byte hides it.
const (
	titleComment      = "# redkit manifest: to edit it, first remove every comment\n"
	checksumComment   = "# redkit crc32c "
	supersedesComment = "# redkit supersedes "
)

// Kind is a file's part in a log.
type Kind string

// The kinds, as a manifest spells them.
const (
	Base      Kind = "b"
	Increment Kind = "i"
	History   Kind = "h" // no longer part of the log
)

// Entry is a line of a manifest.
type Entry struct {
	Name     string
	Sequence int64
	Kind     Kind
}

// Manifest lists the files of a log.
type Manifest struct {
	// Files holds any base, and then the increments in order. With none, there is no log.
	Files   []Entry
	History []Entry
	// Supersedes identifies a snapshot that is known to be no newer than the log.
	Supersedes string
}

// ValidName reports whether a name stays in its directory, and needs no quotes in a manifest.
func ValidName(name string) bool {
	return plainName(name) && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == '"' || r == '\'' })
}

func plainName(name string) bool {
	return filepath.IsLocal(name) && name != "." && !strings.ContainsAny(name, `/\`)
}

// Encode returns the manifest's text.
func (m Manifest) Encode() []byte {
	text := []byte(titleComment)
	for _, entries := range [...][]Entry{m.Files, m.History} {
		for _, e := range entries {
			text = fmt.Appendf(text, "file %s seq %d type %s\n", quote(e.Name), e.Sequence, e.Kind)
		}
	}
	if m.Supersedes != "" {
		text = append(text, supersedesComment+m.Supersedes+"\n"...)
	}
	return append(text, checksumLine(text)...)
}

// quote is for a name that came from another server's manifest.
func quote(name string) string {
	if ValidName(name) {
		return name
	}
	quoted := []byte{'"'}
	for _, c := range []byte(name) {
		quoted = fmt.Appendf(quoted, `\x%02x`, c)
	}
	return string(quoted) + `"`
}

func checksumLine(text []byte) string {
	return fmt.Sprintf("%s%08x\n", checksumComment, checksum(text))
}

// ParseManifest reads a manifest. Its error wraps persist.ErrCorrupt, and comes with the offset of the line at fault.
func ParseManifest(text []byte) (m Manifest, offset int64, err error) {
	if bytes.HasPrefix(text, []byte(titleComment)) || bytes.Contains(text, []byte(checksumComment)) {
		summed := bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) // an editor or git may change the line ends
		end := max(0, len(summed)-len(checksumLine(nil)))
		if string(summed[end:]) != checksumLine(summed[:end]) {
			return Manifest{}, 0, damage("the manifest fails its checksum (if it was edited by hand, remove every comment from it)")
		}
	}
	for line := range bytes.Lines(text) {
		if id, ok := bytes.CutPrefix(line, []byte(supersedesComment)); ok {
			m.Supersedes = string(bytes.TrimSpace(id))
		} else if line[0] != '#' {
			if err := m.add(line); err != nil {
				return Manifest{}, offset, err
			}
		}
		offset += int64(len(line))
	}
	if len(m.Files)+len(m.History) == 0 {
		return Manifest{}, 0, damage("the manifest lists no file")
	}
	return m, 0, nil
}

func (m *Manifest) add(line []byte) error {
	words, err := resp.Split(line)
	if err != nil || len(words)%2 != 0 || line[len(line)-1] != '\n' {
		return damage("a line of the manifest is not whole pairs of words")
	}
	fields := map[string]string{}
	for i := 0; i < len(words); i += 2 {
		fields[strings.ToLower(string(words[i]))] = string(words[i+1])
	}
	e := Entry{Name: fields["file"], Kind: Kind(fields["type"])}
	if e.Sequence, err = strconv.ParseInt(fields["seq"], 10, 63); err != nil || e.Sequence < 1 || !plainName(e.Name) {
		return damage("a line of the manifest lacks a plain file name or a sequence number")
	}
	var last Entry
	if len(m.Files) > 0 {
		last = m.Files[len(m.Files)-1]
	}
	switch {
	case e.Kind == History:
		m.History = append(m.History, e)
	case e.Kind == Base && (len(m.Files) == 0 || m.Files[0].Kind != Base):
		m.Files = append([]Entry{e}, m.Files...)
	case e.Kind == Increment && (last.Kind != Increment || last.Sequence < e.Sequence):
		m.Files = append(m.Files, e)
	default:
		return damage("the manifest's %s has an unknown type, is a second base, or is out of order", e.Name)
	}
	return nil
}
