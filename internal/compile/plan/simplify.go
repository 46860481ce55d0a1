package plan

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// simplify fills in parameters and computes what is constant for the statement, now() included. That lets a source take a
// filter that it could not have evaluated as written.
func (p *planner) simplify(e *algebra.Expr) *algebra.Expr {
	if e.Op == algebra.Param && !p.generic {
		return p.argument(e)
	}
	if len(e.Args) == 0 && e.Op != algebra.Call && e.Op != algebra.Array && e.Op != algebra.Row && e.Plan == nil {
		return e
	}
	p.charge(exprBytes)
	e = e.WithArgs(algebra.MapExprs(e.Args, p.simplify)...)
	simpler := p.simplifyTop(e)
	if simpler.Op != algebra.Const || !isStable(e) {
		return simpler
	}
	constant := *simpler
	constant.Stable = true
	return &constant
}

// isStable reports whether e calls a stable function, or has an argument that was computed from one.
func isStable(e *algebra.Expr) bool {
	if e.Op == algebra.ConvertIO && e.Args[0].Type != value.Unknown && (hasStableText(e.Type) || hasStableText(e.Args[0].Type)) {
		return true
	}
	return e.Func != nil && e.Func.Volatility != algebra.Immutable || slices.ContainsFunc(e.Args, func(arg *algebra.Expr) bool { return arg.Stable })
}

// hasStableText reports whether reading or writing a type's text depends on settings or on the catalog.
func hasStableText(t *value.Type) bool {
	return slices.Contains([]value.Category{
		value.DatetimeCategory, value.TimespanCategory, value.EnumCategory, value.ArrayCategory, value.RangeCategory, value.CompositeCategory,
	}, t.Category)
}

// simplifyTop is simplify for an expression whose arguments are done.
func (p *planner) simplifyTop(e *algebra.Expr) *algebra.Expr {
	switch e.Op {
	case algebra.Exists, algebra.Any, algebra.Scalar:
		e.Plan = algebra.MapPlan(e.Plan, p.simplify)
		return e
	case algebra.Aggregate, algebra.WindowCall:
		return e
	case algebra.And, algebra.Or:
		return armsAsList(simplifyConnective(e))
	case algebra.In:
		return p.fold(packedList(e))
	case algebra.Not:
		if negated := p.negation(e.Args[0]); negated != nil {
			return negated
		}
	case algebra.Case:
		return collatedAs(e, simplifyCase(e))
	case algebra.Coalesce:
		return collatedAs(e, simplifyCoalesce(e))
	case algebra.Field:
		if field := builtField(e); field != nil {
			return field
		}
	case algebra.AnyOf, algebra.AllOf:
		if list := asList(e); list != nil {
			return p.simplify(list)
		}
	case algebra.With:
		if subject := e.Args[0]; (len(subject.Args) == 0 || isRowOfLeaves(subject)) && !subject.IsVolatile() {
			return p.simplify(e.Body())
		}
	case algebra.Call:
		if e.Func.Strict && !e.Func.ReturnsSet && slices.ContainsFunc(e.Args, (*algebra.Expr).IsNullConst) {
			return constantFor(e, value.Datum{Null: true})
		}
	}
	return p.fold(e)
}

func (p *planner) argument(param *algebra.Expr) *algebra.Expr {
	d := p.Params[param.Index]
	if !param.Type.ReadsInput() && !d.Null { // It is text that no one has read yet, like a literal.
		written := []byte(constantFor(param, d).Text(p.Env.Settings))
		text := param.WithArgs(algebra.NewConst(value.Unknown, value.Datum{Bytes: written}))
		text.Op, text.Index = algebra.ConvertIO, 0
		return text
	}
	return constantFor(param, d)
}

func constantFor(e *algebra.Expr, d value.Datum) *algebra.Expr {
	constant := algebra.NewConst(e.Type, d)
	constant.Typmod, constant.Collation = e.Typmod, e.Collation
	return constant
}

