package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/redkit/redkit/internal/durable"
	"github.com/redkit/redkit/resp"
)

// loss describes the end of a log. The ranges are exact. The commands are those
// that still parse, wherever they start: one may be damaged, or be a piece of a value.
type loss struct {
	ranges []string
	total  int64
	counts map[string]int64 // by name
	shown  []string
}

// measureLoss reads all that follows an offset in one of the source's files.
func measureLoss(ctx context.Context, s *source, file string, offset int64, show uint) (*loss, error) {
	l := &loss{counts: map[string]int64{}}
	s.bar.restart("Reading what follows", 0)
	for _, f := range s.Files[slices.IndexFunc(s.Files, func(f durable.SourceFile) bool { return f.Path == file }):] {
		l.ranges = append(l.ranges, fmt.Sprintf("%s of %s, from byte %d", plural(f.Size-offset, "byte"), printable(f.Path), offset))
		r, err := os.Open(f.Path)
		if err != nil {
			return nil, err
		}
		err = scavenge(metered{ctx, io.NewSectionReader(r, offset, f.Size-offset), s.bar}, func(args [][]byte) { l.add(args, show) })
		if err = cmp.Or(err, r.Close()); err != nil {
			return nil, err
		}
		offset = 0
	}
	return l, nil
}

// scavenge visits each command in r, and skips whatever else lies between them.
func scavenge(r io.Reader, visit func(args [][]byte)) error {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), math.MaxInt)
	parser := resp.Parser{NoInline: true}
	scanner.Split(func(data []byte, atEOF bool) (used int, _ []byte, _ error) {
		for {
			start := bytes.IndexByte(data[used:], byte(resp.Array))
			if start < 0 {
				return len(data), nil, nil
			}
			used += start
			args, n, err := parser.Parse(data[used:])
			if errors.Is(err, resp.ErrIncomplete) && !atEOF {
				return used, nil, nil
			}
			if len(args) > 0 {
				visit(args)
			}
			parser.Reset()
			used += max(1, n)
		}
	})
	scanner.Scan() // there is no token, so this reads to the end
	return scanner.Err()
}

func (l *loss) add(args [][]byte, show uint) {
	name := "(unknown)"
	if spec := commands().Lookup(string(args[0])); spec != nil {
		name = strings.ToUpper(spec.Name)
	}
	if name == "SELECT" || bytes.EqualFold(args[0], []byte("MULTI")) || bytes.EqualFold(args[0], []byte("EXEC")) {
		return
	}
	l.total++
	l.counts[name]++
	if uint(len(l.shown)) < show {
		const mostWords = 6
		var words []string
		for _, arg := range args[:min(len(args), mostWords)] {
			words = append(words, quoteStart(string(arg)))
		}
		if len(args) > mostWords {
			words = append(words, "...")
		}
		l.shown = append(l.shown, strings.Join(words, " "))
	}
}

func (l *loss) String() string {
	var b strings.Builder
	for _, r := range l.ranges {
		fmt.Fprintf(&b, "  %s\n", r)
	}
	if l.total == 0 {
		return b.String() + "No whole write can be read there.\n"
	}
	var counts []string
	for _, name := range slices.Sorted(maps.Keys(l.counts)) {
		counts = append(counts, formatCount(l.counts[name])+" "+name)
	}
	fmt.Fprintf(&b, "%s can be read there (%s):\n", plural(l.total, "write"), strings.Join(counts, ", "))
	for _, command := range l.shown {
		fmt.Fprintf(&b, "  %s\n", command)
	}
	if more := l.total - int64(len(l.shown)); more > 0 {
		fmt.Fprintf(&b, "  and %s more, which --show lists\n", formatCount(more))
	}
	return b.String()
}
