package main

import (
	"io"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/server/servertest"
)

func TestScrapeFollowsTheTraffic(t *testing.T) {
	srv := servertest.New(t)
	registry := prometheus.NewPedanticRegistry()
	require.NoError(t, registry.Register(collector{srv.Server}))

	const commands = "MSET a 1 b 2\nEXPIRE a 9\nMGET a b a none\nLPOP a\nQUIT\n"
	conn, err := srv.Dial(t.Context(), "", "")
	require.NoError(t, err)
	_, err = io.WriteString(conn, commands)
	require.NoError(t, err)
	replies, err := io.ReadAll(conn)
	require.NoError(t, err)

	families, err := registry.Gather()
	require.NoError(t, err)
	got := map[string]int{}
	for _, f := range families {
		got[f.GetName()] = int(f.Metric[0].GetGauge().GetValue() + f.Metric[0].GetCounter().GetValue())
	}
	assert.Subset(t, got, map[string]int{
		"redkit_keys": 2, "redkit_expiring_keys": 1, "redkit_hits_total": 3, "redkit_misses_total": 1,
		"redkit_clients": 0, "redkit_connections_total": 1, "redkit_commands_total": 5, "redkit_error_replies_total": 1,
		"redkit_received_bytes_total": len(commands), "redkit_sent_bytes_total": len(replies),
	})
	problems, err := testutil.GatherAndLint(registry)
	require.NoError(t, err)
	assert.Empty(t, problems)
}
