package dispatch_test

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/history"
	"github.com/redkit/redkit/internal/keyspace"
	"github.com/redkit/redkit/internal/rig"
)

// FuzzArguments holds mangled commands to what [TestPropertyReplayAndFailure] requires of well-formed ones.
// Each runs on the keys of a short history.
func FuzzArguments(f *testing.F) {
	const separator, prelude = "|", 40
	commandsOf := func(seed uint8, length int) (commands []history.Command) {
		families, options := history.Families(), shortLived
		options.Seed, options.Length, options.Families = uint64(seed), length, []string{families[int(seed)%len(families)]}
		all, err := history.New(options)
		if err != nil {
			panic(err) // the family exists
		}
		for c := range all {
			commands = append(commands, c)
		}
		return commands
	}
	for seed := range uint8(len(history.Families())) {
		seen := map[string]bool{}
		for _, c := range commandsOf(seed, 400) {
			if line := strings.Join(c.Args, separator); len(line) < 200 && !seen[c.Args[0]] {
				seen[c.Args[0]] = true
				f.Add(seed, line)
			}
		}
	}
	hugeReply := regexp.MustCompile(`(?is)rand.*-\d{5}`)
	f.Fuzz(func(t *testing.T, seed uint8, line string) {
		if hugeReply.MatchString(line) {
			return
		}
		encodings := rig.AllEncodings()
		settings := keyspace.Settings{MaxMemory: 4 << 20, Limits: encodings[int(seed)%len(encodings)].Limits}
		require.NoError(t, withTrial(settings, func(tr *trial) error {
			tr.BeforeWait = func(interrupt context.CancelCauseFunc) func() {
				interrupt(context.Canceled)
				return func() {}
			}
			for _, c := range append(commandsOf(seed, prelude), history.Command{Args: strings.Split(line, separator)}) {
				if _, err := tr.step(c); err != nil {
					return err
				}
			}
			return nil
		}))
	})
}
