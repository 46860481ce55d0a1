package bind

// A MySQL enum is text with a collation of its own, which has the labels' declared order. Unlike another collation, it lasts only
// while a value is sure to be a label. Anything else is computed as for any text. With enum('low', 'high'):
//
//	max(level), coalesce(level, 'low'), level < 'high'                   the declared order
//	upper(level), level::text, coalesce(level, 'none'), level < name     the default collation

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

var (
	inequalities = []string{"<", "<=", ">", ">="}
	// choosingFunctions return one of the values that they are given.
	choosingFunctions = slices.Concat(pickingFunctions, []string{"min", "max", "any_value", "mode", "percentile_disc"})
)

func hasEnumOrder(e *algebra.Expr) bool { return e.Collation.IsEnum() }

// asText returns e's collation, with the default in place of an enum's.
func (b *binder) asText(e *algebra.Expr) *collate.Collation {
	if hasEnumOrder(e) {
		return b.Catalog.DefaultCollation
	}
	return e.Collation
}

// keptEnum returns the enum's collation that e works under, or nil if it has none.
func keptEnum(e *algebra.Expr) *collate.Collation {
	if !slices.ContainsFunc(e.Args, hasEnumOrder) {
		return nil
	}
	switch e.Op {
	case algebra.Case, algebra.Coalesce, algebra.Extreme:
		return commonEnum(e.Args)
	case algebra.NullIf:
		return commonEnum(e.Args[:1])
	case algebra.Call:
		if name := e.Func.NativeName(); slices.Contains(inequalities, name) || slices.Contains(choosingFunctions, name) {
			return commonEnum(e.Args)
		}
	default:
	}
	return nil
}

// commonEnum returns the enum that has all the text that some expressions can give, or nil. Shards differ while a label is added.
func commonEnum(exprs []*algebra.Expr) (widest *collate.Collation) {
	for _, e := range exprs {
		if hasEnumOrder(e) && !widest.Extends(e.Collation) {
			widest = e.Collation
		}
	}
	isOutside := func(e *algebra.Expr) bool {
		if e.Op == algebra.Const && e.Type == value.Text {
			return !e.Value.Null && !slices.Contains(widest.Labels(), string(e.Value.Bytes))
		}
		return e.Type.Collatable && !widest.Extends(e.Collation)
	}
	if widest == nil || slices.ContainsFunc(exprs, isOutside) {
		return nil
	}
	return widest
}

// withEnumParam has an inequality between an enum and a parameter mean what it would with the parameter's value written out.
func (b *binder) withEnumParam(test *algebra.Expr) *algebra.Expr {
	at := slices.IndexFunc(test.Args, func(arg *algebra.Expr) bool { return arg.Plain().Op == algebra.Param && !arg.Explicit })
	if at < 0 || len(test.Args) != 2 || !hasEnumOrder(test.Args[1-at]) || !slices.Contains(inequalities, test.Func.NativeName()) {
		return test
	}
	declared := test.WithArgs(test.Args...)
	declared.InputCollation = test.Args[1-at].Collation
	labels := lists.Map(declared.InputCollation.Labels(), func(label string) *algebra.Expr {
		return b.finish(algebra.NewConst(value.Text, value.Datum{Bytes: []byte(label)}), algebra.Nowhere)
	})
	isLabel := algebra.NewPredicate(algebra.In, append([]*algebra.Expr{test.Args[at]}, labels...)...)
	isLabel.Func = builtin.Exact("=", value.Text, value.Text)
	return predicate(algebra.Case, test.Location, b.finish(isLabel, algebra.Nowhere), declared, test)
}
