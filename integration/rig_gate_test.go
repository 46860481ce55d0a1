package integration

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgsmj/internal/engine"
)

// gate stands between pgsmj and all its sources. While it is shut, each request waits for the test to let it pass. So round
// trips are counted with no clock: requests share one if all of them are sent before any is answered.
type gate struct {
	shut    atomic.Pointer[closure] // nil while it is open
	running sync.WaitGroup
}

// closure is one period for which a gate is shut.
type closure struct {
	requests chan heldRequest
	over     chan struct{}
}

type heldRequest struct {
	source, text string
	pass         chan struct{}
}

// newGate must be called before startProxy, whose connections it outlasts.
func newGate(t *testing.T) *gate {
	g := new(gate)
	t.Cleanup(g.running.Wait)
	return g
}

// before has every source go through the gate.
func (g *gate) before(t *testing.T) func(*engine.Config) {
	return func(c *engine.Config) {
		for i, source := range c.Sources {
			c.Sources[i].URL = changedURL(t, source.URL, func(u *url.URL) { u.Host = g.listen(t, source.Name, u.Host) })
		}
	}
}

func (g *gate) listen(t *testing.T, source, target string) (address string) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	g.running.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", target)
			if err != nil {
				_ = near.Close()
				continue
			}
			g.running.Go(func() { g.forward(source, near, far) })
			g.running.Go(func() {
				defer near.Close()
				_, _ = io.Copy(near, far) // It ends when either side hangs up.
			})
		}
	})
	return listener.Addr().String()
}

// forward takes each read for a request, which holds for those that are as small as the tests'.
func (g *gate) forward(source string, near, far net.Conn) {
	defer far.Close()
	buffer := make([]byte, 64<<10)
	for n, err := near.Read(buffer); err == nil; n, err = near.Read(buffer) {
		if c := g.shut.Load(); c != nil {
			c.hold(heldRequest{source, string(buffer[:n]), make(chan struct{})})
		}
		if _, err := far.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (c *closure) hold(request heldRequest) {
	select {
	case c.requests <- request:
	case <-c.over:
	}
	select {
	case <-request.pass:
	case <-c.over:
	}
}

// expectRoundTrips fails unless run can end after exactly these. Each names the sources that it goes to, as in "a b". A try is
// spoilt by a new connection, or by a reading of the catalog in the background. Those only add requests, so it tries again.
func (g *gate) expectRoundTrips(t *testing.T, trips []string, run func()) {
	t.Helper()
	deadline := time.Now().Add(patience / 4)
	for err := g.try(trips, run); err != nil; err = g.try(trips, run) {
		if t.Failed() || time.Now().After(deadline) {
			t.Fatalf("want the round trips %q, but %v", trips, err)
		}
	}
}

func (g *gate) try(trips []string, run func()) error {
	c, done := &closure{make(chan heldRequest), make(chan struct{})}, make(chan struct{})
	g.shut.Store(c)
	go func() {
		defer close(done)
		run()
	}()
	err := c.follow(trips, done)
	g.shut.Store(nil)
	close(c.over)
	<-done
	return err
}

// follow lets each round trip's requests pass once it has them all.
func (c *closure) follow(trips []string, done <-chan struct{}) error {
	for i, trip := range trips {
		var held []heldRequest
		for awaited := strings.Fields(trip); len(awaited) > 0; {
			select {
			case request := <-c.requests:
				at := slices.Index(awaited, request.source)
				if at < 0 {
					return fmt.Errorf("number %d has a request to %s: %q", i+1, request.source, request.text)
				}
				held, awaited = append(held, request), slices.Delete(awaited, at, at+1)
			case <-done:
				return fmt.Errorf("the statement ended before number %d", i+1)
			case <-time.After(patience):
				return fmt.Errorf("number %d lacks %q", i+1, awaited)
			}
		}
		for _, request := range held {
			close(request.pass)
		}
	}
	select {
	case request := <-c.requests:
		return fmt.Errorf("another request goes to %s: %q", request.source, request.text)
	case <-done:
		return nil
	}
}
