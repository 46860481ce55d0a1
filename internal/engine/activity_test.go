package engine

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgsmj/internal/base/pgerr"
)

func TestCancelNeedsTheKey(t *testing.T) {
	e := new(Engine)
	b := e.NewBackend("ann", "shop")
	ctx, stop := b.Cancelable(b.List(t.Context(), netip.AddrPort{}))
	defer stop(nil)
	wrong := slices.Clone(b.Key())
	wrong[0]++
	e.Cancel(b.PID(), wrong)
	e.Cancel(b.PID()+1, b.Key())
	if ctx.Err() != nil {
		t.Fatal("canceled without the key")
	}
	e.Cancel(b.PID(), b.Key())
	if !pgerr.Is(context.Cause(ctx), pgerr.QueryCanceled) {
		t.Fatalf("with the key: %v", context.Cause(ctx))
	}
}

func TestActivityFollowsASession(t *testing.T) {
	e, client := new(Engine), netip.MustParseAddrPort("127.0.0.1:4000")
	b := e.NewBackend("ann", "shop")
	b.List(t.Context(), client)
	b.Started(strings.Repeat("é", 600), 20, 10)
	a := e.Activity()[0]
	if a.State != Active || a.Query != strings.Repeat("é", 511) || a.QueryStart != 20 || a.TransactionStart != 10 ||
		a.Client != client {
		t.Errorf("while active: %+v", a)
	}
	b.Rested(Idle, 0, "psql")
	a = e.Activity()[0]
	if a.State != Idle || a.QueryStart != 20 || a.TransactionStart != 0 || a.ApplicationName != "psql" {
		t.Errorf("while idle: %+v", a)
	}
	b.Unlist()
	if len(e.Activity()) != 0 {
		t.Errorf("after the end: %+v", e.Activity())
	}
}
