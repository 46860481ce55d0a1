package plan

import (
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// joinKey is an equality between an expression of each input of a join, in types whose keys compare.
type joinKey struct {
	sides     [2]*algebra.Expr
	nullSafe  bool
	collator  *collate.Collator
	condition *algebra.Expr
}

// equates reports whether e is = or IS NOT DISTINCT FROM, by an operator that a join can be keyed on.
func equates(e *algebra.Expr) bool { return isEquality(e) || e.Op == algebra.Same && e.Func.Equality }

// sides tells which input of a join an expression reads: 0 for the left, and 1 for the right. The join must not be in a subquery. It
// lists only the right input's columns, since in a long chain of joins the left has nearly all of them.
type sides struct{ right algebra.ColumnSet }

func sidesOf(n *algebra.Join) sides { return sides{columnsOf(n.Right)} }

// covers reports whether e reads nothing of the other side.
func (s sides) covers(side int, e *algebra.Expr) bool {
	if side == 0 {
		return !s.right.Touches(e)
	}
	return s.right.Covers(e)
}

// hold reports whether e reads one side, and only that.
func (s sides) hold(side int, e *algebra.Expr) bool { return s.covers(side, e) && !s.covers(1-side, e) }

// joinKeys separates the conditions that a merge can be keyed on from the rest.
func joinKeys(n *algebra.Join) (keys []joinKey, residual []*algebra.Expr) {
	sides := sidesOf(n)
	for _, e := range n.Conditions {
		var a, b *algebra.Expr
		if equates(e) && !e.IsVolatile() {
			a, b = toCommonTimeType(e.Args[0], e.Args[1])
			if sides.hold(1, a) {
				a, b = b, a
			}
		}
		if a == nil || !sides.hold(0, a) || !sides.hold(1, b) || !a.Type.Comparable(b.Type) {
			residual = append(residual, e)
			continue
		}
		keys = append(keys, joinKey{
			sides: [2]*algebra.Expr{a, b}, nullSafe: e.Op == algebra.Same,
			collator: equalityCollator(a.Type, e.InputCollation), condition: e,
		})
	}
	return keys, residual
}

// timeTypes are compared with one another by converting the earlier in this list to the later.
var timeTypes = []*value.Type{value.Date, value.Timestamp, value.TimestampTZ}

// toCommonTimeType converts dates and timestamps to one type. A cast would not do: it fails for a date beyond the range of
// timestamps, which merely equals none of them.
func toCommonTimeType(a, b *algebra.Expr) (*algebra.Expr, *algebra.Expr) {
	convert := func(e *algebra.Expr, to *value.Type) *algebra.Expr {
		if from := slices.Index(timeTypes, e.Type); from < 0 || from >= slices.Index(timeTypes, to) {
			return e
		}
		return algebra.NewCall(&algebra.Function{
			Name: "comparable_" + to.Name, Kind: algebra.PlainFunction, Args: []*value.Type{e.Type}, Result: to,
			Strict: true, Volatility: algebra.Stable,
		}, e)
	}
	return convert(a, b.Type), convert(b, a.Type)
}

// isConvertedTime reports whether e comes from toCommonTimeType, and so may lie beyond the values that a source accepts.
func isConvertedTime(e *algebra.Expr) bool {
	return e.Op == algebra.Call && strings.HasPrefix(e.Func.NativeName(), "comparable_")
}
