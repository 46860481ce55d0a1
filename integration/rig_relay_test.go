package integration

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"testing"

	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/engine"
)

type relayState int

const (
	relaying relayState = iota
	hangingUp
	frozen
)

// relay stands between pgsmj and the test cluster. It keeps what pgsmj sends, and can fail as a network or a server would.
type relay struct {
	address string

	mu      sync.Mutex
	changed *sync.Cond
	state   relayState
	sockets []net.Conn
	sent    bytes.Buffer
	// misspelt, if set, is a word whose last letter is changed on its way to the server.
	misspelt string
}

func startRelay(t *testing.T) *relay {
	t.Helper()
	target, err := url.Parse(pgtest.Cluster(t).URL("postgres"))
	if err != nil {
		t.Fatal(err)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	r := &relay{address: listener.Addr().String()}
	r.changed = sync.NewCond(&r.mu)
	var running sync.WaitGroup
	running.Go(func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := net.Dial("tcp", target.Host)
			if err != nil {
				_ = near.Close()
				continue
			}
			r.mu.Lock()
			r.sockets = append(r.sockets, near, far)
			r.mu.Unlock()
			running.Go(func() { r.pump(near, far, &r.sent) })
			running.Go(func() { r.pump(far, near, nil) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		r.set(hangingUp)
		running.Wait()
	})
	return r
}

func (r *relay) pump(from, to net.Conn, record *bytes.Buffer) {
	defer from.Close()
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		r.mu.Lock()
		for r.state == frozen {
			r.changed.Wait()
		}
		if record != nil {
			record.Write(buffer[:n])
			if at := bytes.Index(buffer[:n], []byte(r.misspelt)); at >= 0 && r.misspelt != "" {
				buffer[at+len(r.misspelt)-1] = '_'
			}
		}
		state := r.state
		r.mu.Unlock()
		if err != nil || state == hangingUp {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (r *relay) set(state relayState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state = state
	if state == hangingUp {
		for _, socket := range r.sockets {
			_ = socket.Close()
		}
	}
	r.changed.Broadcast()
}

// takeSent returns what pgsmj has sent since the last call.
func (r *relay) takeSent() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.sent.Reset()
	return r.sent.String()
}

// to has a source go through the relay.
func (r *relay) to(t *testing.T, source int) func(*engine.Config) {
	return func(c *engine.Config) {
		c.Sources[source].URL = changedURL(t, c.Sources[source].URL, func(u *url.URL) { u.Host = r.address })
	}
}
