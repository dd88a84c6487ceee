package uplink

import (
	"fmt"
	"math"
	"strings"

	"github.com/redkit/redkit/internal/backlog"
	"github.com/redkit/redkit/internal/number"
)

// maxOffset leaves room to count any stream that follows.
const maxOffset = math.MaxInt64 / 2

// parsePosition reads a position as a primary gives it.
func parsePosition(id, digits string) (backlog.Position, error) {
	offset, ok := number.ParseInt(digits)
	if len(id) != backlog.IDLen || !ok || offset < 0 || offset > maxOffset {
		return backlog.Position{}, fmt.Errorf("the primary gives no valid position: its ID is %.50q, and its offset %.30q", id, digits)
	}
	return backlog.Position{ID: id, Offset: offset}, nil
}

// parseInfo finds a primary's position in the text of INFO.
func parseInfo(info string) (backlog.Position, error) {
	field := func(name string) string {
		_, rest, _ := strings.Cut("\r\n"+info, "\r\n"+name+":")
		value, _, _ := strings.Cut(rest, "\r\n")
		return value
	}
	return parsePosition(field("master_replid"), field("master_repl_offset"))
}
