package eval

import (
	"pgsmj/exec/kernel"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// computed returns the evaluator that applies k to the arguments. A strict one is not given rows with a NULL.
func computed(k kernel.Kernel, strict bool, result *value.Type, args []evaluator) evaluator {
	return (&function{kernel: k, strict: strict, out: &value.Vector{Type: result}}).over(args)
}

func (p *Program) row(e *algebra.Expr, args []evaluator) evaluator {
	var record []byte
	return computed(func(fields []*value.Vector, out *value.Vector, rows []int32) error {
		for _, row := range rows {
			record = value.AppendRecord(record[:0], fields, int(row))
			out.Bytes[row] = p.arena.Keep(&record)
		}
		return nil
	}, false, e.Type, args)
}

func field(e *algebra.Expr, args []evaluator) evaluator {
	fields := make([]*value.Vector, e.Index+1)
	return computed(func(args []*value.Vector, out *value.Vector, rows []int32) error {
		fields[e.Index] = out
		for _, row := range rows {
			value.ReadRecord(args[0].Bytes[row], fields, int(row))
		}
		return nil
	}, true, e.Type, args)
}
