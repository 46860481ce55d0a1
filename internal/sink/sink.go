// Package sink says where a query's rows go. One execution serves every sink: a client's rows, COPY TO, a temporary table and a
// stored run. The first two are here, as Messages. The others are beside the sources that read them back.
package sink

import (
	"context"

	"pgsmj/internal/base/value"
)

// Sink takes the rows of one execution. If Begin succeeds, exactly one of Finish and Abort follows, after the last batch.
type Sink interface {
	// Memory returns what the sink holds while so many streams write to it. The execution is admitted with that too.
	Memory(streams int) int64
	Begin(shape Shape) error
	// Writer returns the writer for one stream. The streams run concurrently, and must stop once ctx ends.
	Writer(ctx context.Context) Writer
	// Finish keeps the rows. If it fails, it keeps none.
	Finish() error
	Abort()
}

// Writer takes a batch, which is valid only during the call.
type Writer = func(*value.Batch) error

// Shape describes the rows to come. It is certain only once the tables are locked, since a source may have changed their columns.
type Shape struct {
	Types []*value.Type
	// Key has the positions of the columns that a stored run is sorted by. Rows that have one come in one stream.
	Key []int
	// Settings is how the session prints values.
	Settings *value.Settings
}

// Fill begins a sink, has write give it rows, and then finishes it or, after an error or a panic, aborts it.
func Fill(to Sink, shape Shape, write func() error) error {
	if err := to.Begin(shape); err != nil {
		return err
	}
	written := false
	defer func() {
		if !written {
			to.Abort()
		}
	}()
	if err := write(); err != nil {
		return err
	}
	written = true
	return to.Finish()
}

// Func is a sink that gives each batch to a function, which must be safe for concurrent use.
type Func Writer

// Memory implements Sink.
func (Func) Memory(int) int64 { return 0 }

// Begin implements Sink.
func (Func) Begin(Shape) error { return nil }

// Writer implements Sink.
func (f Func) Writer(context.Context) Writer { return f }

// Finish implements Sink.
func (Func) Finish() error { return nil }

// Abort implements Sink.
func (Func) Abort() {}
