package pgerr

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestASharedErrorIsNeverChanged(t *testing.T) {
	shared := New(SyntaxError, "bad %s", "100%")
	got := shared.WithDetail("detail %d", 1).WithHint("hint").Within("line %d", 2).At(0)
	if want := (Error{Code: SyntaxError, Message: "bad 100%", Detail: "detail 1", Hint: "hint", Where: "line 2", Offset: 1}); *got != want {
		t.Errorf("got %#v, want %#v", *got, want)
	}
	if *shared != (Error{Code: SyntaxError, Message: "bad 100%"}) {
		t.Errorf("the original became %#v", *shared)
	}
}

func TestTheFirstKnownPositionStays(t *testing.T) {
	if got := New(SyntaxError, "bad").At(-1).At(4).At(9).Offset; got != 5 {
		t.Errorf("the offset is %d, want 5", got)
	}
}

func TestEveryErrorGetsACode(t *testing.T) {
	wrapped := fmt.Errorf("reading: %w", New(DiskFull, "full"))
	for err, want := range map[error]Code{
		wrapped:                  DiskFull,
		Unsupported("this"):      FeatureNotSupported,
		context.Canceled:         QueryCanceled,
		context.DeadlineExceeded: QueryCanceled,
		errors.New("odd"):        InternalError,
	} {
		if got := From(err).Code; got != want {
			t.Errorf("%v has code %s, want %s", err, got, want)
		}
	}
	if !Is(wrapped, DiskFull) || Is(wrapped, IOError) || Is(nil, DiskFull) || Is(errors.New("odd"), InternalError) {
		t.Error("Is must match only a code that the error carries")
	}
}

func TestRecoverTurnsOnlyAPanicIntoABug(t *testing.T) {
	run := func(step func() error) (err error) {
		defer Recover(&err)
		return step()
	}
	bug := From(run(func() error { panic("broken") }))
	if bug.Code != InternalError || bug.Message != "internal error: broken" || !strings.Contains(bug.Stack, t.Name()) {
		t.Errorf("the panic became %#v", bug)
	}
	if err := run(func() error { return context.Canceled }); !errors.Is(err, context.Canceled) {
		t.Errorf("the error became %v", err)
	}
}
