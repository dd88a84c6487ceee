package tour

import (
	"context"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyItsOwnPageRunsCommands(t *testing.T) {
	c := newClient(t)
	for name, test := range map[string]struct {
		change func(*http.Request)
		status int
	}{
		"no token":       {func(r *http.Request) { r.Header.Del("Tour-Token") }, 403},
		"another token":  {func(r *http.Request) { r.Header.Set("Tour-Token", New().token) }, 403},
		"no origin":      {func(r *http.Request) { r.Header.Del("Origin") }, 403},
		"another origin": {func(r *http.Request) { r.Header.Set("Origin", "http://site.example") }, 403},
		"another port":   {func(r *http.Request) { r.Header.Set("Origin", "http://127.0.0.1:1") }, 403},
		"another name": {func(r *http.Request) {
			r.Host = "localhost.site.example:8379"
			r.Header.Set("Origin", "http://"+r.Host)
		}, 403},
		"preflight": {func(r *http.Request) { r.Method = http.MethodOptions }, 405},
		"get":       {func(r *http.Request) { r.Method = http.MethodGet }, 404},
		"not JSON":  {func(r *http.Request) { r.Body = io.NopCloser(strings.NewReader("SET k v")) }, 400},
	} {
		r := c.post(request{Lines: []string{"SET k v"}})
		test.change(r)
		w := c.serve(r)
		assert.Equal(t, test.status, w.Code, name)
		assert.Empty(t, w.Header().Get("Access-Control-Allow-Origin"), name)
		assert.NotContains(t, w.Body.String(), c.handler.token, name)
	}
	assert.Empty(t, c.run().Keys)
}

func TestPageIsSelfContained(t *testing.T) {
	c := newClient(t)
	get := func(url string) *httptest.ResponseRecorder {
		return c.serve(httptest.NewRequest(http.MethodGet, url, nil))
	}
	for _, host := range []string{"127.0.0.1:8379", "localhost:1", "[::1]:8379"} {
		w := get(c.handler.URL(host))
		assert.Contains(t, w.Body.String(), "<title>redkit tour</title>")
		assert.Contains(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'")
	}
	assert.Equal(t, http.StatusForbidden, get("http://site.example/").Code)
	assert.Equal(t, http.StatusNotFound, get("http://localhost/handler.go").Code)

	scripts, err := fs.Glob(page, "page/*.js")
	require.NoError(t, err)
	require.NotEmpty(t, scripts)
	for _, name := range scripts {
		w := get("http://localhost" + strings.TrimPrefix(name, "page"))
		assert.Contains(t, w.Header().Get("Content-Type"), "javascript", name)
		assert.NotRegexp(t, `HTML|https?:`, w.Body.String(), name)
	}
}

func TestRequestsAreBounded(t *testing.T) {
	c := newClient(t)
	for _, lines := range [][]string{make([]string, maxLines+1), {strings.Repeat("x", maxRequestBytes)}} {
		assert.Equal(t, http.StatusBadRequest, c.serve(c.post(request{Lines: lines})).Code)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Contains(t, c.serve(c.post(request{Lines: []string{"SET k v"}}).WithContext(ctx)).Body.String(), "stops a request")
	assert.Empty(t, c.run().Keys)
}

func TestEachPageHasItsOwnSandbox(t *testing.T) {
	c := newClient(t)
	c.run("SET mine 1")
	for i := 1; i <= maxSandboxes; i++ {
		assert.Equal(t, []string{"mine"}, c.run().names())
		assert.Empty(t, c.send(request{Sandbox: strconv.Itoa(i), Reset: true}).Keys)
	}
	assert.Equal(t, http.StatusGone, c.serve(c.post(request{Sandbox: "1"})).Code)
	assert.Empty(t, c.send(request{Reset: true}).Keys)
	assert.Len(t, c.handler.sandboxes, maxSandboxes)
}

func TestConcurrentRequests(t *testing.T) {
	c := newClient(t)
	var wg sync.WaitGroup
	for range 8 {
		r := c.post(request{Lines: []string{"FOR 1 50 INCR n"}})
		wg.Go(func() { c.serve(r) })
	}
	wg.Wait()
	assert.Equal(t, `"400"`, c.reply("GET n"))
}
