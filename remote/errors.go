package remote

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/redkit/redkit/command"
	"github.com/redkit/redkit/internal/backend"
)

// The causes of errors, for errors.Is. A server's OOM and WRONGTYPE errors are
// redkit.ErrOutOfMemory and redkit.ErrWrongType, and a closed client gives redkit.ErrClosed.
var (
	ErrUnavailable = backend.ErrUnavailable // Patience has run out
	ErrReplyLost   = backend.ErrReplyLost   // the change may or may not have been made
)

// translate gives an error the cause that the embedded store would.
func translate(err error) error {
	switch {
	case errors.Is(err, redis.ErrClosed):
		return fmt.Errorf("remote: %w", command.ErrClosed)
	case redis.HasErrorPrefix(err, "OOM "):
		return fmt.Errorf("remote: %w: %w", command.ErrOutOfMemory, err)
	case redis.HasErrorPrefix(err, "WRONGTYPE "):
		return fmt.Errorf("remote: %w: %w", command.ErrWrongType, err)
	}
	return fmt.Errorf("remote: %w", err)
}

func hasCode(err error, codes ...string) bool {
	refusal, ok := errors.AsType[redis.Error](err)
	if !ok {
		return false
	}
	code, _, _ := strings.Cut(refusal.Error(), " ")
	return slices.Contains(codes, code)
}

// passes reports whether an error may go away by itself.
func passes(err error) bool {
	if _, refused := errors.AsType[redis.Error](err); refused {
		return redis.IsMaxClientsError(err) ||
			hasCode(err, "TRYAGAIN", "LOADING", "READONLY", "CLUSTERDOWN", "MASTERDOWN", "NOREPLICAS", "BUSY", "UNBLOCKED")
	}
	_, distrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !distrusted && !errors.Is(err, redis.ErrClosed)
}

// mayHaveRun reports whether the server may have run a command that ended in this error.
func mayHaveRun(err error) bool {
	if _, refused := errors.AsType[redis.Error](err); refused || err == nil {
		return false
	}
	network, ok := errors.AsType[*net.OpError](err)
	return (!ok || network.Op != "dial") && !errors.Is(err, redis.ErrPoolTimeout) && !errors.Is(err, redis.ErrClosed)
}
