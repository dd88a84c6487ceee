package tour

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Whatever is typed, the page gets a picture and short replies, and the sandbox stays sound and small.
func FuzzLines(f *testing.F) {
	f.Add("FOR 1 20 ZADD z $i {3*m$i}\nZRANK z m1m1m1\nSET s {70*ab} PX 5\nDEBUG SLEEP 1", "z")
	f.Add("RPUSH l 1 \"a\\x00\"\nBLPOP q 0\nHSET h f v\nHPEXPIRE h 9 FIELDS 1 f\nSADD s 1\nCONFIG SET set-max-intset-entries 0", "h")
	f.Add("XADD x 1-1 f v\nXGROUP CREATE x g 0\nPFADD p a\nSETBIT b 9 1\nGEOADD g 1 2 m\nFOR 2 1 '", "x")
	f.Fuzz(func(t *testing.T, text, focus string) {
		lines := strings.Split(text, "\n")
		if len(lines) > 8 || len(text)+len(focus) > maxRequestBytes/10 { // JSON makes six bytes of some
			return
		}
		c := newClient(t)
		for _, e := range append(c.run(lines...).Log, c.send(request{Focus: []byte(focus)}).Log...) {
			require.Less(t, len(e.Reply), 4*maxShownReply)
		}
		require.LessOrEqual(t, c.handler.sandboxes[0].store.Stats().Keys, maxKeys)
	})
}
