package adapter

import (
	"context"
	"errors"
	"fmt"

	"pgsmj/catalog"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/source"
)

// ReportedError is an error that a database reported, under the nearest SQLSTATE of PostgreSQL's.
type ReportedError struct {
	Code    pgerr.Code
	Message string
	Hint    string // may be empty
}

func (f *ReportedError) Error() string { return f.Message }

// RefusalError is why a database that is not merely down cannot be connected to.
type RefusalError struct {
	Reason, Remedy string
}

func (r *RefusalError) Error() string { return r.Reason }

// ErrBeingChanged says that a database cannot be described for now, because a writer's locks are in the way.
var ErrBeingChanged = errors.New("its tables are being changed")

// connectError wraps any failure to connect.
type connectError struct{ error }

func (e connectError) Unwrap() error { return e.error }

// translate turns a failure to talk to the source into the client's error.
func (s *Source) translate(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, ours := errors.AsType[*pgerr.Error](err); ours || err == nil {
		return err
	}
	if stray, is := errors.AsType[*strayError](err); is {
		return catalog.RefusalError{Err: pgerr.New(pgerr.UndefinedColumn, "%v", stray)}
	}
	if _, connecting := errors.AsType[connectError](err); connecting {
		failure := pgerr.New(pgerr.UnableToConnect, "could not connect to source %q: %v", s.name, err)
		if _, refused := errors.AsType[*RefusalError](err); refused {
			return catalog.RefusalError{Err: failure}
		}
		return failure
	}
	fault, answered := errors.AsType[*ReportedError](err)
	if !answered {
		return pgerr.New(pgerr.ConnectionFailure, "lost the connection to source %q: %v", s.name, err)
	}
	failure := pgerr.New(fault.Code, "%s", fault.Message).WithDetail("Reported by source %q.", s.name).WithHint("%s", fault.Hint)
	if fault.Code == pgerr.UndefinedTable || fault.Code == pgerr.UndefinedColumn {
		return fmt.Errorf("%w: %w", source.ErrStale, failure)
	}
	return failure
}
