package bind

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// rowFields binds the entries of a row constructor, among which t.* and (x).* stand for several.
func (b *binder) rowFields(s *scope, nodes []*pg.Node) []*algebra.Expr {
	var entries []*algebra.Expr
	for _, node := range nodes {
		fields, expanded := b.expandFields(s, node)
		if !expanded {
			entries = append(entries, b.expr(s, node))
		}
		for _, f := range fields {
			entries = append(entries, f.expr)
		}
	}
	return entries
}

func (b *binder) row(s *scope, row *pg.RowExpr) *algebra.Expr {
	entries := b.rowFields(s, row.Args)
	if len(entries) > maxTargets {
		failAt(row.Location, pgerr.TooManyColumns, "ROW expressions can have at most %d entries", maxTargets)
	}
	fields := make([]field, len(entries))
	for i, e := range entries {
		fields[i] = field{name: "f" + strconv.Itoa(i+1), expr: e}
	}
	return recordOf(fields, row.Location)
}

func recordOf(fields []field, location int32) *algebra.Expr {
	described, args := make([]value.Field, len(fields)), make([]*algebra.Expr, len(fields))
	for i, f := range fields {
		described[i] = value.Field{Name: f.name, Type: f.expr.Type, Typmod: f.expr.Typmod, Collation: f.expr.Collation}
		args[i] = f.expr
	}
	return located(algebra.NewExpr(algebra.Row, value.RecordOf(described), args...), location)
}

// rowOrderings gives, for each operator that orders rows, the two that compare a field other than the last.
var rowOrderings = map[string]struct{ strict, orEqual string }{
	"<": {"<", "<="}, "<=": {"<", "<="}, ">": {">", ">="}, ">=": {">", ">="},
	"~<~": {"~<~", "~<=~"}, "~<=~": {"~<~", "~<=~"}, "~>~": {"~>~", "~>=~"}, "~>=~": {"~>~", "~>=~"},
}

// compareRows compares two rows field by field, in a form that shows join keys and that an index can serve:
// (a, b) < (x, y) is a <= x AND (a < x OR b < y).
func (b *binder) compareRows(operator string, left, right []*algebra.Expr, location int32) *algebra.Expr {
	checkSameLength(left, right, location)
	if len(left) == 0 {
		failAt(location, pgerr.FeatureNotSupported, "cannot compare rows of zero length")
	}
	tests := make([]*algebra.Expr, len(left))
	for i := range tests {
		tests[i] = b.operator(operator, location, left[i], right[i])
		if tests[i].Type != value.Bool {
			failAt(location, pgerr.DatatypeMismatch, "row comparison operator must yield type boolean, not type %s", tests[i].Type)
		}
	}
	ordering, orders := rowOrderings[operator]
	switch {
	case len(tests) == 1:
		return b.withEnumParam(tests[0])
	case operator == "=":
		return predicate(algebra.And, location, tests...)
	case operator == "<>":
		return predicate(algebra.Or, location, tests...)
	case !orders || slices.ContainsFunc(tests, func(test *algebra.Expr) bool { return !sortable(test.Args[0].Type) }):
		fail(pgerr.New(pgerr.FeatureNotSupported, "could not determine interpretation of row comparison operator %s", operator).
			WithHint("Row comparison operators must be associated with btree operator families.").At(location))
	}
	rest := b.withEnumParam(tests[len(tests)-1])
	for _, test := range slices.Backward(tests[:len(tests)-1]) {
		rest = predicate(algebra.And, location, b.withEnumParam(b.operator(ordering.orEqual, location, test.Args...)),
			predicate(algebra.Or, location, b.withEnumParam(b.operator(ordering.strict, location, test.Args...)), rest))
	}
	return rest
}

func checkSameLength(left, right []*algebra.Expr, location int32) {
	if len(left) != len(right) {
		failAt(location, pgerr.SyntaxError, "unequal number of entries in row expressions")
	}
}

// sameRows is IS NOT DISTINCT FROM between two row constructors.
func (b *binder) sameRows(left, right []*algebra.Expr, location int32) *algebra.Expr {
	checkSameLength(left, right, location)
	tests := make([]*algebra.Expr, len(left))
	for i := range tests {
		tests[i] = b.same(location, left[i], right[i])
	}
	return allOf(tests, location)
}

func allOf(tests []*algebra.Expr, location int32) *algebra.Expr {
	if len(tests) == 0 {
		return located(algebra.NewBool(true), location)
	}
	return predicate(algebra.And, location, tests...)
}

// rowNullTest asks whether every field is NULL, or whether none is. A row may be neither.
func (b *binder) rowNullTest(row *algebra.Expr, negated bool, location int32) *algebra.Expr {
	subject := subjectOf(row)
	var tests []*algebra.Expr
	for i := range row.Type.Fields {
		tests = append(tests, negatedIf(negated, predicate(algebra.IsNull, location, b.readField(subject, i))))
	}
	if negated && len(tests) == 0 {
		return negatedIf(true, predicate(algebra.IsNull, location, row))
	}
	return withSubject(row, subject, allOf(tests, location))
}
