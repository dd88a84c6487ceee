package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

func (c *conf) tlsConfig() (*tls.Config, error) {
	if c.TLSCertFile == "" || c.TLSKeyFile == "" {
		return nil, errors.New("tls-port needs tls-cert-file and tls-key-file")
	}
	config, err := c.identity()
	if err != nil || c.TLSAuthClients == "no" {
		return config, err
	}
	// With no pool, crypto/tls would admit a certificate from any public authority.
	if c.TLSCACertFile == "" {
		return nil, errors.New("tls-port needs tls-ca-cert-file, unless tls-auth-clients is no")
	}
	if config.ClientCAs, err = c.authorities(); err != nil {
		return nil, err
	}
	config.ClientAuth = tls.RequireAndVerifyClientCert
	if c.TLSAuthClients == "optional" {
		config.ClientAuth = tls.VerifyClientCertIfGiven
	}
	return config, nil
}

// primaryTLS trusts tls-ca-cert-file, or else the system's authorities, and shows the server's own certificate.
func (c *conf) primaryTLS() (*tls.Config, error) {
	config, err := c.identity()
	if err == nil && c.TLSCACertFile != "" {
		config.RootCAs, err = c.authorities()
	}
	return config, err
}

// identity returns a configuration with the server's certificate, if it has one.
func (c *conf) identity() (*tls.Config, error) {
	if c.TLSCertFile == "" {
		return newTLS(), nil
	}
	return readIdentity("tls-cert-file and tls-key-file", c.path(c.TLSCertFile), c.path(c.TLSKeyFile))
}

func newTLS(own ...tls.Certificate) *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS12, Certificates: own}
}

// readIdentity returns a configuration with the certificate in the files that some settings name.
func readIdentity(settings, certificate, key string) (*tls.Config, error) {
	pair, err := tls.LoadX509KeyPair(certificate, key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", settings, err)
	}
	return newTLS(pair), nil
}

func (c *conf) authorities() (*x509.CertPool, error) {
	return readAuthorities("tls-ca-cert-file", c.path(c.TLSCACertFile))
}

// readAuthorities reads the file that a setting names.
func readAuthorities(setting, path string) (*x509.CertPool, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", setting, err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s: %s has no certificate in PEM", setting, path)
	}
	return pool, nil
}
