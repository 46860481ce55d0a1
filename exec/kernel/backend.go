package kernel

import (
	"context"
	"math"
	"time"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Backend is the session that runs a query, among the server's others.
type Backend interface {
	PID() int32
	// Signal cancels a session's work, or terminates it. The channel is closed when that session has ended, and is nil if
	// there is no such session.
	Signal(pid int32, terminate bool) (ended <-chan struct{}, err error)
}

func init() {
	register(nullary(func(site *Site) int64 { return int64(site.Session.Backend.PID()) }), "pg_backend_pid()")
	register(unaryAt(cancelBackend), "pg_cancel_backend(int4)")
	register(binaryAt(terminateBackend), "pg_terminate_backend(int4,int8)")
}

func cancelBackend(site *Site, pid int64) (int64, error) {
	ended, err := site.Session.Backend.Signal(int32(pid), false)
	return value.Truth(ended != nil), err
}

// terminateBackend waits for the session to end, if it is given some milliseconds to.
func terminateBackend(site *Site, pid, timeout int64) (int64, error) {
	if timeout < 0 {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, `"timeout" must not be negative`)
	}
	ended, err := site.Session.Backend.Signal(int32(pid), true)
	if ended == nil || timeout == 0 {
		return value.Truth(ended != nil), err
	}
	select {
	case <-ended:
		return value.Truth(true), nil
	case <-time.After(time.Duration(min(timeout, math.MaxInt32)) * time.Millisecond):
		return value.Truth(false), nil
	case <-site.Done:
		return 0, context.Canceled
	}
}
