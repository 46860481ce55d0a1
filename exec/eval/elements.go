package eval

import (
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// unnester lays the elements of a column of arrays out in batches, so that a function is applied to many at a time.
type unnester struct {
	array, batch *value.Vector
	owners       []int32 // the row that each element of the batch comes from
}

func newUnnester(array *value.Type) *unnester {
	return &unnester{array: elementsOf(array), batch: elementsOf(array)}
}

// each calls visit with every element of the arrays at rows, in order. A NULL array has none.
func (u *unnester) each(arrays *value.Vector, rows []int32, visit func(elements *value.Vector, owners []int32) error) error {
	u.reset()
	for _, row := range rows {
		if arrays.Nulls[row] {
			continue
		}
		value.ReadElements(arrays.Bytes[row], u.array)
		for i := range u.array.Len() {
			if len(u.owners) == value.BatchRows {
				if err := visit(u.batch, u.owners); err != nil {
					return err
				}
				u.reset()
			}
			push(u.batch, u.array, i)
			u.owners = append(u.owners, row)
		}
	}
	if len(u.owners) == 0 {
		return nil
	}
	return visit(u.batch, u.owners)
}

func (u *unnester) reset() {
	u.batch.Resize(0)
	u.owners = u.owners[:0]
}

// quantified is ANY or ALL over an array.
func (p *Program) quantified(e *algebra.Expr, args []evaluator) (evaluator, error) {
	if !e.Args[1].Type.IsArray() {
		return nil, pgerr.Unsupported("ANY and ALL over a value of type %s", e.Args[1].Type).At(e.Location)
	}
	if e.Op == algebra.AnyOf && isSameForAllRows(e.Args[1]) && isHashable(e, e.Args[1].Type.Element.Underlying()) {
		return p.anyOfSet(e, args[0]), nil
	}
	arrays, decided := newUnnester(e.Args[1].Type), value.Truth(e.Op == algebra.AnyOf)
	operator, err := p.function(e, value.Bool, e.Args[0], algebra.NewExpr(algebra.Subject, arrays.batch.Type))
	pair := []*value.Vector{{Type: e.Args[0].Type}, arrays.batch}
	return computed(func(args []*value.Vector, out *value.Vector, rows []int32) error {
		for _, row := range rows {
			out.Ints[row], out.Nulls[row] = 1-decided, args[1].Nulls[row]
		}
		return arrays.each(args[1], rows, func(_ *value.Vector, owners []int32) error {
			pair[0].Gather(args[0], owners)
			holds, err := operator.apply(pair, len(owners), value.AllRows(len(owners)))
			if err != nil {
				return err
			}
			for i, row := range owners {
				switch {
				case out.Ints[row] == decided:
				case holds.Nulls[i]:
					out.Nulls[row] = true
				case holds.Ints[i] == decided:
					out.Ints[row], out.Nulls[row] = decided, false
				}
			}
			return nil
		})
	}, false, value.Bool, args), err
}

func (p *Program) mapArray(e *algebra.Expr) (evaluator, error) {
	arg, err := p.compile(e.Args[0])
	if err != nil {
		return nil, err
	}
	arrays, built, mapped := newUnnester(e.Args[0].Type), p.arrayBuilder(e.Type), elementsOf(e.Type)
	outer := p.mapping
	p.mapping = true
	body, err := p.compileWith(&arrays.batch, e.Args[1])
	p.mapping = outer
	var batch value.Batch
	convert := func(elements *value.Vector, _ []int32) error {
		batch.Rows = elements.Len()
		results, err := body(&batch, value.AllRows(batch.Rows))
		for i := 0; err == nil && i < batch.Rows; i++ {
			push(mapped, results, i)
			if last := mapped.Len() - 1; mapped.Type.Layout == value.BytesLayout && !mapped.Nulls[last] {
				mapped.Bytes[last] = p.arena.Copy(mapped.Bytes[last]) // They must outlive the next call.
			}
		}
		return err
	}
	return computed(func(args []*value.Vector, out *value.Vector, rows []int32) error {
		mapped.Resize(0)
		if err := arrays.each(args[0], rows, convert); err != nil {
			return err
		}
		next := 0
		for _, row := range rows {
			built.reset()
			built.dims = value.AppendDimensions(built.dims, args[0].Bytes[row])
			for range value.ElementCount(built.dims) {
				push(built.elements, mapped, next)
				next++
			}
			out.Bytes[row] = built.finish()
		}
		return nil
	}, true, e.Type, []evaluator{arg}), err
}
