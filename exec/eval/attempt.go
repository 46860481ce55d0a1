package eval

import (
	"encoding/json"
	"errors"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// A column may be computed for rows that turn out not to need it. Its errors are then kept in a second column, and are raised
// only for the rows that read the first.

// attempt computes an Attempt or a Failure. A kernel does not say which row failed, so the rows are halved until one is left.
func (p *Program) attempt(e *algebra.Expr, arg evaluator) evaluator {
	out := &value.Vector{Type: e.Type}
	var try func(b *value.Batch, rows []int32) error
	try = func(b *value.Batch, rows []int32) error {
		results, err := arg(b, rows)
		failure, isKnown := errors.AsType[*pgerr.Error](err)
		switch {
		case err == nil && e.Op == algebra.Attempt:
			for _, row := range rows {
				out.Set(int(row), results.Datum(int(row)))
			}
		case err == nil:
		case !isKnown || !isDataException(failure) || len(rows) == 0:
			return err
		case len(rows) > 1:
			if err := try(b, rows[:len(rows)/2]); err != nil {
				return err
			}
			return try(b, rows[len(rows)/2:])
		case e.Op == algebra.Failure:
			encoded, _ := json.Marshal(failure) // It has only strings and a number.
			out.Set(int(rows[0]), value.Datum{Bytes: p.arena.Keep(&encoded)})
		}
		return nil
	}
	return func(b *value.Batch, rows []int32) (*value.Vector, error) {
		out.Resize(b.Rows)
		for _, row := range rows {
			out.Set(int(row), value.Datum{Null: true})
		}
		return out, try(b, rows)
	}
}

func isDataException(err *pgerr.Error) bool { return strings.HasPrefix(string(err.Code), "22") }

func checked(attempt, failure evaluator) evaluator {
	return func(b *value.Batch, rows []int32) (*value.Vector, error) {
		failures, err := failure(b, rows)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if !failures.Nulls[row] {
				return nil, decodeFailure(failures.Bytes[row])
			}
		}
		return attempt(b, rows)
	}
}

func decodeFailure(encoded []byte) error {
	failure := new(pgerr.Error)
	if err := json.Unmarshal(encoded, failure); err != nil {
		return pgerr.Bug("a kept error cannot be read: %v", err)
	}
	return failure
}
