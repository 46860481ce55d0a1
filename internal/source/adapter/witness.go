package adapter

// A Faithful column is compared rightly only where its values fit, so pgsmj must see the values. For a group, it is enough to see a
// witness: one more aggregate, which gives a misfit if the group has any. That is decoded like an output, and fails like one.
//
//	SELECT shop, max(n), max(n) FILTER (WHERE n does not fit) FROM sales WHERE n > 0 GROUP BY shop
//
// The database must return all the groups, so this is only for statements that end with their GROUP BY.

import (
	"database/sql/driver"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value/numeric"
)

// returnsAllGroups reports whether a plan groups the rows of one table, and drops none of the groups.
func returnsAllGroups(plan algebra.Node) bool {
	switch n := plan.(type) {
	case *algebra.Project:
		return returnsAllGroups(n.Input)
	case *algebra.Group:
		return !algebra.ContainsNode(n.Input, func(n algebra.Node) bool { return len(n.Inputs()) > 1 })
	}
	return false
}

func (w *writer) addWitness(of term, sql string) {
	of.Fetch = sql
	w.witnesses = append(w.witnesses, of)
}

// witnessesBeside returns the witnesses that are not among the outputs, each once and in a fixed order.
func (w *writer) witnessesBeside(outputs []term) (witnesses []term) {
	slices.SortFunc(w.witnesses, func(a, b term) int { return strings.Compare(a.Fetch, b.Fetch) })
	for _, witness := range w.witnesses {
		isSame := func(t term) bool { return t.Fetch == witness.Fetch }
		if !slices.ContainsFunc(outputs, isSame) && !slices.ContainsFunc(witnesses, isSame) {
			witnesses = append(witnesses, witness)
		}
	}
	return witnesses
}

// isTrusted reports whether the database may aggregate a column. It adds the witness that this needs.
func (w *writer) isTrusted(t term) bool {
	if t.Fidelity == Faithful && t.Misfit != "" && w.takesWitnesses {
		w.addWitness(t, "max("+t.Fetch+") FILTER (WHERE "+t.Misfit+")")
		return true
	}
	return t.Fidelity == Exact
}

// isTrustedKey is isTrusted for grouping by FaithfulGroupBy. A key that nothing can test for a misfit is its own witness.
func (w *writer) isTrustedKey(key term) bool {
	if key.Fidelity != Faithful || key.FaithfulGroupBy == "" || !w.takesWitnesses {
		return false
	}
	if !w.isTrusted(key) {
		w.addWitness(key, key.Fetch)
	}
	return true
}

// isTrustedCondition is isTrusted for a condition that is Faithful. Text that equals a constant needs no witness, since it fits.
func (w *writer) isTrustedCondition(e *algebra.Expr) bool {
	isEquality := (e.Op == algebra.Call || e.Op == algebra.In || e.Op == algebra.AnyOf) && e.Func.Name == "="
	return w.takesWitnesses && !slices.ContainsFunc(algebra.ReadBy(e).List(), func(c *algebra.Column) bool {
		t := w.Bound[c]
		return !w.isTrusted(t) && (!isEquality || t.Respell == nil)
	})
}

// sumInHalves writes a sum of 64-bit integers that does not overflow with them: those of their upper and lower halves, as one text.
func sumInHalves(operand string) string {
	return "sum(" + operand + " >> 32) || ' ' || sum(" + operand + " & 4294967295)"
}

func decodeHalves(to Cell, raw driver.Value) bool {
	upperDigits, lowerDigits, _ := strings.Cut(string(spelled(raw)), " ")
	upper, upperErr := numeric.Parse([]byte(upperDigits))
	lower, lowerErr := numeric.Parse([]byte(lowerDigits))
	if upperErr != nil || lowerErr != nil {
		return false
	}
	// These are far within a numeric's range.
	shifted, _ := upper.Mul(numeric.FromInt(1 << 32))
	sum, _ := shifted.Add(lower)
	return to.SetNumeric(sum)
}
