package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redkit/redkit/server"
)

const (
	maxConfBytes = 16 << 20
	maxIncludes  = 1000
)

// conf gathers the settings of redis-server's command line and files.
// Its errors never repeat a value, which may be a password.
type conf struct {
	*server.Config
	inert []string // the names that were given and do not apply

	reading  []os.FileInfo // the files that include the current line
	includes int
}

// readConf takes "[FILE] [--name value ...]". A FILE of "-" is the standard input.
func readConf(args []string, stdin io.Reader) (*conf, error) {
	c := &conf{Config: server.DefaultConfig()}
	var err error
	switch {
	case len(args) == 0 || strings.HasPrefix(args[0], "--"):
	case args[0] == "":
		return nil, usageError("FILE is empty")
	case args[0] == "-":
		err, args = c.read("standard input", stdin), args[1:]
	case strings.HasPrefix(args[0], "-"):
		return nil, usageError("a flag starts with two dashes, as in --port 6380")
	default:
		if c.File, err = filepath.Abs(args[0]); err == nil {
			err, args = c.readFile(args[0]), args[1:]
		}
	}
	if err != nil {
		return nil, err
	}
	return c, c.readFlags(args)
}

func (c *conf) readFlags(args []string) error {
	isFlag := func(arg string) bool { return strings.HasPrefix(arg, "--") }
	if len(args) > 0 && !isFlag(args[0]) {
		return usageError("only flags such as --port 6380 may follow FILE")
	}
	for len(args) > 0 {
		name, values := args[0][len("--"):], []string(nil)
		args = args[1:]
		isSave := strings.EqualFold(name, "save")
		switch i := strings.IndexAny(name, "= "); {
		case i >= 0:
			name, values = name[:i], []string{name[i+1:]}
		case isSave && (len(args) == 0 || isFlag(args[0])):
			values = []string{""}
		case len(args) > 0: // a first value may start with dashes
			values, args = []string{args[0]}, args[1:]
		}
		for len(args) > 0 && !isFlag(args[0]) {
			values, args = append(values, args[0]), args[1:]
		}
		if err := c.set(name, values); err != nil {
			return usagef("--%v", err)
		}
	}
	return nil
}

func (c *conf) readFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // only read
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(c.reading, func(outer os.FileInfo) bool { return os.SameFile(outer, info) }) {
		return fmt.Errorf("%s includes itself", path)
	}
	c.reading = append(c.reading, info)
	defer func() { c.reading = c.reading[:len(c.reading)-1] }()
	return c.read(path, f)
}

func (c *conf) read(name string, r io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(r, maxConfBytes+1))
	switch {
	case err != nil:
		return err
	case bytes.IndexByte(text, 0) >= 0:
		return fmt.Errorf("%s is binary or UTF-16, and must be a redis.conf in UTF-8", name)
	case len(text) > maxConfBytes:
		return fmt.Errorf("%s is past the limit of %s for a redis.conf", name, formatBytes(maxConfBytes))
	}
	number := 0
	err = eachLine(bytes.NewReader(text), func(line string) error {
		number++
		return c.readLine(line)
	})
	if err != nil {
		return fmt.Errorf("%s:%d: %w", name, number, err)
	}
	return nil
}

func (c *conf) readLine(line string) error {
	if line == "" || line[0] == '#' {
		return nil
	}
	// What follows a malformed name may be a password, and stays out of the error.
	rest := strings.TrimLeftFunc(line, func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '_' || r == '.'
	})
	name := strings.TrimSuffix(line, rest)
	if name == "" {
		return errors.New("a line starts with the name of a setting, or with #")
	}
	values, err := readWords(rest)
	switch {
	case rest != "" && rest[0] != ' ' && rest[0] != '\t', len(values) > 1 && values[0] == "=":
		return fmt.Errorf("%.64s: only spaces go between a name and its value", name)
	case err != nil:
		return fmt.Errorf("%.64s: %w", name, err)
	case len(values) > 1 && slices.Contains(values[1:], "#"):
		return fmt.Errorf("%.64s: a comment needs a line of its own", name)
	}
	if err = c.set(name, values); err != nil && len(values) > 1 && strings.Contains(rest, " #") {
		return fmt.Errorf("%w; a comment needs a line of its own", err)
	}
	return err
}

func (c *conf) set(name string, values []string) error {
	if name = strings.ToLower(name); name == "include" {
		if err := c.include(values); err != nil {
			return fmt.Errorf("include: %w", err)
		}
		return nil
	}
	applies, err := c.Set(name, values...)
	if err == nil && !applies && !slices.Contains(c.inert, name) {
		c.inert = append(c.inert, name)
	}
	return err
}

func (c *conf) include(values []string) (err error) {
	if len(values) != 1 || values[0] == "" {
		return errors.New("it takes one path")
	}
	paths := []string{c.path(values[0])}
	if strings.ContainsAny(values[0], "*?[") {
		if paths, err = filepath.Glob(paths[0]); err != nil {
			return err
		}
	}
	for _, path := range paths {
		if c.includes++; c.includes > maxIncludes {
			return fmt.Errorf("the limit is %d files", maxIncludes)
		}
		if err := c.readFile(path); err != nil {
			return err
		}
	}
	return nil
}

// path starts a relative name from the setting dir, which Redis makes its working directory.
func (c *conf) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.value("dir"), name)
}

func (c *conf) value(name string) string {
	v, _ := c.Get(name)
	return v
}
