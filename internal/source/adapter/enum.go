package adapter

import (
	"bytes"
	"database/sql/driver"
	"slices"
	"strconv"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// sortsByPosition reports whether t is an enum whose Position has the order of a collation.
func (t term) sortsByPosition(collation *collate.Collation) bool {
	return t.Position != "" && collation.Extends(collate.Enum(t.Labels))
}

// outcomes has, for each operator, the results of comparing two values for which it holds.
var outcomes = map[string][]int{"=": {0}, "IN": {0}, "<>": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}

// compareLabels is compare for an enum. It tries each label here, and lists the positions of those that pass.
func (t term) compareLabels(e *algebra.Expr, operator string, constants []*algebra.Expr) (string, Fidelity) {
	order := bytes.Compare
	if isInequality(operator) {
		if !e.InputCollation.IsEnum() {
			return "", Blind
		}
		collator, _ := e.InputCollation.Collator() // An enum's needs no library.
		order = collator.Compare
	}
	passes, hasNull := make([]bool, len(t.Labels)), false
	for _, constant := range constants {
		if constant.Op != algebra.Const || familyOf(constant.Type) != value.Text {
			return "", Blind
		}
		hasNull = hasNull || constant.Value.Null
		for i, label := range t.Labels {
			passes[i] = passes[i] || !constant.Value.Null && slices.Contains(outcomes[operator], order([]byte(label), constant.Value.Bytes))
		}
	}
	var positions []string
	for i := range passes {
		if passes[i] {
			positions = append(positions, strconv.Itoa(i))
		}
	}
	sql := t.Position + " IN (" + strings.Join(positions, ", ") + ")"
	if positions == nil {
		sql = t.Position + " + 0 < 0" // It is still NULL for a NULL.
	}
	if hasNull {
		sql += " OR NULL"
	}
	return "(" + sql + ")", Exact
}

// extremeLabel returns the min or max of an enum. MySQL's own would compare the labels as text.
func (t term) extremeLabel(function string) Column {
	sql := function + "(CAST(" + t.Position + " AS SIGNED))"
	decode := func(to Cell, raw driver.Value) bool {
		position, is := raw.(int64)
		return is && position >= 0 && position < int64(len(t.Labels)) && to.SetText([]byte(t.Labels[position]), 0)
	}
	return Column{Type: t.Type, Decode: decode, Fetch: sql, IsNull: sql + " IS NULL", Labels: t.Labels, Position: sql}
}
