package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/redkit/redkit/server"
)

// endpoint is a TCP address to listen on.
type endpoint struct {
	address  net.TCPAddr
	optional bool        // this machine may lack the address
	secure   *tls.Config // nil for plain TCP
}

// endpoints binds nothing, so that an address is refused before it has ever been open.
func (c *conf) endpoints() (all []endpoint, err error) {
	var secure *tls.Config
	if c.TLSPort != 0 {
		if secure, err = c.tlsConfig(); err != nil {
			return nil, err
		}
	} else if c.Port == 0 {
		return nil, nil
	}
	for _, word := range c.Bind {
		host, optional := strings.CutPrefix(word, "-")
		ip, err := net.ResolveIPAddr("ip", strings.NewReplacer("::*", "::", "*", "0.0.0.0").Replace(host))
		switch {
		case err != nil && optional:
			continue
		case err != nil:
			return nil, fmt.Errorf("bind: %w", err)
		case !ip.IP.IsLoopback() && c.value("requirepass") == "":
			return nil, fmt.Errorf("bind %s: %w, whatever protected-mode says", word, server.ErrExposed)
		}
		if c.Port != 0 {
			all = append(all, endpoint{net.TCPAddr{IP: ip.IP, Zone: ip.Zone, Port: c.Port}, optional, nil})
		}
		if secure != nil {
			all = append(all, endpoint{net.TCPAddr{IP: ip.IP, Zone: ip.Zone, Port: c.TLSPort}, optional, secure})
		}
	}
	return all, nil
}

// listen returns what it has opened even with an error, for the caller to close.
func (c *conf) listen(endpoints []endpoint, log *slog.Logger) (all []net.Listener, err error) {
	for _, e := range endpoints {
		network := "tcp6" // naming the family keeps each wildcard to its own
		if e.address.IP.To4() != nil {
			network = "tcp4"
		}
		l, err := net.ListenTCP(network, &e.address)
		switch {
		case err != nil && e.optional && !errors.Is(err, syscall.EADDRINUSE):
			log.Info("skipped an optional address", "error", err)
		case err != nil:
			return all, err
		case e.secure != nil:
			all = append(all, tls.NewListener(l, e.secure))
		default:
			all = append(all, l)
		}
	}
	if c.UnixSocket != "" {
		l, err := listenUnix(c.path(c.UnixSocket), c.UnixSocketPerm)
		if err != nil {
			return all, fmt.Errorf("unixsocket: %w", err)
		}
		all = append(all, l)
	}
	if len(all) == 0 {
		return nil, errors.New("there is nowhere to listen: set bind and a port or tls-port, or unixsocket")
	}
	return all, nil
}

// listenUnix replaces the socket that a killed server has left, but no live one, and no other file.
func listenUnix(path string, mode fs.FileMode) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		if live, err := net.Dial("unix", path); err == nil {
			_ = live.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(path) // if it stays, Listen fails
		}
	}
	l, err := net.Listen("unix", path)
	if err != nil || mode == 0 {
		return l, err
	}
	if err := os.Chmod(path, mode); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}
