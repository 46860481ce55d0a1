package querygen

import (
	"fmt"
	"slices"
	"strings"
)

// grouping is a GROUP BY and HAVING, and what can be selected after them.
type grouping struct {
	sql        string
	columns    []expr // the aggregates too
	aggregates []expr
	sets       int
	isScalar   bool
}

// group aggregates the scope's rows, if possible into values of the wanted types.
func (g *generator) group(s scope, wanted []*dataType, isScalar bool) grouping {
	defer g.node()()
	grouped := grouping{sets: 1, isScalar: isScalar || !g.chance(80)}
	var keys []expr
	plain := filter(s.columns, func(e expr) bool { return e.isColumn })
	switch {
	case grouped.isScalar:
	case g.tries(groupingSets, 22) && len(plain) > 0:
		// Before version 18, PostgreSQL can confuse a key that is an expression with its parts, two that are one column, or
		// two that a join equates.
		relation := func(e expr) string { return e.sql[:strings.IndexByte(e.sql, '.')+1] }
		for _, key := range some(g, plain, 3) {
			if !slices.ContainsFunc(keys, func(other expr) bool {
				return other.origin == key.origin || relation(other) != relation(key) && other.typ.comparesWith(key.typ)
			}) {
				keys = append(keys, key)
			}
		}
		grouped.sql, grouped.sets = " GROUP BY "+g.groupingSets(keys), 1<<len(keys)
		if g.chance(50) {
			call := "GROUPING(" + list(some(g, keys, 3)) + ")"
			grouped.aggregates = append(grouped.aggregates, expr{sql: call, typ: integer, isLocal: true})
		}
	default:
		for range 1 + g.roll(2) {
			key := g.key(scope{columns: s.columns})
			if strings.Contains(key.sql, "COLLATE") { // a cast would slip inside it, and no longer match the key
				key.sql = "coalesce(" + key.sql + ")"
			}
			keys = append(keys, key)
		}
		grouped.sql = " GROUP BY " + list(keys)
	}
	for _, key := range keys {
		key.isLocal = !key.isColumn
		grouped.columns = append(grouped.columns, key.picked().settled())
	}

	for _, t := range g.resultTypes(s, wanted) {
		grouped.aggregates = append(grouped.aggregates, g.aggregate(s, t))
	}
	grouped.columns = append(grouped.columns, grouped.aggregates...)
	s.columns = grouped.columns
	if g.chance(20) {
		grouped.sql += " HAVING " + g.predicate(s, 1)
	}
	return grouped
}

// resultTypes returns the types of the aggregates or window functions to compute.
func (g *generator) resultTypes(s scope, wanted []*dataType) []*dataType {
	defer g.node()()
	if wanted != nil {
		return wanted
	}
	types := make([]*dataType, 1+g.roll(3))
	for i := range types {
		types[i] = pick(g, bigint, numeric)
		if g.chance(45) {
			types[i] = g.column(s).typ
		} else if g.chance(25) {
			types[i] = g.anyType()
		}
	}
	return types
}

// groupingSets returns a GROUP BY list that mentions every key.
func (g *generator) groupingSets(keys []expr) string {
	switch g.roll(4) {
	case 0:
		return "ROLLUP (" + list(keys) + ")"
	case 1:
		return "CUBE (" + list(keys) + ")"
	case 2:
		return pick(g, "", "DISTINCT ") + keys[0].sql + ", ROLLUP (" + list(shuffled(g, keys)) + ")"
	}
	return fmt.Sprintf("GROUPING SETS (%s, (%s)%s)", list(keys), list(some(g, keys, 3)), pick(g, "", ", ()"))
}

// aggregateFunction is an aggregate and the argument that it takes.
type aggregateFunction struct {
	name     string
	argument string // a template
	extra    string // arguments after the first
	feature  Feature
	picks    bool // it returns one of its inputs
	ordered  bool // the order of its input shows
}

