package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"
)

// errClientGone marks the end of a connection that leaves no one to tell.
var errClientGone = errors.New("connection to client lost")

// interruptibly does blocking I/O until ctx ends, and then fails with ctx's cause but leaves the socket usable. Any
// other failure is errClientGone. setDeadline is the socket's method for the direction in question.
func interruptibly(ctx context.Context, setDeadline func(time.Time) error, transfer func() error) error {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = setDeadline(time.Unix(1, 0))
		close(interrupted)
	})
	err := transfer()
	if !stop() {
		<-interrupted
		_ = setDeadline(time.Time{})
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return context.Cause(ctx)
		}
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errClientGone, err)
	}
	return nil
}

const (
	// watchDelay is the longest that work runs before its client is watched.
	watchDelay = 50 * time.Millisecond
	// maxReadAhead bounds what a watch keeps of pipelined messages. A client that sends more is watched no further.
	maxReadAhead = 64 << 10
)

// socket is a client's connection, as a reader that can also watch for the client's leaving.
//
// The only portable way to notice that is to read, so a watch keeps whatever arrives for the next Read.
// Setting a timer wakes a thread, which a quick statement would feel, so one timer serves all the work that starts
// before it fires.
type socket struct {
	conn   net.Conn
	secure *tls.Conn // over conn, once there is TLS
	ahead  []byte

	mu           sync.Mutex
	timer        *time.Timer // until it fires
	gone         func(error) // while there is work
	stopWatching func()      // while that work is watched
}

func (s *socket) Read(p []byte) (int, error) {
	if len(s.ahead) == 0 {
		s.ahead = nil
		return s.receive(p)
	}
	n := copy(p, s.ahead)
	s.ahead = s.ahead[n:]
	return n, nil
}

func (s *socket) receive(p []byte) (int, error) {
	if s.secure != nil {
		return s.secure.Read(p)
	}
	return s.conn.Read(p)
}

func (s *socket) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timer != nil {
		s.timer.Stop()
	}
	_ = s.conn.Close() // nothing is left to lose
}

// watch runs work, which must not read, and calls gone if the client disconnects meanwhile.
func (s *socket) watch(gone func(error), work func() error) error {
	s.startWatch(gone)
	defer s.endWatch()
	return work()
}

// unwatched runs a part of some watched work that does read.
func (s *socket) unwatched(read func() error) error {
	defer s.startWatch(s.endWatch())
	return read()
}

func (s *socket) startWatch(gone func(error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gone = gone
	if s.timer == nil {
		s.timer = time.AfterFunc(watchDelay, s.watchCurrentWork)
	}
}

func (s *socket) endWatch() (gone func(error)) {
	s.mu.Lock()
	gone, stop := s.gone, s.stopWatching
	s.gone, s.stopWatching = nil, nil
	s.mu.Unlock()
	if stop != nil {
		stop()
	}
	return gone
}

func (s *socket) watchCurrentWork() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stopped := make(chan struct{})
	defer close(stopped)

	s.mu.Lock()
	gone := s.gone
	s.timer = nil
	if gone != nil {
		s.stopWatching = func() {
			cancel()
			<-stopped
		}
	}
	s.mu.Unlock()

	if gone == nil {
		return
	}
	if err := interruptibly(ctx, s.conn.SetReadDeadline, s.readAhead); errors.Is(err, errClientGone) {
		gone(err)
	}
}

func (s *socket) readAhead() error {
	buffer := make([]byte, 1024)
	for len(s.ahead) < maxReadAhead {
		n, err := s.receive(buffer)
		s.ahead = append(s.ahead, buffer[:n]...)
		if err != nil {
			return err
		}
	}
	return nil
}
