// Package wire speaks PostgreSQL's frontend/backend protocol, version 3.0. It knows messages and no SQL.
//
// One goroutine serves each connection: it reads a message, has the session act on it, and writes the replies.
package wire

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/engine"
)

const (
	// acceptPause is the wait after a failure to accept, which is usually a passing lack of file descriptors.
	acceptPause = 100 * time.Millisecond
	// spareSockets are accepted beyond the limit on sessions, for cancel requests and for telling clients of the limit.
	spareSockets = 256
)

var errShutdown = pgerr.New(pgerr.AdminShutdown, "terminating connection due to administrator command")

// Server serves clients from one engine.
type Server struct {
	// Observer may be replaced before Serve.
	Observer Observer

	engine *engine.Engine
	log    *slog.Logger
	config atomic.Pointer[Config]

	sockets, sessions atomic.Int64
}

// NewServer returns a server that is not yet listening.
func NewServer(e *engine.Engine, log *slog.Logger, config Config) *Server {
	s := &Server{Observer: unobserved{}, engine: e, log: log}
	s.Reload(config)
	return s
}

// Reload applies a configuration to the clients that connect from now on.
func (s *Server) Reload(config Config) { s.config.Store(&config) }

// Serve accepts clients until ctx ends. Then it closes the listener and drains: it ends each session once that is outside a
// transaction, or at the drain timeout, and tells the client why. It returns nil once every session is closed. If someone else
// closes the listener, it does the same but fails.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	// The sessions' contexts are detached so that their cause is ours, whatever ended ctx.
	serving, shutDown := context.WithCancelCause(context.WithoutCancel(ctx))
	welcoming, drain := context.WithCancelCause(serving)
	var running sync.WaitGroup
	defer func() {
		drain(errShutdown)
		defer shutDown(errShutdown)
		defer time.AfterFunc(s.config.Load().DrainTimeout, func() { shutDown(errShutdown) }).Stop()
		running.Wait()
	}()
	running.Go(func() {
		select {
		case <-ctx.Done():
		case <-welcoming.Done():
		}
		_ = listener.Close()
	})
	for {
		client, err := listener.Accept()
		switch limit := int64(s.config.Load().Connections); {
		case err == nil && limit > 0 && s.sockets.Load() >= limit+spareSockets:
			s.Observer.Login(string(pgerr.TooManyConnections))
			_ = client.Close()
		case err == nil:
			s.sockets.Add(1)
			running.Go(func() {
				defer s.sockets.Add(-1)
				s.serveClient(serving, welcoming, client)
			})
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return fmt.Errorf("accepting connections: %w", err)
		default:
			s.log.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
		}
	}
}
