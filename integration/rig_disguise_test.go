package integration

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"pgsmj/internal/engine"
)

// disguised has a source say one word in place of another of the same length. A source that gives its locale another's name is what
// one with another version of the library looks like: the name is the same as on this host, and the order is not.
func disguised(t *testing.T, source int, truth, disguise string) func(*engine.Config) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	serve := func(target string) {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target)
			if err != nil {
				_ = near.Close()
				continue
			}
			running.Go(func() {
				defer far.Close()
				_, _ = io.Copy(far, near) // Either side's end is the other's.
			})
			running.Go(func() { copyReplacing(near, far, []byte(truth), []byte(disguise)) })
		}
	}
	return func(c *engine.Config) {
		c.Sources[source].URL = changedURL(t, c.Sources[source].URL, func(u *url.URL) {
			target := u.Host
			running.Go(func() { serve(target) })
			u.Host = listener.Addr().String()
		})
	}
}

// copyReplacing copies a server's messages, and replaces a word wherever it is a JSON string in a row.
func copyReplacing(to, from net.Conn, word, replacement []byte) {
	defer to.Close()
	quoted := func(text []byte) []byte { return append(append([]byte{'"'}, text...), '"') }
	in, out := bufio.NewReader(from), bufio.NewWriter(to)
	for {
		header, err := in.Peek(5)
		if err != nil {
			return
		}
		message := make([]byte, 1+binary.BigEndian.Uint32(header[1:]))
		if _, err := io.ReadFull(in, message); err != nil {
			return
		}
		if message[0] == 'D' {
			message = bytes.ReplaceAll(message, quoted(word), quoted(replacement))
		}
		_, _ = out.Write(message) // Flush reports it.
		if in.Buffered() == 0 && out.Flush() != nil {
			return
		}
	}
}
