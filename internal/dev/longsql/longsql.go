// Package longsql writes the long statements that tools generate, in any size, for the tests and the benchmark.
package longsql

import (
	"fmt"
	"strings"
)

// Tables names two tables that each have the integer columns id and region.
type Tables struct{ A, B string }

// Shape is a kind of statement.
type Shape struct {
	Name string
	// Size is a large one for a tool to generate.
	Size int
	// Doubles says that each step doubles what PostgreSQL's planner takes, so that it can be given only a few.
	Doubles bool
	// Steep says that PostgreSQL plans ten times the Size for minutes, and cannot be stopped meanwhile.
	Steep bool
	Write func(t Tables, size int) string
}

// each joins the texts for 1 to n.
func each(n int, separator string, text func(i int) string) string {
	var all strings.Builder
	for i := 1; i <= n; i++ {
		if i > 1 {
			all.WriteString(separator)
		}
		all.WriteString(text(i))
	}
	return all.String()
}

// numbered joins n copies of a text, in which # counts from 1 and @ is one less.
func numbered(n int, separator, text string) string {
	return each(n, separator, func(i int) string {
		return strings.ReplaceAll(strings.ReplaceAll(text, "#", fmt.Sprint(i)), "@", fmt.Sprint(i-1))
	})
}

// either returns the tables in turn.
func (t Tables) either(i int) string { return [2]string{t.A, t.B}[i%2] }

func (t Tables) joined() string { return t.A + " a JOIN " + t.B + " b ON b.id = a.id" }

// step reads the last step's x three times.
const step = "SELECT id, CASE WHEN x % 2 = 0 THEN x / 2 ELSE x + # END AS x FROM "

func chain(first string, n int) string {
	return "WITH c0 AS (" + first + "), " + numbered(n, ", ", "c# AS ("+step+"c@)") + fmt.Sprintf(" SELECT sum(x) FROM c%d WHERE x > 3", n)
}

func (t Tables) bothRegions() string {
	return "SELECT a.id, a.region + b.region AS x FROM " + t.joined()
}

func multiples(n int, format string) string {
	return each(n, ",", func(i int) string { return fmt.Sprintf(format, 3*i) })
}

