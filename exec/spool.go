package exec

import (
	"errors"
	"slices"
	"sync"

	"pgsmj/exec/kernel"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// Spool is the buffered rows of a CTE, a subquery or a working table. Operators find it with Shared, by its Definition.
type Spool struct {
	Buffer *Buffer
	// Ready waits until the buffer is finished, or returns why it never will be.
	Ready func() error
}

// Let runs Plan, which is one stream, into a spool that the operators and expressions of Input can read. It does so in the
// background and in a scope of its own, so a failure reaches only those that do read it.
type Let struct {
	Definition  *algebra.Definition
	Plan, Input Operator
	Types       []*value.Type // Plan's
}

func (op *Let) Open(parent *Scope) ([]Stream, error) {
	filling := parent.Child()
	streams, err := filling.Open(op.Plan)
	if err != nil {
		return nil, err
	}
	buffer := NewBuffer(filling)
	filled := filling.Go(func() error {
		_, err := buffer.Fill(streams[0])
		return err
	})
	spool := &Spool{Buffer: buffer, Ready: filled.Wait}

	// Input gets its own Env, in which expressions can read the spool's one value.
	s, query, env := parent.Child(), *parent.Query, *parent.Env
	only := sync.OnceValues(func() (value.Datum, error) { return spool.onlyValue(op.Types) })
	env.Spooled = func(definition *algebra.Definition) (value.Datum, error) {
		if definition == op.Definition {
			return only()
		}
		return parent.Env.Spooled(definition)
	}
	s.Query, query.Env = &query, &env
	Share(s, op.Definition, spool)
	return s.Open(op.Input)
}

func (s *Spool) onlyValue(types []*value.Type) (value.Datum, error) {
	d, rows := value.Datum{Null: true}, 0
	if err := s.Ready(); err != nil {
		return d, err
	}
	err := s.Buffer.Replay(value.NewBatch(types), func(b *value.Batch) error {
		rows += b.Rows
		if rows > 1 {
			return kernel.ErrTooManyRows
		}
		d = b.Columns[0].Datum(0)
		if len(d.Bytes) < memory.Large { // A larger one has its block to itself, for good.
			d.Bytes = slices.Clone(d.Bytes)
		}
		return nil
	})
	return d, err
}

// errNotFew stops the reading of a spool that has too many rows to send to a source.
var errNotFew = errors.New("the rows are not few")

// constants returns the spool's rows, unless it has failed or they are too many or too large to write into a statement.
func (s *Spool) constants(types []*value.Type, most int) (rows [][]*algebra.Expr, few bool) {
	const mostBytes = memory.MB
	if s.Ready() != nil {
		return nil, false
	}
	size := 0
	err := s.Buffer.Replay(value.NewBatch(types), func(b *value.Batch) error {
		for row := range b.Rows {
			size += value.RowSize(b.Columns, row)
			if len(rows) == most || size > mostBytes {
				return errNotFew
			}
			rows = append(rows, lists.Map(b.Columns, func(v *value.Vector) *algebra.Expr {
				d := v.Datum(row)
				d.Bytes = slices.Clone(d.Bytes)
				return algebra.NewConst(v.Type, d)
			}))
		}
		return nil
	})
	return rows, err == nil
}

// Replay reads a spool, in one stream.
type Replay struct {
	Definition *algebra.Definition
	// Stored is the spool's column types. It is complete only once all the spool's readers have been planned.
	Stored *[]*value.Type
	// Columns picks the output from the stored columns. -1 is the row's position.
	Columns []int
}

func (op *Replay) Open(s *Scope) ([]Stream, error) {
	spool := Shared[Spool](s, op.Definition)
	return []Stream{func(emit Emit) error {
		if err := spool.Ready(); err != nil {
			return err
		}
		stored, positions := value.NewBatch(*op.Stored), &value.Vector{Type: value.Int8}
		out := new(value.Batch)
		for _, at := range op.Columns {
			if at < 0 {
				out.Columns = append(out.Columns, positions)
			} else {
				out.Columns = append(out.Columns, stored.Columns[at])
			}
		}
		var position int64
		return spool.Buffer.Replay(stored, func(b *value.Batch) error {
			positions.Resize(b.Rows)
			for row := range b.Rows {
				positions.Ints[row] = position + int64(row)
			}
			position += int64(b.Rows)
			out.Rows = b.Rows
			if err := s.Err(); err != nil {
				return err
			}
			return emit(out)
		})
	}}, nil
}
