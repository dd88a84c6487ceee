package browser

import (
	"cmp"
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redkit/redkit/internal/tour"
)

// tab is a browser that shows a tour of its own.
type tab struct {
	t   *testing.T
	ctx context.Context //nolint:containedctx // It is chromedp's handle on the tab.
	url string
}

// recordFaults runs before the page's own scripts.
const recordFaults = `window.faults = [];
addEventListener("error", (e) => faults.push(e.message ?? "cannot load " + (e.target.src ?? e.target.href)), true);
addEventListener("unhandledrejection", (e) => faults.push(String(e.reason)));
addEventListener("securitypolicyviolation", (e) => faults.push("violates " + e.violatedDirective));`

func openTour(t *testing.T) *tab {
	binary, err := exec.LookPath(cmp.Or(os.Getenv("REDKIT_CHROMIUM"), "chromium"))
	require.NoError(t, err, "install Chromium, or set REDKIT_CHROMIUM")

	handler := tour.New()
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.Close()
		assert.NoError(t, handler.Close())
	})

	const patience = 5 * time.Minute
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithAllocatorOptions(
		chromedp.ExecPath(binary), chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	))
	t.Cleanup(cancel)

	b := &tab{t, ctx, handler.URL(server.Listener.Addr().String())}
	_, err = chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: recordFaults})
	require.NoError(t, err)
	b.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(b.url))
	b.settle()
	return b
}

func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, actions...))
}

func evaluate[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	v, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	require.NoError(b.t, err)
	return v
}

// idle waits until the page has drawn all that it was asked for. The page is busy from the moment of a key press.
func (b *tab) idle() {
	b.t.Helper()
	faults := evaluate[[]string](b, `(async () => {
		while (document.querySelector("main").ariaBusy === "true" && faults.length === 0) await new Promise((go) => setTimeout(go, 2));
		return faults;
	})()`)
	require.Empty(b.t, faults)
}

// settle is idle that also expects no trouble.
func (b *tab) settle() {
	b.t.Helper()
	b.idle()
	require.Empty(b.t, b.texts("#trouble:not([hidden])"))
}

// visit goes to a step, such as "dict/3", as a link does.
func (b *tab) visit(step string) {
	b.t.Helper()
	evaluate[bool](b, `new Promise((done) => { addEventListener("hashchange", () => done(true), { once: true }); location.hash = %q; })`, step)
	b.settle()
}

func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
	b.settle()
}

// texts returns the text of each element that a selector matches.
func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, `[...document.querySelectorAll(%q)].map((e) => e.textContent)`, selector)
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	texts := b.texts(selector)
	require.Len(b.t, texts, 1, selector)
	return texts[0]
}
