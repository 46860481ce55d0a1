package querygen

import (
	"fmt"
	"slices"
	"strings"
)

// windows returns the columns that can be selected beside some window functions, those functions, and a WINDOW clause.
//
// Functions that count rows all share one window, which is ordered by every column that can be selected. Rows that it
// ties are then identical, and stay in one order for all of those functions. Other functions treat peers alike.
func (g *generator) windows(s scope, wanted []*dataType) (columns, calls []expr, clause string) {
	defer g.node()()
	total := ""
	if g.chance(60) {
		s.columns = some(g, s.columns, 4)
		for i, column := range s.columns {
			s.columns[i] = column.respelled()
		}
		total = g.partition(s) + "ORDER BY " + g.ordering(shuffled(g, s.columns))
		if g.chance(50) {
			name := g.name("win")
			total, clause = name, " WINDOW "+name+" AS ("+total+")"
		}
	}
	for _, t := range g.resultTypes(s, wanted) {
		if total != "" && g.chance(75) {
			calls = append(calls, g.positionalCall(s, t, total))
		} else {
			calls = append(calls, g.peerCall(s, t))
		}
	}
	return slices.Concat(s.columns, calls), calls, clause
}

func (g *generator) partition(s scope) string {
	defer g.node()()
	if !g.chance(55) {
		return ""
	}
	return "PARTITION BY " + list([]expr{g.key(s.flat()), g.column(s)}[:pick(g, 1, 1, 1, 2)]) + " "
}

// positionalCall returns a function over a window that has a total order.
func (g *generator) positionalCall(s scope, t *dataType, window string) expr {
	defer g.node()()
	if g.chance(60) {
		window += g.frame(pick(g, "ROWS", "ROWS", "GROUPS"), smallOffsets)
	}
	if g.chance(40) {
		return g.windowAggregate(s, t, window, true)
	}
	call := pick(g, "lag(<T>)", "lead(<T>, 2)", "lag(<T>, <integer> % 3, <T>)", "first_value(<T>)",
		"last_value(<T>)", "nth_value(<T>, 2)")
	if t == bigint && g.chance(75) {
		call = "row_number()"
	} else if t == integer && g.chance(30) {
		call = "ntile(3)"
	}
	return expr{sql: g.expand(s, call, t, g.roll(2)) + " OVER (" + window + ")", typ: t, isLocal: true}
}

var smallOffsets = []string{"1", "2", "0", "4"}

// peerCall returns a function that gives the same answer whichever way ties fall.
func (g *generator) peerCall(s scope, t *dataType) expr {
	defer g.node()()
	window := g.partition(s)
	if g.chance(80) {
		keys := []expr{g.key(s.flat()), g.column(s)}[:pick(g, 1, 1, 2)]
		window += "ORDER BY " + g.ordering(keys)
		switch {
		case g.chance(30):
			window += g.frame("GROUPS", smallOffsets)
		case g.chance(60) && len(keys) == 1:
			window += g.frame("RANGE", keys[0].typ.distances)
		case g.chance(40):
			window += g.frame("RANGE", nil)
		}
	}
	window = strings.TrimSpace(window)
	switch {
	case t == bigint && g.chance(50):
		return expr{sql: pick(g, "rank()", "dense_rank()") + " OVER (" + window + ")", typ: t, isLocal: true}
	case t == float8 && g.chance(50):
		return expr{sql: pick(g, "percent_rank()", "cume_dist()") + " OVER (" + window + ")", typ: t, isLocal: true}
	}
	return g.windowAggregate(s, t, window, false)
}

func (g *generator) windowAggregate(s scope, t *dataType, window string, isTotal bool) expr {
	f, t := g.aggregateFunction(t, isTotal && !g.isLarge)
	call := expr{sql: f.name + "(" + g.expand(s, f.argument, t, g.roll(2)) + f.extra + ")", typ: t, isLocal: true}
	if g.chance(15) {
		s.columns = filter(s.columns, func(e expr) bool { return !e.isLocal }) // FILTER may not hold an aggregate
		call.sql += " FILTER (WHERE " + g.predicate(s, 0) + ")"
	}
	call.sql += " OVER (" + window + ")"
	if f.picks {
		return call.picked().settled()
	}
	return call
}

func (g *generator) frame(mode string, offsets []string) string {
	defer g.node()()
	bounds := []string{"UNBOUNDED PRECEDING", "CURRENT ROW", "UNBOUNDED FOLLOWING"}
	if offsets != nil {
		bounds = []string{"UNBOUNDED PRECEDING", "? PRECEDING", "CURRENT ROW", "? FOLLOWING", "UNBOUNDED FOLLOWING"}
	}
	if g.isLarge { // PostgreSQL may read a whole frame for each row, so frames must be short.
		if mode != "ROWS" {
			return ""
		}
		bounds = []string{"? PRECEDING", "CURRENT ROW", "? FOLLOWING"}
	}
	bound := func(i int) string {
		if offset, found := strings.CutPrefix(bounds[i], "?"); found {
			return pick(g, offsets...) + offset
		}
		return bounds[i]
	}
	start := g.roll(len(bounds) - 1)
	end := max(start, 1)
	end += g.roll(len(bounds) - end)
	return fmt.Sprintf(" %s BETWEEN %s AND %s%s", mode, bound(start), bound(end),
		pick(g, "", "", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"))
}
