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
	"time"

	"pgsmj/pgerr"
	"pgsmj/session/engine"
)

// acceptPause is the wait after a failure to accept, which is usually a passing lack of file descriptors.
const acceptPause = 100 * time.Millisecond

var errShutdown = pgerr.New(pgerr.AdminShutdown, "terminating connection due to administrator command")

// Server serves clients from one engine.
type Server struct {
	engine *engine.Engine
	log    *slog.Logger
}

// NewServer returns a server that is not yet listening.
func NewServer(e *engine.Engine, log *slog.Logger) *Server {
	return &Server{engine: e, log: log}
}

// Serve accepts clients until ctx ends. Then it closes the listener, stops running statements, tells each client why,
// and returns nil once every session is closed. If someone else closes the listener, it does the same but fails.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	// The sessions' context is detached so that its cause is ours, whatever ended ctx.
	serving, shutDown := context.WithCancelCause(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	defer running.Wait()
	defer shutDown(errShutdown)
	running.Go(func() {
		select {
		case <-ctx.Done():
		case <-serving.Done():
		}
		_ = listener.Close()
	})
	for {
		client, err := listener.Accept()
		switch {
		case err == nil:
			running.Go(func() { s.serveClient(serving, client) })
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
