package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/algebra"
	"pgsmj/catalog/builtin"
	"pgsmj/pgerr"
	"pgsmj/value"
)

// operation binds the constructs that are defined by an operator.
func (b *binder) operation(s *scope, e *pg.A_Expr) *algebra.Expr {
	_, name := splitName(e.Name)
	if e.Lexpr == nil {
		return b.operator(name, e.Location, b.expr(s, e.Rexpr))
	}
	left := b.expr(s, e.Lexpr)
	switch e.Kind {
	case pg.A_Expr_Kind_AEXPR_IN:
		return b.inList(name, e.Location, left, b.exprs(s, e.Rexpr.GetList().Items))
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN,
		pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return b.between(e, left, b.exprs(s, e.Rexpr.GetList().Items))
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		unsupported(e.Location, "ANY and ALL over an array")
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return negatedIf(e.Kind == pg.A_Expr_Kind_AEXPR_DISTINCT, b.same(e.Location, left, b.expr(s, e.Rexpr)))
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		nullIf := b.operator(name, e.Location, left, b.expr(s, e.Rexpr))
		nullIf.Op, nullIf.Type, nullIf.Typmod = algebra.NullIf, nullIf.Args[0].Type, nullIf.Args[0].Typmod
		return b.finish(nullIf, e.Location)
	}
	return b.operator(name, e.Location, left, b.expr(s, e.Rexpr))
}

func isNullLiteral(e *algebra.Expr) bool { return e.Type == value.Unknown && e.IsNullConst() }

func (b *binder) same(location int32, left, right *algebra.Expr) *algebra.Expr {
	switch {
	case isNullLiteral(right):
		return predicate(algebra.IsNull, location, left)
	case isNullLiteral(left):
		return predicate(algebra.IsNull, location, right)
	}
	e := b.operator("=", location, left, right)
	e.Op = algebra.Same
	return e
}

func (b *binder) between(e *pg.A_Expr, subject *algebra.Expr, bounds []*algebra.Expr) *algebra.Expr {
	within, either, low, high := algebra.And, algebra.Or, ">=", "<="
	if e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN || e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
		within, either, low, high = algebra.Or, algebra.And, "<", ">"
	}
	test := func(from, to *algebra.Expr) *algebra.Expr {
		return predicate(within, e.Location,
			b.boolean(b.operator(low, e.Location, subject, from), "AND"), b.boolean(b.operator(high, e.Location, subject, to), "AND"))
	}
	if e.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN || e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN {
		return test(bounds[0], bounds[1])
	}
	return predicate(either, e.Location, test(bounds[0], bounds[1]), test(bounds[1], bounds[0]))
}

// inList binds IN, for which the parser gives the operator =, and NOT IN, for which it gives <>. Two or more items that
// read no columns are first given a type in common with the subject. The rest are compared one by one.
func (b *binder) inList(operator string, location int32, subject *algebra.Expr, items []*algebra.Expr) *algebra.Expr {
	readsColumns := func(e *algebra.Expr) bool { return len(algebra.ColumnSet{}.With(e)) > 0 }
	constants := slices.DeleteFunc(slices.Clone(items), readsColumns)
	var tests []*algebra.Expr
	if all := append([]*algebra.Expr{subject}, constants...); len(constants) > 1 {
		if t := commonType("", all); t != nil && t.Array != nil && allCoercible(algebra.TypesOf(all), t) {
			for i, item := range constants {
				constants[i] = b.coerce(item, t, builtin.Implicit)
			}
			in := b.operator("=", location, subject, constants[0])
			for _, item := range constants[1:] {
				in.Args = append(in.Args, b.coerce(item, in.Args[1].Type, builtin.Implicit))
			}
			in.Op = algebra.In
			tests = append(tests, negatedIf(operator == "<>", b.finish(in, location)))
			items = slices.DeleteFunc(items, func(e *algebra.Expr) bool { return !readsColumns(e) })
		}
	}
	for _, item := range items {
		tests = append(tests, b.boolean(b.operator(operator, location, subject, item), "IN"))
	}
	switch {
	case len(tests) == 1:
		return tests[0]
	case operator == "<>":
		return predicate(algebra.And, location, tests...)
	}
	return predicate(algebra.Or, location, tests...)
}

// operator resolves a prefix or binary operator, and coerces its arguments.
func (b *binder) operator(name string, location int32, args ...*algebra.Expr) *algebra.Expr {
	actual := algebra.TypesOf(args)
	// An unknown beside a known type is first taken for that type.
	assumed := slices.Clone(actual)
	if at := slices.Index(assumed, value.Unknown); at >= 0 && len(args) == 2 {
		assumed[at] = assumed[1-at]
	}
	var candidates []candidate
	for _, f := range b.Catalog.Operators(name) {
		if len(f.Args) != len(args) {
			continue
		}
		if candidates = append(candidates, candidate{f, f.Args}); slices.Equal(f.Args, assumed) {
			return b.call(candidate{f, f.Args}, args, location)
		}
	}
	best := bestCandidates(candidates, actual)
	if len(best) == 1 && !slices.ContainsFunc(actual, (*value.Type).FromExtension) {
		return b.call(best[0], args, location)
	}
	written := name + " " + actual[len(actual)-1].SQLName
	if len(args) == 2 {
		written = actual[0].SQLName + " " + written
	}
	switch {
	case slices.ContainsFunc(actual, (*value.Type).FromExtension):
		unsupported(location, "the operator %s", written)
	case len(best) > 1:
		fail(pgerr.New(pgerr.AmbiguousFunction, "operator is not unique: %s", written).
			WithHint("Could not choose a best candidate operator. You might need to add explicit type casts.").At(location))
	}
	hint := "No operator matches the given name and argument types. You might need to add explicit type casts."
	if len(args) == 1 {
		hint = "No operator matches the given name and argument type. You might need to add an explicit type cast."
	}
	fail(pgerr.New(pgerr.UndefinedFunction, "operator does not exist: %s", written).WithHint("%s", hint).At(location))
	return nil
}
