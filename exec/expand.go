package exec

import (
	"errors"
	"iter"

	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// Expand repeats each input row for the results of set-returning calls. Its nth output row has each call's nth result, or NULL
// if the call has ended. The columns are the input's Kept, one per call, and n. It holds one batch of output.
type Expand struct {
	Input   Operator
	Columns []*algebra.Column // the input's
	Kept    []int
	Calls   []*algebra.Expr
}

func (op *Expand) Open(s *Scope) ([]Stream, error) {
	return s.Transform(op.Input, func(emit Emit) (Emit, error) {
		x := &expansion{op: op, scope: s, emit: emit, results: value.NewBatch(append(algebra.TypesOf(op.Calls), value.Int8))}
		for _, at := range op.Kept {
			x.out.Columns = append(x.out.Columns, &value.Vector{Type: op.Columns[at].Type})
		}
		x.out.Columns = append(x.out.Columns, x.results.Columns...)
		x.mostRows = value.MostRows(len(x.out.Columns))
		for _, call := range op.Calls {
			generator, err := eval.CompileGenerator(s.Env, op.Columns, call)
			if err != nil {
				return nil, err
			}
			x.generators = append(x.generators, generator)
		}
		return x.expand, nil
	})
}

type expansion struct {
	op         *Expand
	scope      *Scope
	emit       Emit
	generators []*eval.Generator
	mostRows   int

	in      *value.Batch
	origins []int32 // each result's row of in
	results *value.Batch
	arena   value.Arena
	size    int
	out     value.Batch
}

func (x *expansion) expand(b *value.Batch) error {
	x.in = b
	for _, generator := range x.generators {
		if err := generator.Start(b); err != nil {
			return err
		}
	}
	for row := range b.Rows {
		var err error
		if len(x.generators) > 1 {
			err = x.inStep(row)
		} else {
			var number int64
			err = x.generators[0].Each(row, func(d value.Datum) error {
				number++
				return x.add(row, number, d)
			})
		}
		if err != nil {
			return err
		}
	}
	return x.flush()
}

var errNoMore = errors.New("no more results are wanted")

func (x *expansion) inStep(row int) error {
	var failure error
	pulls := make([]func() (value.Datum, bool), len(x.generators))
	for i, generator := range x.generators {
		var stop func()
		pulls[i], stop = iter.Pull(func(yield func(value.Datum) bool) {
			err := generator.Each(row, func(d value.Datum) error {
				if !yield(d) {
					return errNoMore
				}
				return nil
			})
			if failure == nil {
				failure = err
			}
		})
		defer stop()
	}
	results := make([]value.Datum, len(pulls))
	for number := int64(1); ; number++ {
		some := false
		for i, pull := range pulls {
			d, more := pull()
			results[i], some = d, some || more
			results[i].Null = d.Null || !more
		}
		if failure != nil || !some {
			return failure
		}
		if err := x.add(row, number, results...); err != nil {
			return err
		}
	}
}

func (x *expansion) add(origin int, number int64, results ...value.Datum) error {
	row := x.results.Extend()
	for i, d := range results {
		d.Bytes = x.arena.Copy(d.Bytes)
		x.size += d.Size()
		x.results.Columns[i].Set(row, d)
	}
	x.results.Columns[len(results)].Set(row, value.Datum{Int: number})
	x.origins = append(x.origins, int32(origin))
	if len(x.origins) < x.mostRows && x.size < value.BatchBytes {
		return nil
	}
	return x.flush()
}

func (x *expansion) flush() error {
	if err := x.scope.Err(); err != nil || len(x.origins) == 0 {
		return err
	}
	for i, at := range x.op.Kept {
		x.out.Columns[i].Gather(x.in.Columns[at], x.origins)
	}
	x.results.Trim()
	x.out.Rows = len(x.origins)
	err := x.scope.Cut(&x.out, x.emit)
	x.origins, x.results.Rows, x.size = x.origins[:0], 0, 0
	x.arena.Reset()
	return err
}
