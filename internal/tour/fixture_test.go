package tour

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// client talks to a handler as its page does, with no socket.
type client struct {
	t       *testing.T
	handler *Handler
}

func newClient(t *testing.T) client {
	c := client{t, New()}
	t.Cleanup(func() {
		for _, s := range c.handler.sandboxes {
			assert.NoError(t, s.store.Check())
		}
		assert.NoError(t, c.handler.Close())
	})
	c.send(request{Reset: true})
	return c
}

func (c client) serve(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	c.handler.ServeHTTP(w, r)
	return w
}

func (c client) post(req request) *http.Request {
	body, err := json.Marshal(req)
	require.NoError(c.t, err)
	r := httptest.NewRequest(http.MethodPost, "http://127.0.0.1:8379/run", bytes.NewReader(body))
	r.Header.Set("Origin", "http://127.0.0.1:8379")
	r.Header.Set("Tour-Token", c.handler.token)
	return r
}

func (c client) send(req request) (v view) {
	w := c.serve(c.post(req))
	require.Equal(c.t, http.StatusOK, w.Code, w.Body.String())
	require.NoError(c.t, json.Unmarshal(w.Body.Bytes(), &v))
	return v
}

func (c client) run(lines ...string) view { return c.send(request{Lines: lines}) }

// reply returns that to the last line.
func (c client) reply(lines ...string) string { return c.run(lines...).Log[len(lines)-1].Reply }

func (v view) names() []string {
	names := []string{}
	for _, k := range v.Keys {
		names = append(names, k.Name)
	}
	return names
}
