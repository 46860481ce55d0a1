package wire

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/auth"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/engine"
)

var errTooManyClients = pgerr.New(pgerr.TooManyConnections, "sorry, too many clients already").
	WithHint("Try again later, or raise --max-connections.")

// authenticate has the client prove that it is the user.
func (c *connection) authenticate(ctx context.Context, accounts *engine.Config, user string) error {
	if c.out.encrypter == nil && c.config.requiresTLS(c.client.Addr()) {
		return pgerr.New(pgerr.InvalidAuthorization, "this server accepts only encrypted connections").
			WithHint("Connect with sslmode=require, or better, sslmode=verify-full.")
	}
	if accounts.IsOpen() {
		return nil
	}
	// The decoy is made for real users too, so that the time to answer tells nothing.
	decoy := auth.Decoy(user, accounts.Users, c.server.engine.DecoyKey())
	err := c.prove(ctx, cmp.Or(accounts.Users[user], decoy))
	if errors.Is(err, auth.ErrRefused) {
		return wrongPassword(user)
	}
	return err
}

func wrongPassword(user string) error {
	return pgerr.New(pgerr.InvalidPassword, `password authentication failed for user "%s"`, user)
}

func (c *connection) prove(ctx context.Context, verifier *auth.Verifier) error {
	var certificate *x509.Certificate
	if c.out.encrypter != nil {
		certificate = c.config.Certificate.Leaf
	}
	exchange, err := verifier.Begin(certificate)
	if err != nil {
		return err
	}
	body, err := c.ask(ctx, &pgproto3.AuthenticationSASL{AuthMechanisms: exchange.Mechanisms})
	if err != nil {
		return err
	}
	var first pgproto3.SASLInitialResponse
	if first.Decode(body) != nil {
		return errMalformed
	}
	challenge, err := exchange.Challenge(first.AuthMechanism, string(first.Data))
	if err != nil {
		return err
	}
	body, err = c.ask(ctx, &pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)})
	if err != nil {
		return err
	}
	signature, err := exchange.Verify(string(body))
	if err == nil {
		c.out.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	}
	return err
}

// ask sends a step of SASL, and returns the body of the client's answer.
func (c *connection) ask(ctx context.Context, step pgproto3.BackendMessage) ([]byte, error) {
	c.out.send(step)
	if err := c.out.flush(ctx, nil); err != nil {
		return nil, err
	}
	kind, err := c.in.receiveByte(ctx)
	switch {
	case err != nil:
		return nil, err
	case kind == 'X': // psql leaves to ask for the password, and comes back.
		return nil, errNoSession
	case kind != 'p':
		return nil, pgerr.New(pgerr.ProtocolViolation, "expected SASL response, got message type %d", kind)
	}
	return c.in.receivePacket(ctx)
}
