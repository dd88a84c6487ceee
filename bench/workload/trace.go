package workload

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxRequests bounds a trace, so that one wild block count cannot take all memory.
const maxRequests = 100_000_000

// ReadTrace returns a trace's requests, with keys numbered from 0 in the order of their first use.
// A name that ends in .gz is a gzip file. Every line has the same one of two forms:
//
//	key                                  as in the LIRS traces
//	first-block count ignored ignored    as in the ARC traces
//
// Blank lines, lines that start with #, and the LIRS traces' * lines are skipped.
// Any other line is an error that names it.
func ReadTrace(path string) ([]uint32, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	var r io.Reader = file
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	ids, err := parseTrace(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return ids, nil
}

func parseTrace(r io.Reader) ([]uint32, error) {
	var ids []uint32
	known := map[uint64]uint32{}
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	number, width := 1, 0
	for ; lines.Scan(); number++ {
		line := strings.TrimSpace(lines.Text())
		if strings.Contains(line, "\r") {
			return nil, fmt.Errorf("line %d: lines must end in LF or CRLF, and not in CR alone", number)
		}
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0] == "*" || fields[0][0] == '#' {
			continue
		}
		if width == 0 {
			width = len(fields)
		}
		first, count, err := parseRequest(fields, width)
		if err == nil && count > uint64(maxRequests-len(ids)) {
			err = fmt.Errorf("a trace may have at most %d requests", maxRequests)
		}
		if err != nil {
			// A cut file ends in half a line, and then the cut is the cause.
			return nil, fmt.Errorf("line %d, %.40q: %w", number, line, cmp.Or(lines.Err(), err))
		}
		for i := range count {
			id, ok := known[first+i]
			if !ok {
				id = uint32(len(known))
				known[first+i] = id
			}
			ids = append(ids, id)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("line %d: %w", number, err)
	}
	if len(ids) == 0 {
		return nil, errors.New("the trace has no requests")
	}
	return ids, nil
}

var errForm = errors.New(`want one whole number, or "first-block count x x"; start a header with #, and end a gzip file's name with .gz`)

func parseRequest(fields []string, width int) (first, count uint64, err error) {
	first, err = strconv.ParseUint(fields[0], 10, 64)
	switch {
	case err != nil, len(fields) != 1 && len(fields) != 4:
		return 0, 0, errForm
	case len(fields) != width:
		return 0, 0, fmt.Errorf("it has %d fields, and earlier lines have %d", len(fields), width)
	case width == 1:
		return first, 1, nil
	}
	if count, err = strconv.ParseUint(fields[1], 10, 64); err != nil {
		return 0, 0, errForm
	}
	return first, count, nil
}
