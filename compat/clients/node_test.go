package clients_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/server/servertest"
)

func TestNode(t *testing.T) {
	require.DirExists(t, "node/node_modules", "run npm ci in that folder")
	for _, client := range []string{"ioredis", "node-redis"} {
		t.Run(client, func(t *testing.T) {
			srv := servertest.New(t)
			node := exec.CommandContext(t.Context(), "node", "node/"+client+".js")
			node.Env = append(os.Environ(), "REDIS_URL=redis://"+srv.Addr())
			output, err := node.CombinedOutput()
			require.NoError(t, err, "%s", output)
			// A script that ended early would not have written this.
			require.Equal(t, client, must(srv.DB.Do(t.Context(), "GET", "finished")).Text)
		})
	}
}
