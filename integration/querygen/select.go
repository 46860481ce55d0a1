package querygen

import (
	"fmt"
	"slices"
)

// selection returns a SELECT with its ORDER BY and LIMIT.
func (g *generator) selection(s scope, wanted demand) result {
	defer g.node()()
	from, conditions := g.from(s)
	each := s.over(from)
	g.when(g.chance(65), func() { conditions = append(conditions, g.link(from.columns, s.outer, false)) })
	g.when(g.chance(45), func() { conditions = append(conditions, g.predicate(each, 2)) })
	clauses, rows := " FROM "+from.sql, from.rows
	if where := connect(conditions, " AND "); where != "true" {
		clauses += " WHERE " + where
	}

	var computed []expr // aggregates and window functions, which it would be a waste not to select
	var grouped grouping
	isScalar := g.chance(60) && wanted.oneRow
	g.when(g.chance(28) || isScalar, func() {
		grouped = g.group(each, wanted.types, isScalar)
		clauses, each.columns, computed = clauses+grouped.sql, grouped.columns, grouped.aggregates
		rows *= grouped.sets
		if grouped.isScalar {
			rows, wanted.oneRow = 1, false
		}
		each.runs = s.runs * rows
	})
	windowClause := ""
	g.when(g.tries(windows, 16), func() { each.columns, computed, windowClause = g.windows(each, wanted.types) })

	end := g.ending(wanted)
	if grouped.isScalar {
		end.withTies = false // PostgreSQL would apply it to the scan that finds a min or max, and fail
	}
	isDistinct := g.chance(10)
	if g.tries(distinctOn, 6) && !isDistinct {
		end.sorts, end.isTotal, end.withTies, end.distinctOn = true, true, false, true
	}
	end.picks = end.picks || isDistinct || end.distinctOn
	r := result{columns: g.selectList(each, end.demandOnRows(wanted), computed), rows: rows}
	if g.tries(setReturning, 4) && wanted.types == nil && !end.distinctOn && each.runs <= maxRuns {
		r.columns, r.rows = append(r.columns, g.setReturningCall(each.flat())), rows*setRows
	}

	// Only an aggregate that is mentioned makes the query a grouped one.
	selected := func(e expr) bool { return slices.Contains(r.columns, e) }
	if grouped.isScalar && !slices.ContainsFunc(grouped.aggregates, selected) && grouped.sql == "" {
		clauses += " HAVING true"
	}
	items := make([]string, len(r.columns))
	for i, column := range r.columns {
		items[i], r.columns[i] = column.sql, expr{typ: column.typ, spelling: column.spelling, origin: column.origin}
		if g.chance(25) {
			r.columns[i].sql = g.name("o")
			items[i] += " AS " + r.columns[i].sql
		}
	}
	r.sql = commas(items) + clauses + windowClause
	var hidden []expr
	g.when(g.chance(25) && !isDistinct, func() { hidden = append(hidden, g.key(each)) })
	if isDistinct {
		r.sql = "DISTINCT " + r.sql
	}
	r = g.finish(s, r, end, hidden)
	r.sql = "SELECT " + r.sql
	return r
}

func (g *generator) selectList(s scope, wanted demand, computed []expr) (items []expr) {
	defer g.node()()
	for _, t := range wanted.types {
		if i := slices.IndexFunc(computed, func(e expr) bool { return e.typ == t }); i >= 0 {
			items, computed = append(items, computed[i]), slices.Delete(slices.Clone(computed), i, i+1)
		} else {
			items = append(items, g.expr(s, t, g.roll(3)))
		}
	}
	if wanted.types == nil {
		for i := range 4 - min(len(computed), 2) {
			g.when(g.chance(50) || i == 0, func() { items = append(items, g.anyExpr(s)) })
		}
		items = append(items, computed...)
	}
	for i := range items {
		items[i] = wanted.spell(items[i])
	}
	return items
}

// ending is the plan for a query's last clauses, made early because it decides how the columns must be spelled.
type ending struct {
	sorts, isTotal      bool
	limits, withTies    bool
	oneRow, distinctOn  bool
	picks, respellFirst bool // which of two equal values is kept, or comes first, is up to the plan
}

func (g *generator) ending(wanted demand) ending {
	defer g.node()()
	end := ending{oneRow: wanted.oneRow, limits: g.chance(15) || wanted.oneRow}
	end.withTies = g.tries(withTies, 25) && end.limits && !wanted.oneRow
	end.sorts = g.chance(25) || end.limits || wanted.ordered
	end.isTotal = end.sorts && (g.chance(70) || wanted.ordered || end.limits && !end.withTies)
	end.picks = end.isTotal
	end.respellFirst = wanted.spelling != arbitrary || g.chance(20)
	return end
}

// demandOnRows is what the rows must be like before the ending is applied.
func (e ending) demandOnRows(wanted demand) demand {
	if e.picks && e.respellFirst {
		wanted.spelling = unique
	}
	return demand{types: wanted.types, spelling: wanted.spelling}
}

// finish adds the ending. A column's sql is its alias, if it has one. hidden are sort keys that are not selected.
func (g *generator) finish(s scope, r result, end ending, hidden []expr) result {
	defer g.node()()
	var keys []expr
	for i, column := range r.columns {
		if column.sql == "" {
			column.sql = fmt.Sprint(i + 1)
		}
		keys = append(keys, column)
		if end.picks && !end.respellFirst {
			r.columns[i] = column.picked()
		}
	}
	if !end.sorts {
		return r
	}
	keys = slices.Concat(hidden, shuffled(g, keys))
	if !end.isTotal {
		keys = keys[:1]
	}
	if end.distinctOn {
		r.sql = "DISTINCT ON (" + list(keys[:min(len(keys), 1+g.roll(2))]) + ") " + r.sql
	}
	r.sql, r.ordered = r.sql+" ORDER BY "+g.ordering(keys), end.isTotal
	if !end.limits {
		return r
	}

	if g.chance(30) && end.isTotal {
		r.sql += fmt.Sprint(" OFFSET ", g.roll(4))
	}
	switch count := pick(g, 1, 2, 3, 3, 5, 5, 10, 0); {
	case end.oneRow:
		r.sql, r.rows = r.sql+" LIMIT 1", 1
	case end.withTies:
		r.sql += fmt.Sprintf(" FETCH FIRST %d ROWS WITH TIES", count)
	case g.tries(subqueries, 8):
		r.sql += " LIMIT (SELECT count(*) FROM " + pick(g, g.schema.tables...).sql + ")"
	case g.tries(subqueries, 6):
		r.sql += " LIMIT abs(" + g.leaf(s, integer).sql + " % 4)"
	default:
		r.sql, r.rows = r.sql+fmt.Sprint(" LIMIT ", count), max(1, min(r.rows, count))
	}
	return r
}

// ordering gives each key a direction.
func (g *generator) ordering(keys []expr) string {
	defer g.node()()
	items := make([]string, len(keys))
	for i, key := range keys {
		items[i] = key.sql + pick(g, "", "", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS LAST")
	}
	return commas(items)
}
