package bind

import (
	"cmp"
	"math"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// params infers parameters' types. An undeclared parameter is of type unknown, like a quoted literal, and takes the first
// type that it is coerced to.
type params struct {
	types []*value.Type
	// untyped has the references that were of unknown type, and coerced those of them that have been given one since.
	untyped, coerced []*algebra.Expr
}

func (b *binder) param(ref *pg.ParamRef) *algebra.Expr {
	if ref.Number < 1 || ref.Number > math.MaxUint16 {
		failAt(ref.Location, pgerr.UndefinedParameter, "there is no parameter $%d", ref.Number)
	}
	p, index := &b.params, int(ref.Number-1)
	for len(p.types) <= index {
		p.types = append(p.types, nil)
	}
	e := b.newParam(index, p.types[index], ref.Location)
	if e.Type == value.Unknown {
		p.untyped = append(p.untyped, e)
	}
	return e
}

func (b *binder) newParam(index int, t *value.Type, location int32) *algebra.Expr {
	e := algebra.NewExpr(algebra.Param, cmp.Or(t, value.Unknown).Underlying())
	e.Index = index
	return b.finish(e, location)
}

func (b *binder) inferParam(e *algebra.Expr, t *value.Type) *algebra.Expr {
	p := &b.params
	if earlier := p.types[e.Index]; earlier != nil && earlier != value.Unknown && earlier != t {
		fail(pgerr.New(pgerr.AmbiguousParameter, "inconsistent types deduced for parameter $%d", e.Index+1).
			WithDetail("%s versus %s", earlier, t).At(e.Location))
	}
	p.types[e.Index] = t
	p.coerced = append(p.coerced, e)
	return b.newParam(e.Index, t, e.Location)
}

func (p *params) finish() []*value.Type {
	const undetermined = "could not determine data type of parameter $%d"
	isCoerced := make(map[*algebra.Expr]bool, len(p.coerced))
	for _, e := range p.coerced {
		isCoerced[e] = true
	}
	for _, e := range p.untyped {
		if t := p.types[e.Index]; !isCoerced[e] && t != nil && t != value.Unknown {
			failAt(e.Location, pgerr.AmbiguousParameter, undetermined, e.Index+1)
		}
	}
	for i, t := range p.types {
		if t == nil || t == value.Unknown {
			fail(pgerr.New(pgerr.IndeterminateDatatype, undetermined, i+1))
		}
	}
	return p.types
}
