// Package wire speaks PostgreSQL's frontend/backend protocol, version 3.0. It knows messages and no SQL.
package wire

import (
	"context"
	"log/slog"
	"net"

	"pgsmj/session/engine"
)

// Server serves clients from one engine.
type Server struct {
	engine *engine.Engine
	log    *slog.Logger
}

// NewServer returns a server that is not yet listening.
func NewServer(e *engine.Engine, log *slog.Logger) *Server {
	return &Server{engine: e, log: log}
}

// Serve accepts clients until ctx ends. It closes the listener.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		socket, err := listener.Accept()
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		_ = socket.Close()
	}
}
