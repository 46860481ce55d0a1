package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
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
	// watchDelay is how long work runs before its client is watched. Quicker work pays only for setting a timer.
	watchDelay = 50 * time.Millisecond
	// maxReadAhead bounds what a watch keeps of pipelined messages. A client that sends more is watched no further.
	maxReadAhead = 64 << 10
)

// socket is a client's connection, as a reader that can also watch for the client's leaving.
//
// The only portable way to notice that is to read, so a watch keeps whatever arrives for the next Read.
type socket struct {
	conn  net.Conn
	ahead []byte
}

func (s *socket) Read(p []byte) (int, error) {
	if len(s.ahead) == 0 {
		s.ahead = nil
		return s.conn.Read(p)
	}
	n := copy(p, s.ahead)
	s.ahead = s.ahead[n:]
	return n, nil
}

// watch runs work, which must not read, and calls gone if the client disconnects meanwhile.
func (s *socket) watch(gone func(error), work func() error) error {
	ctx, finish := context.WithCancel(context.Background())
	watched := make(chan struct{})
	timer := time.AfterFunc(watchDelay, func() {
		defer close(watched)
		if err := interruptibly(ctx, s.conn.SetReadDeadline, s.readAhead); errors.Is(err, errClientGone) {
			gone(err)
		}
	})
	defer func() {
		finish()
		if !timer.Stop() {
			<-watched
		}
	}()
	return work()
}

func (s *socket) readAhead() error {
	buffer := make([]byte, 1024)
	for len(s.ahead) < maxReadAhead {
		n, err := s.conn.Read(buffer)
		s.ahead = append(s.ahead, buffer[:n]...)
		if err != nil {
			return err
		}
	}
	return nil
}
