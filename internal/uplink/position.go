package uplink

import (
	"context"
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

// CatchUp returns once the store has all that the primary had when it was called. It asks on a connection of its own.
func (l *Link) CatchUp(ctx context.Context) error {
	for {
		streaming, err := l.awaitStreaming(ctx)
		if err != nil {
			return err
		}
		at, err := l.askPosition(ctx)
		if err != nil {
			return err
		}
		// If the link breaks meanwhile, that history may have ended.
		waiting, cancel := context.WithCancel(ctx)
		release := context.AfterFunc(streaming, cancel)
		err = l.log.Await(waiting, at)
		release()
		if cancel(); err == nil || ctx.Err() != nil || streaming.Err() == nil {
			return err
		}
	}
}

func (l *Link) askPosition(ctx context.Context) (backlog.Position, error) {
	conn, err := l.config.Access().Connect(ctx, l.Status().Addr)
	if err != nil {
		return backlog.Position{}, err
	}
	defer conn.Close()
	info, err := conn.Do("INFO", "replication")
	if err != nil {
		return backlog.Position{}, err
	}
	return parseInfo(info.Text)
}
