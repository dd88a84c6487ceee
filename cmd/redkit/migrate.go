package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/spf13/pflag"

	"github.com/redkit/redkit/internal/migrate"
	"github.com/redkit/redkit/persist"
)

const (
	sourcePasswordVariable = "REDKIT_SOURCE_PASSWORD"
	targetPasswordVariable = "REDKIT_TARGET_PASSWORD"

	// notableSkew is more than a round trip and an ordinary clock explain.
	notableSkew = 5 * time.Second
)

func init() {
	logging.Disable() // the client library's errors reach the user as results
	register(&subcommand{
		name:     "migrate",
		operands: "SOURCE TARGET",
		summary:  "Copy data into Redis, Valkey or Redis Cluster, and verify it",
		details: `SOURCE is an RDB file, an append-only file, a manifest, a data directory, or the URL
of a running server, which gives one instant. TARGET is the URL of a server. In
both, any node stands for its whole cluster.

A URL is redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS.
A password that is not in its URL comes from ` + sourcePasswordVariable + ` or
` + targetPasswordVariable + `, where other users cannot see it.

The whole source is checked before anything is written. Then keys and function
libraries are copied, and read back. What the target already has is kept, and is
listed if it differs, which makes the exit code 1. It is safe to run again.`,
		examples: []string{
			"redkit migrate ./data redis://localhost:6379",
			"redkit migrate dump.rdb rediss://app@cluster.example.com:6380 --db 3",
			"redkit migrate redis://localhost:6380 redis://localhost:6379 --overwrite",
			"redkit migrate ./data redis://localhost:6379 --verify-only",
		},
		define: func(flags *pflag.FlagSet) action {
			m := new(migration)
			flags.BoolVar(&m.overwrite, "overwrite", false, "replace the keys and libraries that the target already has")
			flags.BoolVar(&m.dryRun, "dry-run", false, "write nothing, and tell what would be copied and what is in the way")
			flags.BoolVar(&m.verifyOnly, "verify-only", false, "write nothing, and list what is missing or differs")
			flags.BoolVar(&m.oneNode, "one-node", false, "copy only the keys of the node that SOURCE names, and not its whole cluster")
			m.keys = newFilter(flags)
			flags.StringVar(&m.authorities, "cacert", "", "trust the authorities in this PEM `file`, and not the system's")
			flags.StringVar(&m.certificate, "cert", "", "show the client certificate in this PEM `file`")
			flags.StringVar(&m.privateKey, "key", "", "its private key's `file`, if that is another")
			flags.DurationVar(&m.timeout, "timeout", time.Minute, "the longest wait for a server")
			m.files = newSourceFlags(flags)
			return func(ctx context.Context, c *console, operands []string) error {
				err := m.run(ctx, c, operands[0], operands[1])
				if err != nil && ctx.Err() != nil {
					return ctx.Err() // and not the closed connection that it has led to
				}
				return err
			}
		},
	})
}

type migration struct {
	overwrite, dryRun, verifyOnly        bool
	oneNode                              bool
	keys                                 *filter
	files                                *sourceFlags
	authorities, certificate, privateKey string
	timeout                              time.Duration
}

func (m *migration) run(ctx context.Context, c *console, from, to string) error {
	switch {
	case m.verifyOnly && (m.dryRun || m.overwrite):
		return usageError("--verify-only goes with neither --dry-run nor --overwrite")
	case m.timeout <= 0:
		return usageError("--timeout must be positive")
	}
	destination, err := m.endpoint("TARGET", to, targetPasswordVariable)
	if err != nil {
		return err
	}
	open, secure, err := m.opener(c, from)
	if err != nil {
		return err
	}
	if !secure && destination.TLS == nil && m.authorities+m.certificate+m.privateKey != "" {
		return usageError("--cacert, --cert and --key need a rediss:// URL")
	}
	target, err := migrate.Connect(ctx, destination)
	if err != nil {
		return err
	}
	defer target.Close()
	if target.Evicts != "" && !m.verifyOnly {
		c.note("the target evicts keys when it is full (%s); the copy stops if it does", target.Evicts)
	}
	if target.Ahead.Abs() > notableSkew {
		c.note("the target's clock is off from this one by %v, and decides what has expired", target.Ahead.Round(time.Second))
	}
	return open(ctx, func(s *source) error { return m.transfer(ctx, s, target) })
}

func (m *migration) endpoint(operand, url, passwordVariable string) (migrate.Endpoint, error) {
	secure, err := m.tlsConfig()
	if err != nil {
		return migrate.Endpoint{}, err
	}
	e, err := migrate.ParseURL(url, secure)
	if err != nil {
		return e, usagef("%s: %v", operand, err)
	}
	e.Password, e.Timeout = cmp.Or(e.Password, os.Getenv(passwordVariable)), m.timeout
	if e.User != "" && e.Password == "" { // or the client would pass for the default user
		return e, usagef("%s has a user and no password: write USER:PASSWORD@ or :PASSWORD@, or set %s", operand, passwordVariable)
	}
	return e, nil
}

