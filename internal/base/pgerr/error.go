// Package pgerr defines the errors that clients see: a SQLSTATE, a message and, where it helps, a position and a hint.
package pgerr

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

// Error is an error in PostgreSQL's terms. Its With methods return copies, so an Error may be shared.
type Error struct {
	Code    Code
	Message string
	Detail  string
	Hint    string
	// Where says what was being done, such as which line of a COPY was being read. Clients show it as CONTEXT.
	Where string
	// Offset is one more than the byte offset in the statement's text that the error points at; 0 points nowhere.
	Offset int
	// Stack is set for a recovered panic. It is for the log, not for the client.
	Stack string
}

func (e *Error) Error() string { return e.Message }

// New returns an error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unsupported reports a construct that pgsmj cannot answer exactly.
func Unsupported(format string, args ...any) *Error {
	return New(FeatureNotSupported, "pgsmj does not support "+format, args...)
}

// Bug reports a broken invariant: a fault of pgsmj's, not of the user or the data.
func Bug(format string, args ...any) *Error {
	return New(InternalError, "internal error: "+format, args...)
}

// WithDetail returns e with a secondary message.
func (e Error) WithDetail(format string, args ...any) *Error {
	e.Detail = fmt.Sprintf(format, args...)
	return &e
}

// WithHint returns e with advice on what to do.
func (e Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return &e
}

// Within returns e with a note of what was being done.
func (e Error) Within(format string, args ...any) *Error {
	e.Where = fmt.Sprintf(format, args...)
	return &e
}

// At returns e pointing at a byte offset of the statement, unless it points somewhere already.
// A negative location, the parser's "unknown", changes nothing.
func (e Error) At(location int32) *Error {
	if e.Offset == 0 && location >= 0 {
		e.Offset = int(location) + 1
	}
	return &e
}

// From gives any error a SQLSTATE.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return New(QueryCanceled, "canceling statement due to user request")
	}
	return Bug("%v", err)
}

// Is reports whether err carries the given SQLSTATE.
func Is(err error, code Code) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}

// Recover, when deferred, turns a panic into *err, so that a bug ends one query and not the process.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		bug := Bug("%v", cause)
		bug.Stack = string(debug.Stack())
		*err = bug
	}
}
