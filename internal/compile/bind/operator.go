package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// operation binds the constructs that are defined by an operator.
func (b *binder) operation(s *scope, e *pg.A_Expr) *algebra.Expr {
	schema, name := b.objectName(e.Name, e.Location)
	b.checkSchema(schema, e.Location)
	if schema != "" && schema != "pg_catalog" {
		name = schema + "." + name
	}
	if e.Lexpr == nil {
		return b.operator(name, e.Location, b.expr(s, e.Rexpr))
	}
	if link := e.Rexpr.GetSubLink(); link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK &&
		e.Kind == pg.A_Expr_Kind_AEXPR_OP && e.Lexpr.GetRowExpr() != nil {
		return b.subquery(s, &pg.SubLink{
			SubLinkType: pg.SubLinkType_ROWCOMPARE_SUBLINK, Testexpr: e.Lexpr, OperName: e.Name,
			Subselect: link.Subselect, Location: e.Location,
		})
	}
	left := b.operand(s, e.Lexpr)
	switch e.Kind {
	case pg.A_Expr_Kind_AEXPR_IN:
		in := func(items []*pg.Node) *algebra.Expr { return b.inList(name, e.Location, left, b.operands(s, items)) }
		return b.countCopies(bindList(b, e.Rexpr.GetList().Items, in, b.packIn))
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN,
		pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return b.countCopies(b.between(e, left, b.operands(s, e.Rexpr.GetList().Items)))
	}
	right := b.operand(s, e.Rexpr)
	if isFlag(left.Expr) && right.Type == value.Bool.Array && algebra.Mirrored[name] != "" {
		right.Expr = b.coerce(right.Expr, value.Int4.Array, builtin.Explicit)
	}
	switch e.Kind {
	case pg.A_Expr_Kind_AEXPR_OP_ANY:
		return b.quantifiedOverArray(algebra.AnyOf, name, e.Location, left.Expr, right.Expr)
	case pg.A_Expr_Kind_AEXPR_OP_ALL:
		return b.quantifiedOverArray(algebra.AllOf, name, e.Location, left.Expr, right.Expr)
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		distinct := e.Kind == pg.A_Expr_Kind_AEXPR_DISTINCT
		if left.isRow && right.isRow {
			return negatedIf(distinct, b.sameRows(left.Args, right.Args, e.Location))
		}
		return negatedIf(distinct, b.same(e.Location, left.Expr, right.Expr))
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		nullIf := b.operator(name, e.Location, left.Expr, right.Expr)
		nullIf.Op, nullIf.Type, nullIf.Typmod = algebra.NullIf, nullIf.Args[0].Type, nullIf.Args[0].Typmod
		return b.finish(nullIf, e.Location)
	}
	return b.binary(name, e.Location, left, right)
}

// operand is one side of an operator. Two that are written as rows compare field by field, where a NULL is unknown.
// Other composite values compare as they sort, where it equals another NULL.
type operand struct {
	*algebra.Expr
	isRow bool
	// isCastRow marks ROW(…)::type, which only IN still takes for a written row.
	isCastRow bool
}

func (b *binder) operand(s *scope, node *pg.Node) operand {
	e := b.expr(s, node)
	return operand{e, node.GetRowExpr() != nil, e.Op == algebra.Row && node.GetTypeCast().GetArg().GetRowExpr() != nil}
}

func (b *binder) operands(s *scope, items []*pg.Node) []operand {
	return lists.Map(items, func(node *pg.Node) operand { return b.operand(s, node) })
}

func (b *binder) binary(name string, location int32, left, right operand) *algebra.Expr {
	if left.isRow && right.isRow {
		return b.countCopies(b.compareRows(name, left.Args, right.Args, location))
	}
	return b.withEnumParam(b.operator(name, location, left.Expr, right.Expr))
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

func (b *binder) between(e *pg.A_Expr, subject operand, bounds []operand) *algebra.Expr {
	if whole := subject.Expr; !subject.isRow && whole.Contains(func(e *algebra.Expr) bool { return e.Plan != nil }) {
		subject.Expr = subjectOf(whole) // A subquery is too costly to repeat.
		return withSubject(whole, subject.Expr, b.between(e, subject, bounds))
	}
	within, either, low, high := algebra.And, algebra.Or, ">=", "<="
	if e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN || e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
		within, either, low, high = algebra.Or, algebra.And, "<", ">"
	}
	test := func(from, to operand) *algebra.Expr {
		return predicate(within, e.Location,
			b.boolean(b.binary(low, e.Location, subject, from), "AND"), b.boolean(b.binary(high, e.Location, subject, to), "AND"))
	}
	if e.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN || e.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN {
		return test(bounds[0], bounds[1])
	}
	return predicate(either, e.Location, test(bounds[0], bounds[1]), test(bounds[1], bounds[0]))
}

// inList binds IN, for which the parser gives the operator =, and NOT IN, for which it gives <>. Two or more items that
// read no columns are first given a type in common with the subject. The rest are compared one by one.
func (b *binder) inList(operator string, location int32, subject operand, items []operand) *algebra.Expr {
	readsColumns := func(item operand) bool { return len(algebra.ColumnSet{}.With(item.Expr)) > 0 }
	var constants, tests []*algebra.Expr
	for _, item := range items {
		if !readsColumns(item) && !isComposite(item.Type) {
			constants = append(constants, item.Expr)
		}
	}
	if all := append([]*algebra.Expr{subject.Expr}, constants...); len(constants) > 1 {
		if t := b.commonType("", all); t != nil && t.Array != nil && b.allCoercible(algebra.TypesOf(all), t) {
			for i, item := range constants {
				constants[i] = b.coerce(item, t, builtin.Implicit)
			}
			in := b.operator("=", location, subject.Expr, constants[0])
			for _, item := range constants[1:] {
				in.Args = append(in.Args, b.coerce(item, in.Args[1].Type, builtin.Implicit))
			}
			in.Op = algebra.In
			tests = append(tests, negatedIf(operator == "<>", b.finish(in, location)))
			items = slices.DeleteFunc(items, func(item operand) bool { return !readsColumns(item) && !isComposite(item.Type) })
		}
	}
	for _, item := range items {
		subject.isRow, item.isRow = subject.isRow || subject.isCastRow, item.isRow || item.isCastRow
		tests = append(tests, b.boolean(b.binary(operator, location, subject, item), "IN"))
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
	b.charge(0)
	args = b.withFlagsCompared(name, args)
	actual := algebra.TypesOf(args)
	// An unknown beside a known type is first taken for that type.
	assumed := slices.Clone(actual)
	if at := slices.Index(assumed, value.Unknown); at >= 0 && len(args) == 2 {
		assumed[at] = assumed[1-at]
	}
	var candidates []candidate
	for _, f := range b.Catalog.Operators(name) {
		if len(f.Args) == len(args) {
			candidates = append(candidates, candidate{f, f.Args})
		}
	}
	best := preferred(lists.Filter(candidates, func(c candidate) bool { return slices.Equal(c.declared, assumed) }))
	if len(best) == 0 {
		best = b.bestCandidates(candidates, actual)
	}
	if len(best) == 1 {
		b.noteSource(name[:max(0, strings.LastIndexByte(name, '.'))], best[0].function)
		return b.call(best[0], args, location)
	}
	written := name + " " + actual[len(actual)-1].SQLName
	if len(args) == 2 {
		written = actual[0].SQLName + " " + written
	}
	if len(best) > 1 {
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
