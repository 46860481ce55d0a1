package auth

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"strings"

	"github.com/xdg-go/scram"
)

const (
	plainMechanism = "SCRAM-SHA-256"
	boundMechanism = "SCRAM-SHA-256-PLUS"
)

// ErrRefused is all that is said of a failed exchange.
var ErrRefused = errors.New("the password was not proved")

// Exchange is the server's side of one login.
type Exchange struct {
	// Mechanisms is what to offer the client, best first.
	Mechanisms   []string
	conversation *scram.ServerConversation
}

// Begin starts a login. Given the certificate that TLS has shown the client, it offers to bind the proof to that.
func (v *Verifier) Begin(certificate *x509.Certificate) (*Exchange, error) {
	server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return v.stored, nil })
	if err != nil {
		return nil, err
	}
	if certificate != nil {
		// Some kinds of signature, such as Ed25519, name no hash to bind with.
		if binding, err := scram.NewTLSServerEndpointBinding(&tls.ConnectionState{PeerCertificates: []*x509.Certificate{certificate}}); err == nil {
			return &Exchange{[]string{boundMechanism, plainMechanism}, server.NewConversationWithChannelBinding(binding)}, nil
		}
	}
	return &Exchange{[]string{plainMechanism}, server.NewConversation()}, nil
}

// Challenge answers the client's first message.
func (e *Exchange) Challenge(mechanism, first string) (string, error) {
	if !slices.Contains(e.Mechanisms, mechanism) || strings.HasPrefix(first, "p=") != (mechanism == boundMechanism) {
		return "", ErrRefused
	}
	challenge, err := e.conversation.Step(first)
	if err != nil {
		return "", ErrRefused
	}
	return challenge, nil
}

// Verify checks the client's proof, and returns the server's own.
func (e *Exchange) Verify(proof string) (string, error) {
	signature, err := e.conversation.Step(proof)
	if err != nil || !e.conversation.Valid() {
		return "", ErrRefused
	}
	return signature, nil
}