// fold computes e if its arguments are constants. An error is kept for later, since e may turn out not to be needed.
func (p *planner) fold(e *algebra.Expr) *algebra.Expr {
	inputs := e.Args
	if e.Op == algebra.MapArray {
		inputs = inputs[:1]
	}
	if e.Func != nil && (e.Func.Volatility == algebra.Volatile || e.Func.ReturnsSet) ||
		!all(inputs, isConst) {
		return e
	}
	if e.Op == algebra.ConvertIO || e.Func != nil && e.Func.Volatility != algebra.Immutable {
		p.ruleOutGeneric()
	}
	d, err := eval.Constant(p.Env, e)
	if err == nil {
		return constantFor(e, d)
	}
	// PostgreSQL raises an immutable function's error while planning, even if no row would reach it.
	if !pgerr.Is(err, pgerr.FeatureNotSupported) && !isStable(e) {
		p.failed[e] = err
	}
	return e
}

// isRowOfLeaves reports whether e is a row of plain columns and constants, or is one wherever it is not NULL.
func isRowOfLeaves(e *algebra.Expr) bool {
	if e.Op == algebra.Case && len(e.Args) == 3 && e.Args[2].IsNullConst() {
		e = e.Args[1]
	}
	return e.Op == algebra.Row && all(e.Args, func(arg *algebra.Expr) bool { return len(arg.Args) == 0 })
}

// builtField reads a field of a row that is built on the spot without building it, or returns nil.
func builtField(e *algebra.Expr) *algebra.Expr {
	of := e.Args[0]
	switch {
	case !isRowOfLeaves(of): // Another field might raise an error.
		return nil
	case of.Op == algebra.Row:
		return of.Args[e.Index]
	}
	field := e.WithArgs(of.Args[0], of.Args[1].Args[e.Index], algebra.NewNull(e.Type))
	field.Op, field.Index = algebra.Case, 0
	return field
}

// simplifyConnective flattens an AND or an OR, and drops or obeys its constant terms.
func simplifyConnective(e *algebra.Expr) *algebra.Expr {
	decisive := e.Op == algebra.Or
	var args []*algebra.Expr
	for _, arg := range e.Args {
		switch {
		case arg.IsBool(decisive):
			return arg
		case arg.Op == e.Op:
			args = append(args, arg.Args...)
		case !arg.IsBool(!decisive):
			args = append(args, arg)
		}
	}
	switch len(args) {
	case 0:
		return algebra.NewBool(!decisive)
	case 1:
		return args[0]
	}
	return e.WithArgs(args...)
}

// negation returns NOT e in a form that shows more join keys and conjuncts, or nil if there is none.
func (p *planner) negation(e *algebra.Expr) *algebra.Expr {
	switch {
	case e.Op == algebra.Not:
		return e.Args[0]
	case e.Op == algebra.Or:
		return p.simplify(algebra.NewPredicate(algebra.And, algebra.MapExprs(e.Args, not)...))
	case e.Op == algebra.Call && e.Func.NativeName() == "<>":
		if equal := builtin.Exact("=", e.Func.Args...); equal != nil && equal.Equality {
			negated := *e
			negated.Func = equal
			return &negated
		}
	}
	return nil
}

// collatedAs gives what is left of e its collation, which may have come from a part that is gone.
func collatedAs(e, left *algebra.Expr) *algebra.Expr {
	if left.Collation == e.Collation {
		return left
	}
	collated := *left
	collated.Collation = e.Collation
	return &collated
}

func simplifyCase(e *algebra.Expr) *algebra.Expr {
	var kept []*algebra.Expr
	arms := e.Args
	for ; len(arms) > 1; arms = arms[2:] {
		if arms[0].IsBool(true) {
			arms = arms[1:]
			break
		}
		if arms[0].Op != algebra.Const {
			kept = append(kept, arms[:2]...)
		}
	}
	if len(kept) == 0 {
		return arms[0]
	}
	return e.WithArgs(append(kept, arms[0])...)
}

func simplifyCoalesce(e *algebra.Expr) *algebra.Expr {
	args := slices.DeleteFunc(slices.Clone(e.Args), (*algebra.Expr).IsNullConst)
	if last := slices.IndexFunc(args, isConst); last >= 0 {
		args = args[:last+1]
	}
	switch len(args) {
	case 0:
		return e.Args[0]
	case 1:
		return args[0]
	}
	return e.WithArgs(args...)
}
