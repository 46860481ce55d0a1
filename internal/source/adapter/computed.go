package adapter

import (
	"cmp"
	"database/sql/driver"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

// This file writes the few values that a database is asked to compute: constants, parts of dates, and aggregates.

// Set stores a value that outlives the batch, or NULL.
func (c Cell) Set(d value.Datum) bool {
	c.vector.Set(c.row, d)
	return true
}

// constant returns a term whose value stays here. The database only sends a stand-in, and can group by it.
func constant(e *algebra.Expr) term {
	if e.Value.Null {
		return term{Column: Column{Type: e.Type, Fetch: "NULL", IsNull: "1", GroupBy: "NULL"}}
	}
	decode := func(to Cell, _ driver.Value) bool { return to.Set(e.Value) }
	return term{Column: Column{Type: e.Type, Decode: decode, Fetch: "1", IsNull: "0", GroupBy: "NULL"}}
}

// part writes a cast of a timestamp to a date, date_trunc or extract.
func (w *writer) part(e *algebra.Expr) term {
	function := e.Func.NativeName()
	switch {
	case function == "date" && len(e.Args) == 1:
	case len(e.Args) == 2 && e.Args[0].Op == algebra.Const:
		function += " " + strings.ToLower(string(e.Args[0].Value.Bytes))
	default:
		return term{}
	}
	whole := w.Value(e.Args[len(e.Args)-1])
	if whole.Part == nil || whole.Fidelity < Exact {
		return term{}
	}
	sql := whole.Part(whole.Operand, function)
	if sql == "" {
		return term{}
	}
	t := whole
	t.Column = Column{Type: e.Type, Typmod: value.NoTypmod, Decode: whole.Decode, Fetch: sql, Operand: sql, IsNull: whole.IsNull, Fidelity: Exact}
	t.isPart = true
	// The zero date's parts come as NULL. A part that is zero is thus of a date that does not fit.
	if e.Type == value.Numeric {
		t.Decode = func(to Cell, raw driver.Value) bool { return Number(to, raw) && to.vector.Numerics[to.row].Sign() != 0 }
	} else {
		t.Decode = func(to Cell, raw driver.Value) bool { return whole.Decode(to, raw) && !to.vector.Nulls[to.row] }
		t.Part = whole.Part
	}
	return t
}

// maxDays is how many ranges a list of days may become.
const maxDays = 1000

// compareDays is compare for a timestamp that is cast to a date. It bounds the timestamp itself, which may have an index.
func (w *writer) compareDays(moment term, operator string, negated bool, days []*algebra.Expr) (string, Fidelity) {
	if operator == "<>" {
		return not(w.compareDays(moment, "=", true, days))
	} else if len(days) > maxDays {
		return "", Blind
	}
	var tests []string
	least := Exact
	for _, day := range days {
		if day.Op != algebra.Const || day.Type != value.Date || day.Value.Null {
			return "", Blind
		}
		midnight, err := datetime.DateAndTime(day.Value.Int, 0)
		if err != nil || !datetime.IsFiniteTimestamp(midnight) {
			return "", Blind
		}
		var bounds []string
		for _, bound := range dayBounds[operator] {
			limit := algebra.NewConst(value.Timestamp, value.Datum{Int: midnight + bound.after})
			sql, fidelity := w.compareTerm(moment, bound.operator, negated, limit)
			bounds, least = append(bounds, sql), min(least, fidelity)
		}
		tests = append(tests, connect(bounds, " AND "))
	}
	return "(" + connect(tests, " OR ") + ")", least
}

// dayBound compares a timestamp with a moment some time after the start of a day.
type dayBound struct {
	operator string
	after    int64
}

// dayBounds has what each comparison of a timestamp's date with a day says of the timestamp.
var dayBounds = map[string][]dayBound{
	"<": {{"<", 0}}, "<=": {{"<", oneDay}}, ">": {{">=", oneDay}}, ">=": {{">=", 0}},
	"=": {{">=", 0}, {"<", oneDay}}, "IN": {{">=", 0}, {"<", oneDay}},
}

// aggregate writes a plain count, min, max or sum of a value.
func (w *writer) aggregate(e *algebra.Expr) term {
	of := term{Column: Column{Fetch: "*"}}
	if len(e.Args) == 1 {
		of = w.Value(e.Args[0])
	}
	if e.Aggregation.Distinct || len(e.Args) != e.Aggregation.Arguments || len(e.Args) > 1 || of.Fetch == "" || of.HidesNulls {
		return term{}
	}
	name, argument := e.Func.NativeName(), of.Fetch
	if of.Stored != "" {
		argument = of.Operand
	}
	sql := name + "(" + argument + ")"
	result := term{name: of.name, origin: of.origin, isPart: of.isPart}
	result.Column = Column{Type: e.Type, Decode: Number, Fetch: sql, Operand: sql, IsNull: sql + " IS NULL", Fidelity: Exact}
	switch isExtreme := name == "min" || name == "max"; {
	case name == "count":
		result.notNull = true
	case isExtreme && of.sortsByPosition(e.InputCollation):
		result.Column = of.extremeLabel(name)
	case name == "min" && w.isTrusted(of):
		result.Decode = of.Decode
		w.noteLostIndex(of)
	case name == "max" && w.isTrusted(of):
		result.Decode, result.Fetch = of.Decode, "max("+cmp.Or(of.Stored, argument)+")"
	case name == "sum" && of.Fidelity == Exact && of.Summable:
	case name == "sum" && of.SumsInHalves && w.isTrusted(of):
		result.Column = Column{Type: e.Type, Decode: decodeHalves, Fetch: sumInHalves(of.Operand), HidesNulls: true}
	default:
		return term{}
	}
	return result
}