func (m *migration) tlsConfig() (config *tls.Config, err error) {
	config = newTLS()
	if m.certificate+m.privateKey != "" {
		config, err = readIdentity("--cert and --key", m.certificate, cmp.Or(m.privateKey, m.certificate))
	}
	if err == nil && m.authorities != "" {
		config.RootCAs, err = readAuthorities("--cacert", m.authorities)
	}
	return config, err
}

// pass returns the chosen records for one reading. Libraries belong to no database, so --db keeps them.
func (m *migration) pass(ctx context.Context, s *source, label string) migrate.Source {
	libraries := m.keys.patterns == nil && m.keys.types == nil
	return func(visit func(*persist.Record) error) error {
		_, err := s.walk(ctx, label, func(r *persist.Record) error {
			if m.keys.accepts(r) || r.Kind == persist.KindLibrary && libraries {
				return visit(r)
			}
			return nil
		})
		return err
	}
}

func (m *migration) transfer(ctx context.Context, s *source, target *migrate.Target) error {
	picked := len(slices.Compact(slices.Clone(m.keys.databases))) == 1
	plan, err := target.Survey(ctx, m.pass(ctx, s, "Checking"), picked)
	if errors.Is(err, migrate.ErrDatabases) {
		err = fmt.Errorf("%w; pick one with --db", err)
	}
	if err != nil {
		return fmt.Errorf("%w; nothing has been written", err)
	}
	s = s.silent() // the first pass has given the warnings, and stopped the bar
	if !m.dryRun && !m.verifyOnly {
		if err := m.copy(ctx, s, plan, target.Name); err != nil {
			return err
		}
	}
	return m.verify(ctx, s, plan)
}

func (m *migration) copy(ctx context.Context, s *source, plan *migrate.Plan, target string) error {
	s.bar = s.console.startProgress("Copying")
	copied, err := plan.Copy(ctx, m.pass(ctx, s, "Copying"), m.overwrite)
	s.bar.stop()
	if err != nil {
		s.console.note("stopped after %s; it is safe to run again", plural(copied.Written, "key"))
		return err
	}
	kept := ""
	if copied.Kept > 0 {
		kept = fmt.Sprintf(", which had %s already", formatCount(copied.Kept))
	}
	return s.console.print(fmt.Sprintf("Copied %s to %s%s.\n", plural(copied.Written, "key"), printable(target), kept))
}

func (m *migration) verify(ctx context.Context, s *source, plan *migrate.Plan) error {
	s.bar = s.console.startProgress("Verifying")
	_, sharesScreen := terminalOf(s.console.out)
	var missing, different int64
	equal, err := plan.Compare(ctx, m.pass(ctx, s, "Verifying"), func(d migrate.Difference) error {
		if !d.Missing {
			different++
		} else if missing++; m.dryRun {
			return nil
		}
		if sharesScreen {
			s.bar.stop()
		}
		return s.console.print(describeDifference(d))
	})
	s.bar.stop()
	if err != nil {
		return err
	}
	summary, libraries := []string{plural(equal.Keys, "key") + " equal"}, "libraries equal"
	if equal.Libraries == 1 {
		libraries = "library equal"
	}
	for _, part := range []struct {
		count int64
		what  string
	}{{equal.Libraries, libraries}, {equal.Dead, "expired"}, {missing, "missing"}, {different, "different"}} {
		if part.count > 0 {
			summary = append(summary, formatCount(part.count)+" "+part.what)
		}
	}
	if err := s.console.print("Compared: " + strings.Join(summary, ", ") + ".\n"); err != nil {
		return err
	}
	return m.verdict(s.console, missing, different)
}

func (m *migration) verdict(c *console, missing, different int64) error {
	switch {
	case m.dryRun && (different == 0 || m.overwrite):
		return c.print(fmt.Sprintf("Nothing has been written. A run would add %s and change %s.\n", formatCount(missing), formatCount(different)))
	case different > 0 && !m.overwrite:
		return errors.New("the target differs from the source; --overwrite replaces what it has")
	case different+missing > 0:
		return errors.New("the target differs from the source")
	}
	return nil
}

func describeDifference(d migrate.Difference) string {
	if d.Node != "" {
		return fmt.Sprintf("library %s on %s %s\n", quote(d.Name), printable(d.Node), d.What)
	}
	return fmt.Sprintf("key %s of database %d %s\n", quote(d.Name), d.Database, d.What)
}
