package pgtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Certificate is self-signed, for 127.0.0.1 and no name.
type Certificate struct {
	PEM, KeyPEM   []byte
	File, KeyFile string
}

// NewCertificate makes one that is valid for a day.
func NewCertificate(tb testing.TB) Certificate {
	tb.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		tb.Fatal(err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	signed, signErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, keyErr := x509.MarshalPKCS8PrivateKey(key)
	folder := tb.TempDir()
	c := Certificate{
		PEM: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), File: filepath.Join(folder, "cert.pem"),
		KeyPEM: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), KeyFile: filepath.Join(folder, "key.pem"),
	}
	if err := errors.Join(signErr, keyErr, os.WriteFile(c.File, c.PEM, 0o600), os.WriteFile(c.KeyFile, c.KeyPEM, 0o600)); err != nil {
		tb.Fatal(err)
	}
	return c
}