// aggregateFunctions are by the name of the result's type. min and max are left to aggregateFunction.
var aggregateFunctions = map[string][]aggregateFunction{
	"bigint": {
		{name: "count", argument: "*"}, {name: "count", argument: "<A>"}, {name: "sum", argument: "<integer>"},
		{name: "sum", argument: "<smallint>"},
	},
	"integer": {{name: "bit_or", argument: "<T>", feature: functions}},
	"numeric": {
		{name: "sum", argument: "<T>"}, {name: "sum", argument: "<bigint>"}, {name: "avg", argument: "<T>"},
		{name: "avg", argument: "<integer>"}, {name: "var_samp", argument: "<integer>", feature: functions},
		{name: "stddev_pop", argument: "<T>", feature: functions}, {name: "variance", argument: "<T>", feature: functions},
		{name: "var_pop", argument: "<bigint>", feature: functions},
	},
	"real":     {{name: "sum", argument: "round(<T>)::real"}},
	"float8":   {{name: "sum", argument: "round(<T>)"}, {name: "avg", argument: "round(<T>)", feature: functions}},
	"interval": {{name: "sum", argument: "<T>"}, {name: "avg", argument: "<T>"}},
	"boolean":  {{name: "bool_and", argument: "<P>"}, {name: "bool_or", argument: "<P>"}},
	"text":     {{name: "string_agg", argument: "<T>::text", extra: ", ','", ordered: true, feature: orderedAggs}},

	"integer[]": {{name: "array_agg", argument: "<integer>", ordered: true, feature: orderedAggs}},
	"text[]":    {{name: "array_agg", argument: "<A>::text", ordered: true, feature: orderedAggs}},
	"jsonb":     {{name: "jsonb_agg", argument: "<integer>", ordered: true, feature: orderedAggs}},
}

// aggregateFunction returns a function and the type of its result, which is t if there is such a function.
func (g *generator) aggregateFunction(t *dataType, mayBeOrdered bool) (aggregateFunction, *dataType) {
	candidates := filter(aggregateFunctions[t.name], func(f aggregateFunction) bool {
		return g.has(f.feature) && (mayBeOrdered || !f.ordered)
	})
	if !t.noMinMax {
		candidates = append(candidates, aggregateFunction{name: pick(g, "min", "max"), argument: "<T>", picks: true})
	}
	if len(candidates) == 0 {
		return g.aggregateFunction(bigint, false)
	}
	return pick(g, candidates...), t
}

func (g *generator) aggregate(s scope, t *dataType) expr {
	defer g.node()()
	f, t := g.aggregateFunction(t, true)
	argument := g.expand(s, f.argument, t, g.roll(2))
	call, result := argument+f.extra, expr{typ: t, isLocal: true}
	isDistinct := g.chance(20) && argument != "*"
	if isDistinct {
		if strings.Contains(f.argument, "<T>") && !f.picks { // the spelling of what is kept would show in a sum
			call = expr{sql: argument, typ: t}.respelled().sql + f.extra
		}
		call = "DISTINCT " + call
	}
	if f.ordered {
		keys := []expr{{sql: argument}}
		if g.chance(50) && !isDistinct {
			keys = slices.Insert(keys, 0, g.column(s))
		}
		call += " ORDER BY " + g.ordering(keys)
	}
	result.sql = f.name + "(" + call + ")"
	if g.chance(18) {
		result.sql += " FILTER (WHERE " + g.predicate(s, 1) + ")"
	}

	// An aggregate of outer columns alone would belong to the outer query.
	mentioned := func(e expr) bool { return e.isColumn && strings.Contains(result.sql, e.sql) }
	if (len(s.outer) > 0 || len(s.ctes) > 0) && !slices.ContainsFunc(s.columns, mentioned) {
		return g.aggregate(scope{columns: s.columns}, t)
	}
	if f.picks {
		return result.picked().settled()
	}
	return result
}
