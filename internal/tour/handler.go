package tour

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"
)

//go:embed page
var page embed.FS

const (
	maxRequestBytes = 64 << 10
	maxLines        = 64 // in a request
	maxSandboxes    = 8
	maxRunTime      = 5 * time.Second // after which a request starts no more commands

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// Handler serves the tour. Give it a listener on loopback.
type Handler struct {
	token  string
	routes *http.ServeMux

	mu        sync.Mutex
	sandboxes []*sandbox // the least recently used first
}

// New returns a handler with a fresh token. Close it when its server has stopped.
func New() *Handler {
	files, _ := fs.Sub(page, "page") // the name is valid
	h := &Handler{token: rand.Text(), routes: http.NewServeMux()}
	h.routes.HandleFunc("POST /run", h.run)
	h.routes.Handle("GET /", http.FileServerFS(files))
	return h
}

// URL returns the page's address on a server at host:port. Whoever has it can run commands.
func (h *Handler) URL(address string) string { return "http://" + address + "/?token=" + h.token }

// Close frees the sandboxes.
func (h *Handler) Close() (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.sandboxes {
		err = errors.Join(err, s.store.Close())
	}
	h.sandboxes = nil
	return err
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	// A site can point its own name at 127.0.0.1, and so pass for the same origin. Its name gives it away.
	name := (&url.URL{Host: r.Host}).Hostname()
	if ip, _ := netip.ParseAddr(name); name != "localhost" && !ip.IsLoopback() {
		http.Error(w, "The tour answers only on localhost.", http.StatusForbidden)
		return
	}
	h.routes.ServeHTTP(w, r)
}

// request is what the page sends.
type request struct {
	Sandbox string // a name of the page's choosing
	Reset   bool   // start with a new sandbox
	Lines   []string
	Focus   []byte // the ID of a key to look at, or nil
}

func (h *Handler) run(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Origin") != "http://"+r.Host {
		http.Error(w, "Only the tour's own page may send commands.", http.StatusForbidden)
		return
	}
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Tour-Token")), []byte(h.token)) != 1 {
		http.Error(w, "This address has no valid token. Open the one that redkit tour printed.", http.StatusForbidden)
		return
	}
	var req request
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&req); err != nil {
		http.Error(w, "The tour cannot read the request: "+err.Error(), http.StatusBadRequest)
		return
	}
	if len(req.Lines) > maxLines {
		http.Error(w, fmt.Sprintf("A request takes at most %d lines.", maxLines), http.StatusBadRequest)
		return
	}
	switch v, err := h.answer(r.Context(), req); {
	case errors.Is(err, errGone):
		http.Error(w, "Newer tabs have taken this one's keyspace. Choose a lesson to start afresh.", http.StatusGone)
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(v) // the page has gone
	}
}

var errGone = errors.New("no such sandbox")

func (h *Handler) answer(ctx context.Context, req request) (view, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s, err := h.sandboxFor(req)
	if err != nil {
		return view{}, err
	}
	if req.Focus != nil {
		s.focus = focus{key: string(req.Focus)}
	}
	ctx, cancel := context.WithTimeout(ctx, maxRunTime)
	defer cancel()
	log := make([]exchange, len(req.Lines))
	for i, line := range req.Lines {
		log[i] = s.runLine(ctx, line)
	}
	return s.view(log)
}

// sandboxFor finds or makes the request's sandbox, and marks it as the most recently used.
func (h *Handler) sandboxFor(req request) (s *sandbox, err error) {
	i := slices.IndexFunc(h.sandboxes, func(s *sandbox) bool { return s.name == req.Sandbox })
	switch {
	case req.Reset:
		if s, err = newSandbox(req.Sandbox); err != nil {
			return nil, err
		}
		if len(h.sandboxes) == maxSandboxes {
			i = max(i, 0)
		}
	case i < 0:
		return nil, errGone
	default:
		s = h.sandboxes[i]
	}
	if i >= 0 {
		if old := h.sandboxes[i]; old != s {
			err = old.store.Close()
		}
		h.sandboxes = slices.Delete(h.sandboxes, i, i+1)
	}
	h.sandboxes = append(h.sandboxes, s)
	return s, err
}
