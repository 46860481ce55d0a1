package wire

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/engine"
)

func TestShutdownTellsClientsWhy(t *testing.T) {
	log := slog.New(slog.DiscardHandler)
	e, err := engine.New(t.Context(), engine.Config{Memory: 64 << 20, SpillDir: t.TempDir(), Log: log})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	served := make(chan error, 1)
	go func() { served <- NewServer(e, log, Config{}).Serve(ctx, listener) }()

	silent, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = silent.Close() }()
	client, err := pgconn.Connect(t.Context(), "postgres://ann@"+listener.Addr().String()+"/shop?sslmode=prefer")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = client.Close(t.Context()) }()
	if err := client.Exec(t.Context(), "begin").Close(); err != nil {
		t.Fatal(err)
	}

	shutDown()
	if err := <-served; err != nil {
		t.Errorf("Serve: %v", err)
	}
	_, err = client.ReceiveMessage(t.Context())
	if fatal, ok := errors.AsType[*pgconn.PgError](err); !ok || fatal.Severity != "FATAL" || fatal.Code != "57P01" {
		t.Errorf("got %v", err)
	}
}