// Shapes has the kinds of statement. Each returns one row.
var Shapes = []Shape{
	{Name: "chained CTEs", Size: 50, Doubles: true, Write: func(t Tables, n int) string { return chain(t.bothRegions(), n) }},
	{Name: "chained CTEs in one source", Size: 50, Doubles: true, Write: func(t Tables, n int) string { return chain("SELECT id, region AS x FROM "+t.A, n) }},
	{Name: "chained CTEs in a subquery", Size: 50, Doubles: true, Write: func(t Tables, n int) string {
		return "SELECT (" + chain("SELECT id, region AS x FROM "+t.A, n) + ") FROM " + t.A + " WHERE id = 1"
	}},
	{Name: "nested derived tables", Size: 50, Doubles: true, Write: func(t Tables, n int) string {
		return "SELECT sum(x) FROM (" + numbered(n, "", step+"(") + t.bothRegions() + strings.Repeat(") t", n+1) + " WHERE x > 3"
	}},
	{Name: "nested CASE", Size: 50, Write: func(t Tables, n int) string {
		return "SELECT sum(" + strings.Repeat("CASE ", n) + "region" + numbered(n, "", " WHEN 1 THEN 2 WHEN 2 THEN 3 ELSE 1 END") + ") FROM " + t.A
	}},
	{Name: "UNION ALL", Size: 400, Write: func(t Tables, n int) string {
		branch := func(i int) string { return fmt.Sprintf("SELECT id, region FROM %s WHERE id = %d", t.either(i), i) }
		return "SELECT sum(region) FROM (" + each(n, " UNION ALL ", branch) + ") u"
	}},
	{Name: "left joins", Size: 200, Steep: true, Write: func(t Tables, n int) string {
		join := func(i int) string { return fmt.Sprintf(" LEFT JOIN %s t%d ON t%[2]d.id = t%d.id", t.either(i), i, i-1) }
		return fmt.Sprintf("SELECT sum(t%d.region) FROM %s t0%s WHERE t0.id < 10", n, t.A, each(n, "", join))
	}},
	{Name: "inner joins", Size: 30, Steep: true, Write: func(t Tables, n int) string {
		join := func(i int) string { return fmt.Sprintf(" JOIN %s t%d ON t%[2]d.id = t%d.region", t.either(i), i, i-1) }
		return fmt.Sprintf("SELECT sum(t%d.region) FROM %s t0%s WHERE t0.id < 10", n, t.A, each(n, "", join))
	}},
	{Name: "scalar subqueries", Size: 160, Write: func(t Tables, n int) string {
		return "SELECT " + numbered(n, ", ", "(SELECT b.region FROM "+t.B+" b WHERE b.id = a.id + #)") + " FROM " + t.A + " a WHERE id = 1"
	}},
	{Name: "EXISTS", Size: 30, Steep: true, Write: func(t Tables, n int) string {
		return "SELECT count(*) FROM " + t.A + " a WHERE id < 10" + numbered(n, "", " AND EXISTS (SELECT FROM "+t.B+" b WHERE b.id = a.id + #)")
	}},
	{Name: "lateral steps", Size: 50, Doubles: true, Write: func(t Tables, n int) string {
		return fmt.Sprintf("SELECT sum(t%d.x) FROM (%s) t0", n, t.bothRegions()) +
			numbered(n, "", ", LATERAL (SELECT CASE WHEN t@.x % 2 = 0 THEN t@.x / 2 ELSE t@.x + # END AS x) t#")
	}},
	{Name: "full joins", Size: 30, Steep: true, Write: func(t Tables, n int) string {
		join := func(i int) string {
			return fmt.Sprintf(" FULL JOIN (SELECT id FROM %s WHERE id < %d) t%[2]d USING (id)", t.either(i), i)
		}
		return "SELECT sum(id) FROM (SELECT 0 AS id) t0" + each(n, "", join)
	}},
	{Name: "shared CTEs", Size: 50, Write: func(t Tables, n int) string {
		return "WITH c0 AS (" + t.bothRegions() + " WHERE a.id < 10), " +
			numbered(n, ", ", "c# AS (SELECT id, greatest(l.x, r.x) + 1 AS x FROM c@ l JOIN c@ r USING (id))") + fmt.Sprintf(" SELECT sum(x) FROM c%d", n)
	}},
	{Name: "grouped CTEs", Size: 50, Write: func(t Tables, n int) string {
		return "WITH c0 AS (" + t.bothRegions() + " WHERE a.id < 10), " +
			numbered(n, ", ", "c# AS (SELECT id, max(x) + count(x) AS x FROM c@ GROUP BY id)") + fmt.Sprintf(" SELECT sum(x) FROM c%d", n)
	}},
	{Name: "windows", Size: 100, Write: func(t Tables, n int) string {
		return "SELECT " + numbered(n, ", ", "sum(a.region) OVER (PARTITION BY a.id % # ORDER BY b.id)") +
			" FROM " + t.joined() + " WHERE a.id < 10 ORDER BY a.id DESC LIMIT 1"
	}},
	{Name: "select list", Size: 160, Write: func(t Tables, n int) string {
		return "SELECT " + numbered(n, ", ", "sum(CASE WHEN a.region = # THEN b.id END)") + " FROM " + t.joined()
	}},
	{Name: "OR", Size: 1000, Write: func(t Tables, n int) string {
		return "SELECT count(*) FROM " + t.joined() + " WHERE " + numbered(n, " OR ", "a.id = # AND b.region = #")
	}},
	{Name: "AND", Size: 1000, Write: func(t Tables, n int) string {
		return "SELECT count(*) FROM " + t.joined() + " WHERE " + numbered(n, " AND ", "a.id <> #0")
	}},
	{Name: "IN", Size: 100_000, Write: func(t Tables, n int) string {
		return "SELECT count(*), sum(b.region) FROM " + t.joined() + " WHERE a.id IN (" + multiples(n, "%d") + ")"
	}},
	{Name: "IN over both sources", Size: 100_000, Write: func(t Tables, n int) string {
		return "SELECT count(*) FROM " + t.joined() + " WHERE a.id + b.region IN (" + multiples(n, "%d") + ")"
	}},
	{Name: "VALUES", Size: 100_000, Write: func(t Tables, n int) string {
		return "SELECT count(*), sum(b.region) FROM " + t.joined() + " JOIN (VALUES " + multiples(n, "(%d)") + ") v(id) ON v.id = a.id"
	}},
}
