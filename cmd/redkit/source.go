package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/redkit/redkit/persist"
)

const sourceHelp = `PATH is an RDB file, which is streamed and may be larger than memory.`

// source describes where keys have come from.
type source struct {
	Path       jsonBytes `json:"path"`
	Bytes      int64     `json:"bytes"`
	RDBVersion int       `json:"rdb_version,omitzero"`
	Writer     jsonBytes `json:"writer,omitzero"`
	Saved      time.Time `json:"saved,omitzero"`
}

func (s source) String() string {
	text := fmt.Sprintf("%s: %s, RDB version %d", s.Path, formatBytes(s.Bytes), s.RDBVersion)
	if s.Writer != "" {
		text += fmt.Sprintf(", from %.40s", s.Writer)
	}
	if !s.Saved.IsZero() {
		text += ", saved " + s.Saved.Format(time.RFC3339)
	}
	return printable(text)
}

func (s *source) noteAux(name, value string) {
	switch name {
	case "redis-ver":
		s.Writer = jsonBytes("Redis " + value)
	case "valkey-ver":
		s.Writer = jsonBytes("Valkey " + value)
	case "ctime":
		if seconds, err := strconv.ParseUint(value, 10, 37); err == nil { // JSON has no year past 9999
			s.Saved = time.Unix(int64(seconds), 0).UTC()
		}
	}
}

// walk passes each key at path to visit, and stops the bar at the end.
func walk(ctx context.Context, c *console, path string, bar *progress, visit func(*persist.Record) error) (source, error) {
	defer bar.stop()
	s := source{Path: jsonBytes(path)}
	f, err := os.Open(path)
	if err != nil {
		return s, err
	}
	defer f.Close() //nolint:errcheck // It is only read.
	info, err := f.Stat()
	if err != nil {
		return s, err
	}
	bar.set(0, info.Size())
	file, err := persist.NewReader(metered{ctx, f, bar}, persist.ReaderOptions{})
	for err == nil {
		var r *persist.Record
		switch r, err = file.Next(); {
		case err != nil:
		case r.Kind == persist.KindKey:
			err = visit(r)
		case r.Kind == persist.KindAux:
			s.noteAux(string(r.Key), string(r.Value))
		}
	}
	if err != io.EOF { //nolint:errorlint // only the bare value is the good end
		return s, fmt.Errorf("%s: %w", path, err)
	}
	s.Bytes, s.RDBVersion = file.Offset(), file.Version()
	if n, _ := io.Copy(io.Discard, file.Rest()); n > 0 {
		return s, fmt.Errorf("%s: %d bytes follow the snapshot", path, n)
	}
	return s, nil
}

// metered moves a bar as it reads, and stops once the context has ended.
type metered struct {
	ctx context.Context //nolint:containedctx // Read cannot take one.
	r   io.Reader
	bar *progress
}

func (m metered) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.r.Read(p)
	m.bar.done.Add(int64(n))
	return n, err
}
