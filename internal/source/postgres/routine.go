package postgres

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// A page of a set-returning function's results ends at whichever of these comes first.
const (
	pageRows  = 32 * value.BatchRows
	pageBytes = 2 * memory.MB
)

var errMisaligned = pgerr.New(pgerr.ProtocolViolation, "a source's results do not match the arguments that it was sent")

// routine is a delegated expression's statement.
type routine struct {
	source  *Source
	dialect *dialect
	caller  *source.Delegator
	sql     string
	varying []int // the arguments that are parameters
	binary  bool  // results come in binary form
	// sendFormOf is set if results are to stay in the binary form of this type.
	sendFormOf *value.Type
	params     [][]byte
}

// Compute implements source.Routine.
func (r *routine) Compute(ctx context.Context, args []*value.Vector, rows []int32, out *value.Vector, arena *value.Arena) error {
	done := 0
	var full error // The rest of the response is then passed over, which keeps the connection.
	err := r.run(ctx, r.sql, args, rows, func(fields [][]byte) error {
		done++
		if done > len(rows) {
			return errMisaligned
		}
		full = arena.Err()
		if full == nil {
			return r.decode(out, int(rows[done-1]), fields[0], arena)
		}
		return nil
	})
	if err == nil && done < len(rows) {
		return errMisaligned
	}
	return cmp.Or(err, full)
}

// Generate implements source.Routine.
func (r *routine) Generate(ctx context.Context, args []*value.Vector, rows []int32, skip int, page *source.Page) error {
	page.Arena.Reset()
	page.Rows, page.More = page.Rows[:0], false
	size := 0
	return r.run(ctx, fmt.Sprintf("%s OFFSET %d LIMIT %d", r.sql, skip, pageRows), args, rows, func(fields [][]byte) error {
		if page.More {
			return nil
		}
		if len(fields) != 2 || len(fields[1]) != 8 || binary.BigEndian.Uint64(fields[1])-1 >= uint64(len(rows)) {
			return errMisaligned
		}
		page.Rows = append(page.Rows, rows[binary.BigEndian.Uint64(fields[1])-1])
		size += len(fields[0])
		page.More = len(page.Rows) == pageRows || size >= pageBytes
		page.Values.Resize(len(page.Rows))
		return r.decode(page.Values, len(page.Rows)-1, fields[0], &page.Arena)
	}, pgproto3.BinaryFormat)
}

// run sends the arguments. laterFormats is for the columns after the result.
func (r *routine) run(
	ctx context.Context, sql string, args []*value.Vector, rows []int32, each func([][]byte) error, laterFormats ...int16,
) (err error) {
	if r.params == nil {
		r.params = make([][]byte, max(1, len(r.varying)))
	}
	for i := range r.params {
		var arg *value.Vector
		if i < len(r.varying) {
			arg = args[r.varying[i]]
		}
		r.params[i], err = appendParameter(r.params[i][:0], arg, rows)
		if err != nil {
			return err
		}
	}
	formats := append([]int16{int16(value.Truth(r.binary))}, laterFormats...)
	return r.source.call(ctx, r.caller, request{sql, r.params, formats, each})
}

func (r *routine) decode(out *value.Vector, row int, field []byte, arena *value.Arena) error {
	out.Nulls[row] = field == nil
	if field == nil {
		return nil
	}
	field = arena.Copy(field)
	switch {
	case r.sendFormOf != nil:
		out.Bytes[row] = field
		if !r.dialect.renumber(r.sendFormOf, field) {
			return errMisaligned
		}
	case out.Type.Opaque():
		out.Bytes[row] = field
	case r.binary && !r.dialect.renumber(out.Type, field):
		return errMisaligned
	case r.binary:
		return misread(out.Type, out.Type.TrustingCodec().ParseBinary(out, row, field))
	default:
		return misread(out.Type, out.Type.Codec.ParseText(out, row, field, r.caller.Settings))
	}
	return nil
}

// Receive implements source.Evaluator.
func (s *Source) Receive(ctx context.Context, t *value.Type, data []byte, caller *source.Delegator) (text []byte, able bool, err error) {
	w := s.dialect.Load().newWriter()
	sql := "SELECT " + w.cast("$1", t)
	if w.Refusal != nil {
		return nil, false, nil //nolint:nilerr // Another source may be able.
	}
	keep := func(fields [][]byte) error {
		text = slices.Clone(fields[0])
		return nil
	}
	err = s.call(ctx, caller, request{sql: sql, params: [][]byte{data}, each: keep})
	return text, true, err
}
