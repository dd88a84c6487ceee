package realserver

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/rig"
)

// Sentinels watch one primary. Their methods are for the test's goroutine.
type Sentinels struct {
	Name  string // of the primary, as clients ask for it
	Addrs []string

	tb      testing.TB
	clients []*Client
}

// StartSentinels runs count Sentinels until the test ends, for the primary at an address.
// It returns once they know each other and can promote any of that many replicas. Connect
// those first: a Sentinel looks for new ones only every ten seconds.
func (p Product) StartSentinels(tb testing.TB, count int, primary string, replicas int) *Sentinels {
	tb.Helper()
	host, port, err := net.SplitHostPort(primary)
	require.NoError(tb, err)
	s := &Sentinels{Name: "primary", tb: tb}
	config := fmt.Sprintf("sentinel monitor %[1]s %s %s %d\nsentinel down-after-milliseconds %[1]s 1000\nsentinel failover-timeout %[1]s 3000\n",
		s.Name, host, port, count/2+1)
	for range count {
		dir := tb.TempDir()
		file := filepath.Join(dir, "sentinel.conf")
		require.NoError(tb, os.WriteFile(file, []byte(config), 0o600))
		server := p.launch(tb, dir, "+monitor", []string{file, "--sentinel"}, nil)
		s.Addrs, s.clients = append(s.Addrs, server.Addr), append(s.clients, server.Dial(tb))
	}
	for _, c := range s.clients {
		await(tb, "the Sentinels to meet", func() bool {
			return values(c, "num-other-sentinels", "MASTER", s.Name)[0] == strconv.Itoa(count-1)
		})
		await(tb, "the replicas to be found", func() bool {
			return slices.Equal(values(c, "master-link-status", "REPLICAS", s.Name), slices.Repeat([]string{"ok"}, replicas))
		})
	}
	return s
}

// AwaitFailover waits until no Sentinel names the old primary, and returns the new one's address.
func (s *Sentinels) AwaitFailover(old string) (primary string) {
	s.tb.Helper()
	for _, c := range s.clients {
		await(s.tb, "a failover", func() bool {
			primary = strings.Join(rig.Leaves(c.Must("SENTINEL", "GET-MASTER-ADDR-BY-NAME", s.Name)), ":")
			return primary != old
		})
	}
	return primary
}

// values returns one field of each server that a SENTINEL subcommand describes.
func values(c *Client, field string, subcommand ...string) (found []string) {
	for pair := range slices.Chunk(rig.Leaves(c.Must(append([]string{"SENTINEL"}, subcommand...)...)), 2) {
		if pair[0] == field {
			found = append(found, pair[1])
		}
	}
	return found
}
