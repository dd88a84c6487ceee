package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
)

// What a service manager expects of a server: a log, a pidfile, and word of its state.

func (c *conf) openLog(out io.Writer) (*slog.Logger, error) {
	if c.LogFile != "" {
		out = logFile(c.path(c.LogFile))
		if _, err := out.Write(nil); err != nil {
			return nil, fmt.Errorf("logfile: %w", err)
		}
	}
	level := map[string]slog.Level{
		"debug": slog.LevelDebug, "verbose": slog.LevelDebug, "notice": slog.LevelInfo, "warning": slog.LevelWarn, "nothing": slog.LevelError + 1,
	}[c.LogLevel]
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})), nil
}

// logFile is a path that is opened for each line, so the file can be rotated with no signal.
type logFile string

func (path logFile) Write(line []byte) (int, error) {
	f, err := os.OpenFile(string(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640)
	if err != nil {
		return 0, err
	}
	n, err := f.Write(line)
	return n, errors.Join(err, f.Close())
}

// writePID only warns if it fails, as Redis does: stock files name a folder that only a service has.
func (c *conf) writePID(log *slog.Logger) (remove func()) {
	if c.PIDFile == "" {
		return func() {}
	}
	path := c.path(c.PIDFile)
	if err := os.WriteFile(path, fmt.Appendln(nil, os.Getpid()), 0o644); err != nil {
		log.Warn("cannot write the pidfile", "error", err)
		return func() {}
	}
	return func() { _ = os.Remove(path) } // a stale one does no harm
}

const notifySocket = "NOTIFY_SOCKET"

func (c *conf) underSystemd() bool {
	mode := strings.ToLower(c.value("supervised"))
	return (mode == "systemd" || mode == "auto") && os.Getenv(notifySocket) != ""
}

// notify tells systemd the state of the service. Debian's unit for Redis waits for it.
func (c *conf) notify(state string, log *slog.Logger) {
	if !c.underSystemd() {
		return
	}
	socket, err := net.Dial("unixgram", os.Getenv(notifySocket))
	if err == nil {
		_, err = io.WriteString(socket, state)
		err = errors.Join(err, socket.Close())
	}
	if err != nil {
		log.Warn("cannot notify systemd", "error", err)
	}
}
