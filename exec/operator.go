// Package exec runs physical plans. It has the simple operators; those that hold rows are in its subpackages.
//
// An Operator is a read-only description. Opening it makes the running state, and returns one Stream per partition of its
// output. A stream pushes batches to its consumer, so a pipeline such as scan, filter, project, sort runs as plain nested
// calls on one goroutine, and a slow consumer slows the source. An operator that must see all its input first, such as a
// sort, starts reading it in the background when it is opened. Hence all of a plan's sources are read at once.
package exec

import (
	"context"
	"slices"
	"sync"
	"testing"

	"pgsmj/exec/eval"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/spillstore"
)

// Emit receives a batch of 1 to value.BatchRows rows, of about value.MaxBatchBytes at most beside its largest row. The batch, and
// the bytes it points to, are valid only during the call, and must not be changed. Test binaries check the sizes, and overwrite the
// bytes afterwards: see invalidate.go.
type Emit func(*value.Batch) error

// Stream produces one partition, and stops at the first error from emit. It is called at most once. The streams of one
// operator may run concurrently.
type Stream func(emit Emit) error

// Operator is a step of a physical plan.
type Operator interface {
	// Open starts the operator. What it starts or holds is released when s is closed.
	Open(s *Scope) ([]Stream, error)
}

// Query is what all of a running query's operators share.
type Query struct {
	Tuning
	Env   *eval.Env
	Grant *memory.Grant
	// Share is how much working memory one operator should try for.
	Share   int64
	Store   *spillstore.Store
	Readers map[string]source.Reader // by source name
	Profile *Profile                 // nil unless the query is being analyzed
	// Benchmark says that the query is being timed, so that even a test binary passes batches on without copying them.
	Benchmark bool
}

// Scope is the lifetime of part of a running plan. The first failure in a scope stops all of it.
type Scope struct {
	*Query
	Ctx context.Context

	parent   *Scope
	shared   sync.Map // see Share
	cancel   context.CancelCauseFunc
	running  sync.WaitGroup
	mu       sync.Mutex
	cleanups []func()
}

// NewScope returns a scope that ends with ctx at the latest.
func (q *Query) NewScope(ctx context.Context) *Scope {
	s := &Scope{Query: q}
	s.Ctx, s.cancel = context.WithCancelCause(ctx)
	return s
}

// Child returns a scope that can be closed before s, and whose failures reach s only through its streams.
func (s *Scope) Child() *Scope {
	child := s.UnownedChild()
	s.Defer(child.Close)
	return child
}

// UnownedChild is Child for a scope that the caller always closes, so that s need not remember it.
func (s *Scope) UnownedChild() *Scope {
	child := s.NewScope(s.Ctx)
	child.parent = s
	return child
}

// Run opens an operator in a scope of its own, gives consume its one stream, and closes it again. prepare can Share
// state with the operator before it is opened.
func (s *Scope) Run(op Operator, prepare func(*Scope), consume Emit) error {
	child := s.UnownedChild()
	defer child.Close()
	prepare(child)
	streams, err := child.Open(op)
	if err != nil {
		return err
	}
	return streams[0](consume)
}

// Open opens an operator in s. Operators open their inputs through it, so that every batch is profiled and checked.
func (s *Scope) Open(op Operator) ([]Stream, error) {
	streams, err := op.Open(s)
	if testing.Testing() && !s.Benchmark {
		for i, stream := range streams {
			streams[i] = invalidating(stream)
		}
	}
	if s.Profile != nil {
		s.Profile.watch(op, streams)
	}
	return streams, err
}

// Err returns why the scope has stopped, or nil. Whatever loops without emitting should check it once per batch.
func (s *Scope) Err() error {
	if s.Ctx.Err() == nil {
		return nil
	}
	return context.Cause(s.Ctx)
}

func (s *Scope) Fail(err error) { s.cancel(err) }

// Task is work in the background.
type Task struct {
	scope *Scope
	done  chan struct{}
}

// Go runs work in the background. An error or a panic stops the scope.
func (s *Scope) Go(work func() error) Task {
	task := Task{scope: s, done: make(chan struct{})}
	s.running.Go(func() {
		defer close(task.done)
		s.failOn(work)
	})
	return task
}

// failOn runs work, and stops the scope if that fails or panics.
func (s *Scope) failOn(work func() error) {
	err := func() (err error) {
		defer pgerr.Recover(&err)
		return work()
	}()
	if err != nil {
		s.Fail(err)
	}
}

// Wait waits for the task, and returns the scope's error.
func (t Task) Wait() error {
	<-t.done
	return t.scope.Err()
}

// Each runs consume on all the streams at once, and waits for them. An error stops the scope.
func (s *Scope) Each(streams []Stream, consume func(Stream) error) error {
	var tasks []Task
	for _, stream := range streams[1:] {
		tasks = append(tasks, s.Go(func() error { return consume(stream) }))
	}
	s.failOn(func() error { return consume(streams[0]) })
	for _, task := range tasks {
		<-task.done
	}
	return s.Err()
}

// Defer has cleanup run at Close, once the scope's goroutines are gone.
func (s *Scope) Defer(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

// Close stops the scope's work, waits for it, and releases what it held. Streams that run on other scopes' goroutines
// must have returned. It may be called twice.
func (s *Scope) Close() {
	s.cancel(context.Canceled)
	s.running.Wait()
	s.mu.Lock()
	cleanups := s.cleanups
	s.cleanups = nil
	s.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

// Transform opens input and passes each of its streams through a stage, made by newStage for the given consumer.
func (s *Scope) Transform(input Operator, newStage func(emit Emit) (Emit, error)) ([]Stream, error) {
	streams, err := s.Open(input)
	for i, stream := range streams {
		streams[i] = func(emit Emit) error {
			stage, err := newStage(emit)
			if err != nil {
				return err
			}
			return stream(stage)
		}
	}
	return streams, err
}

// Cut emits rows that may be too large for one batch, such as those in which a join has repeated a long value.
func (s *Scope) Cut(b *value.Batch, emit Emit) error {
	var to int
	for from := 0; from < b.Rows; from = to {
		if err := s.Err(); err != nil {
			return err
		}
		to = value.Fitting(b.Columns, from, b.Rows)
		if to-from == b.Rows {
			return emit(b)
		}
		if err := emit(b.Slice(from, to)); err != nil {
			return err
		}
	}
	return nil
}
