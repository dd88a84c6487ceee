package migrate

import (
	"crypto/tls"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// Endpoint is how to reach a server.
type Endpoint struct {
	Addr           string
	User, Password string
	Database       *int // nil unless the URL names one
	TLS            *tls.Config
	Timeout        time.Duration // for connecting, and for each read or write
}

// errURL repeats nothing of the text, as any part of a malformed URL may belong to its password.
var errURL = errors.New("a URL is redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], with %XX for any of /?#% in a password")

// ParseURL reads a redis:// or rediss:// URL. The second kind gets a copy of secure.
func ParseURL(text string, secure *tls.Config) (Endpoint, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme == "unix" || u.Hostname() == "" || strings.ContainsAny(text, "?#") {
		return Endpoint{}, errURL
	}
	options, err := redis.ParseURL(text)
	if err != nil {
		return Endpoint{}, errURL
	}
	e := Endpoint{Addr: options.Addr, User: options.Username, Password: options.Password}
	if strings.Trim(u.Path, "/") != "" {
		e.Database = &options.DB
	}
	if options.TLSConfig != nil {
		e.TLS = secure.Clone()
		e.TLS.ServerName = u.Hostname() // for every node of a cluster, as they announce IP addresses
	}
	return e, nil
}

func (e Endpoint) options(addr string, database int) *redis.UniversalOptions {
	const bufferSize = 128 << 10
	return &redis.UniversalOptions{
		Addrs: []string{addr}, DB: database, Username: e.User, Password: e.Password, TLSConfig: e.TLS,
		DialTimeout: e.Timeout, ReadTimeout: e.Timeout, WriteTimeout: e.Timeout,
		PoolSize: workers + 2, PipelinePoolSize: -1, ReadBufferSize: bufferSize, WriteBufferSize: bufferSize,
		MaxRedirects: 32, // with the pauses between them, enough for a failover

		DialerRetries:            1,
		Protocol:                 2,
		DisableIdentity:          true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	}
}

// withoutEcho drops the arguments that a server repeats for a command that it lacks. Those of AUTH are secret.
func withoutEcho(err error) error {
	if text, _, echoes := strings.Cut(err.Error(), ", with args beginning"); echoes {
		return errors.New(text)
	}
	return err
}
