package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

// Work that ends within progressDelay shows no bar.
const (
	progressDelay    = 300 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// echoedCtrlC is what a terminal adds to the bar's line on an interrupt.
const echoedCtrlC = "^C"

// progress is a bar of bytes done. Any goroutine may move it.
type progress struct {
	label       atomic.Pointer[string]
	done, total atomic.Int64
	// stop erases the bar. Call it before printing anything else; calling it again does nothing.
	stop func()
}

// startProgress returns a bar, which is drawn only if standard error is a terminal.
func (c *console) startProgress(label string) *progress {
	fd, ok := terminalOf(c.err)
	if !ok {
		return &progress{stop: func() {}}
	}
	return drawProgress(c.err, label, func() int {
		width, _, _ := term.GetSize(fd)
		return width
	})
}

func drawProgress(w io.Writer, label string, width func() int) *progress {
	p, stopped := new(progress), make(chan struct{})
	p.restart(label, 0)
	var drawer sync.WaitGroup
	drawer.Go(func() {
		drawn := 0 // spaces erase it, as not every console knows escape sequences
		for wait := progressDelay; ; wait = progressInterval {
			select {
			case <-time.After(wait):
				line := p.line(width())
				drawn = max(drawn, len(line))
				_, _ = fmt.Fprintf(w, "\r%-*s", drawn, line)
			case <-stopped:
				if drawn > 0 {
					_, _ = fmt.Fprintf(w, "\r%*s\r", drawn+len(echoedCtrlC), "")
				}
				return
			}
		}
	})
	p.stop = sync.OnceFunc(func() {
		close(stopped)
		drawer.Wait()
	})
	return p
}

// restart begins another phase of the work, whose total is 0 if it is not known.
func (p *progress) restart(label string, total int64) {
	p.done.Store(0)
	p.total.Store(total)
	p.label.Store(&label)
}

// line is shorter than the terminal's width, which is 0 if it is not known.
func (p *progress) line(width int) string {
	label, done, total := *p.label.Load(), p.done.Load(), p.total.Load()
	line := label + "..."
	if done > 0 {
		line += " " + formatBytes(done)
	}
	if total > 0 {
		const cells = 24
		share := min(1, float64(done)/float64(total))
		line = fmt.Sprintf("%s %3d%% [%-*s] %s of %s", label, int(100*share),
			cells, strings.Repeat("=", int(cells*share)), formatBytes(done), formatBytes(total))
	}
	if width > 0 {
		line = line[:min(len(line), max(0, width-1-len(echoedCtrlC)))]
	}
	return line
}

// metered moves a bar as it reads, and stops once the context has ended.
type metered struct {
	ctx context.Context //nolint:containedctx // Read cannot take one.
	r   io.Reader
	bar *progress
}

func (m metered) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.r.Read(p)
	m.bar.done.Add(int64(n))
	return n, err
}
