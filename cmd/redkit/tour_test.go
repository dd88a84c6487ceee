package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTourServesOnLoopbackUntilInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	printed, out := io.Pipe()
	code := make(chan int, 1)
	go func() {
		code <- run(ctx, &console{nil, out, io.Discard}, []string{"tour"})
		_ = out.Close()
	}()
	line, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(t, err)
	address, err := url.Parse(strings.TrimSpace(line))
	require.NoError(t, err)
	require.Equal(t, "127.0.0.1", address.Hostname())

	response, err := http.Get(address.String())
	require.NoError(t, err)
	page, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Contains(t, string(page), "<title>redkit tour</title>")

	invoke(t, "", "tour", "--port", address.Port()).assertFailure(t, exitFailure, address.Host)
	interrupt()
	assert.Equal(t, exitOK, <-code)
}
