package clients_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/server/servertest"
)

func runNode(t *testing.T, script, address string) {
	require.DirExists(t, "node/node_modules", "run npm ci in that folder")
	node := exec.CommandContext(t.Context(), "node", "node/"+script+".js")
	node.Env = append(os.Environ(), "REDIS_URL="+address)
	output, err := node.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestNode(t *testing.T) {
	for _, client := range []string{"ioredis", "node-redis"} {
		t.Run(client, func(t *testing.T) {
			srv := servertest.New(t)
			runNode(t, client, "redis://"+srv.Addr())
			// A script that ended early would not have written this.
			require.Equal(t, client, must(srv.DB.Do(t.Context(), "GET", "finished")).Text)
		})
	}
}
