package browser

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var screenshots = flag.String("screenshots", "", "save a picture of each step in this `folder`")

func TestTypedCommandsAreDrawn(t *testing.T) {
	b := openTour(t)
	run := func(line string) string {
		b.press(line + kb.Enter)
		return b.text(".exchange:last-child .reply")
	}
	b.press("/" + kb.Backspace) // chromedp types the character even though the page takes the key

	assert.Equal(t, "(integer) 3", run("RPUSH l hi 7 1000"))
	assert.Equal(t, "15000000"+"10000000"+"0300"+"00026869"+"04f8"+"02c0e803"+"ff", strings.Join(b.texts(".ziplist .bytes span"), ""))
	colours := evaluate[int](b, `new Set([...document.querySelectorAll(".ziplist .bytes")].map((e) => getComputedStyle(e).backgroundColor)).size`)
	assert.Equal(t, 4, colours, "header, prevlen, encoding and data")

	run("SADD s 5 1")
	run("SADD s 3")
	assert.Equal(t, []string{"3", "3"}, b.texts(".intset .changed .value"), "the count and the new member")
	run("SADD s 70000")
	assert.Equal(t, []string{"01000000", "03000000", "05000000", "70110100"}, b.texts(".intset .field.data .bytes"))
	run("SADD s word")
	assert.Equal(t, []string{"intset", "ziplist"}, b.texts(".summary .badge"))
	assert.Equal(t, run("MEMORY USAGE s"), "(integer) "+b.text(".cost b"))

	run("FOR 1 200 ZADD z $i m$i")
	run("ZADD z -inf low")
	assert.Equal(t, "(integer) 150", run("ZRANK z m150"))
	assert.Equal(t, "150", b.text(".rank b"))
	assert.Equal(t, "m150", b.text(".opened:last-child .read span"))
	assert.Equal(t, "m150", b.text(".dict .read"))

	assert.Contains(t, run("GET z"), "WRONGTYPE")
	b.press(kb.ArrowUp + kb.ArrowUp + kb.Enter)
	assert.Equal(t, "ZRANK z m150", b.text(".exchange:last-child .line"))

	const markup = "<img/src=x><b>"
	run("HSET " + markup + " f " + markup)
	assert.Equal(t, markup, b.text(".identity h2"))
	assert.Equal(t, []string{"f", markup}, b.texts(".ziplist .field.data .value"))
	assert.Empty(t, b.texts("main img"))

	b.do(chromedp.Click(".keyspace tbody tr:last-child button"))
	b.settle()
	assert.Equal(t, "z", b.text(".identity h2"))

	b.press(kb.ArrowRight)
	assert.Equal(t, []string{"greeting"}, b.texts(".keyspace button"), "a lesson goes on from its own keys")

	b.do(chromedp.Navigate(b.url + "wrong"))
	b.idle()
	assert.Contains(t, b.text("#trouble"), "token")
}

func TestOddKeysFitANarrowScreen(t *testing.T) {
	b := openTour(t)
	b.do(chromedp.EmulateViewport(360, 800), chromedp.Click("#command"))
	for _, line := range []string{
		`SET "" ""`, `APPEND "" ""`, `SET {300*k} {9000*v}`, `SET {200*w} "{99*\xff}"`, `RPUSH l "" "" 1`, `SADD s "" {99*m}`,
		`ZADD z inf "" 1e300 {99*m}`, `ZRANK z {99*m}`, `FOR 1 900 SADD t $i`, `FOR 1 804 SREM t $i`, `FLUSHALL`,
	} {
		evaluate[string](b, `document.activeElement.value = %q`, line)
		b.press(kb.Enter)
		assert.Equal(t, line, b.text(".exchange:last-child:not(.failed) .line"))
		b.checkPicture(line)
	}
}

// checkPicture verifies what holds for every drawing.
func (b *tab) checkPicture(name string) {
	b.t.Helper()
	assert.Zero(b.t, evaluate[int](b, `document.documentElement.scrollWidth - document.documentElement.clientWidth`), "%s is too wide", name)
	assert.NotRegexp(b.t, `undefined|NaN|null|\[object`, b.text("#stage"), name)
}

// drawn has what some steps must show: the texts that a selector matches.
var drawn = map[string]map[string][]string{
	"strings/4":   {".sds .changed .name": {"length", "data", "spare"}},
	"ziplist/5":   {".ziplist .read .data .value": {"born"}},
	"cascade/2":   {".ziplist .changed.link .value": {"0", "254", "257", "257", "257"}},
	"quicklist/3": {".node .badge": {"ziplist", "LZF", "LZF", "LZF", "ziplist"}},
	"convert/5":   {".summary .badge": {"ziplist", "skiplist"}},
	"dict/3":      {".emptied .index": {"0", "1", "2", "3"}, ".emptied .member": {}, ".dict .changed": {"m49"}},
	"dict/5":      {".split": {}},
	"skiplist/4":  {".rank b": {"876"}, ".lane:has(.route) .level": {"level 2", "level 1", "level 0"}},
	"expiry/2":    {".dead button": {"lock", "otp", "page"}},
	"expiry/3":    {".gone": {"otpexpired"}},
	"eviction/4":  {".tile.gone small": slices.Repeat([]string{"evicted"}, 20)},
}

// TestLessons goes through the whole tour by keyboard, wide and light, and narrow and dark.
func TestLessons(t *testing.T) {
	b := openTour(t)
	backgrounds := map[string]bool{}
	for scheme, width := range map[string]int64{"light": 1280, "dark": 360} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
			{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
		}})
		require.NoError(t, err)
		b.do(chromedp.EmulateViewport(width, 800))
		b.visit("strings")
		backgrounds[evaluate[string](b, `getComputedStyle(document.body).backgroundColor`)] = true

		checked := 0
		for step := ""; step != "playground/1"; b.press(kb.ArrowRight) {
			previous := step
			step = evaluate[string](b, `location.hash.slice(1)`)
			require.NotEqual(t, previous, step)
			b.checkPicture(step)
			for selector, want := range drawn[step] {
				assert.Equal(t, want, b.texts(selector), "%s: %s", step, selector)
			}
			checked += min(1, len(drawn[step]))
			b.screenshot(fmt.Sprintf("%s-%d.png", strings.ReplaceAll(step, "/", "-"), width))
		}
		assert.Len(t, drawn, checked)
	}
	assert.Len(t, backgrounds, 2)
}

func (b *tab) screenshot(name string) {
	if *screenshots == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	require.NoError(b.t, err)
	require.NoError(b.t, os.MkdirAll(*screenshots, 0o755))
	require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, name), picture, 0o644))
}
