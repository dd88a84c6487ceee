package main

import (
	"fmt"
	"strconv"
	"time"
)

// provenance says where the keys of a report have come from.
type provenance struct {
	Files    []fileSize `json:"files"`
	Replayed bool       `json:"replayed"`
	Writer   jsonBytes  `json:"writer,omitzero"`
	Saved    time.Time  `json:"saved,omitzero"`
}

type fileSize struct {
	Path  jsonBytes `json:"path"`
	Bytes int64     `json:"bytes"`
}

func (s *source) provenance() *provenance {
	p := new(provenance)
	for _, f := range s.Files {
		p.Files = append(p.Files, fileSize{jsonBytes(f.Path), f.Size})
	}
	return p
}

func (p *provenance) noteAux(name, value string) {
	switch name {
	case "redis-ver":
		p.Writer = jsonBytes("Redis " + value)
	case "valkey-ver":
		p.Writer = jsonBytes("Valkey " + value)
	case "ctime":
		if seconds, err := strconv.ParseUint(value, 10, 37); err == nil { // JSON has no year past 9999
			p.Saved = time.Unix(int64(seconds), 0).UTC()
		}
	}
}

func (p *provenance) String() (text string) {
	for _, f := range p.Files {
		text += fmt.Sprintf("%s (%s)\n", printable(string(f.Path)), formatBytes(f.Bytes))
	}
	var saved string
	if p.Writer != "" {
		saved = printable(fmt.Sprintf(" by %.40s", p.Writer))
	}
	if !p.Saved.IsZero() {
		saved += " at " + p.Saved.Format(time.RFC3339)
	}
	switch {
	case p.Replayed:
		text += "Replayed to the end of the log. Encodings are those that redkit would save.\n"
	case saved != "":
		text += "Saved" + saved + ".\n"
	}
	return text
}
