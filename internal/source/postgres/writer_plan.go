package postgres

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// A plan is written from the bottom up. Each node adds a clause to the SELECT that its input is, if SQL's order of clauses
// allows; otherwise the input becomes a derived table first. Computed columns are written out where they are used. So
//
//	Limit 5 ← Sort n ← Group k, count(*) AS n ← Filter ← Scan t
//
// is one SELECT, and a Filter above that Limit would make two.

// planWriter is the writer's state within a plan.
type planWriter struct {
	bound    map[*algebra.Column]fragment // what each column is written as; nil outside a plan
	sendForm algebra.ColumnSet
	// late has the conditions that are known by now, and extra one more for the only scan.
	late  map[*algebra.Expr]func() string
	extra string

	qualify bool // a bare name could be ambiguous
	aliases int
	depth   int // of subqueries in expressions
	shared  []string
	names   map[*algebra.Definition]sharedRows
}

// clause is the last that a SELECT has, in the order in which they take effect.
type clause uint8

const (
	inWhere clause = iota
	inGroup
	inWindow
	inOrder
	inLimit
	closed // it has a result that must not be computed twice
)

// block is a SELECT without its list.
type block struct {
	from                            string
	where, groupBy, having, orderBy []string
	limit                           string
	last                            clause
	joins                           bool // from is a join
	computes                        bool // some of its columns are expressions
}

func (b block) sql(list []string) string {
	sql := strings.TrimSpace("SELECT " + strings.Join(list, ", "))
	for _, part := range [...][2]string{
		{" FROM ", b.from}, {" WHERE ", strings.Join(b.where, " AND ")}, {" GROUP BY ", strings.Join(b.groupBy, ", ")},
		{" HAVING ", strings.Join(b.having, " AND ")}, {" ORDER BY ", strings.Join(b.orderBy, ", ")}, {"", b.limit},
	} {
		if part[1] != "" {
			sql += part[0] + part[1]
		}
	}
	return sql
}

// statement writes a query. restrict, if given, sets the conditions that are only known when it runs.
func (d *dialect) statement(query *source.Query, restrict func(*writer)) (string, error) {
	w := &writer{dialect: d}
	w.planWriter = planWriter{bound: map[*algebra.Column]fragment{}, names: map[*algebra.Definition]sharedRows{}}
	w.sendForm, w.qualify = query.SendForm, algebra.OnlyScan(query.Plan) == nil
	if restrict != nil {
		restrict(w)
	}
	b := w.node(query.Plan, algebra.SetOf(query.Columns...))
	list := make([]string, len(query.Columns))
	for i, c := range query.Columns {
		// COPY carries no types, so one that has not been checked is made sure of.
		list[i] = w.bound[c].sql
		if !w.bound[c].stored {
			w.refuseIf(c.Type.Category == value.PseudoCategory, "cannot return a value of type %s", c.Type)
			list[i] = w.castOnce(list[i], c.Type)
		}
		if !c.Type.HasBinary() {
			// format gives the type's output form, which a cast to text does not always. IS NULL would look inside a row.
			list[i] = fmt.Sprintf("CASE pg_catalog.num_nulls(%[1]s) WHEN 0 THEN pg_catalog.format('%%s', %[1]s) END", list[i])
		}
	}
	sql := b.sql(list)
	if len(w.shared) > 0 {
		sql = "WITH " + strings.Join(w.shared, ", ") + " " + sql
	}
	return sql, w.refusal
}

func (w *writer) castOnce(sql string, t *value.Type) string {
	if suffix := w.cast("", t); !strings.HasSuffix(sql, suffix) {
		return sql + suffix
	}
	return sql
}

func (w *writer) alias() string {
	w.aliases++
	return fmt.Sprint("t", w.aliases)
}

// node writes n, and binds those of its columns that are needed.
func (w *writer) node(n algebra.Node, needed algebra.ColumnSet) block {
	switch n := n.(type) {
	case *algebra.Scan:
		return w.scan(n)
	case *algebra.Filter:
		return w.filter(n, needed)
	case *algebra.Project:
		return w.project(n, needed)
	case *algebra.Join:
		return w.join(n, needed)
	case *algebra.Group:
		return w.group(n, needed)
	case *algebra.Window:
		return w.window(n, needed)
	case *algebra.Sort:
		b := w.upTo(inWindow, n.Input, needed.With(keyRefs(n.Keys)...))
		b.orderBy, b.last = w.sortKeys(n.Keys), inOrder
		return b
	case *algebra.Limit:
		b := w.upTo(inOrder, n.Input, needed)
		b.limit, b.last = w.rowCount(" LIMIT ", n.Count)+w.rowCount(" OFFSET ", n.Offset), inLimit
		return b
	case *algebra.Values:
		return w.values(n, needed)
	case *algebra.Append:
		return w.union(n, needed)
	case *algebra.Expand:
		return w.expand(n, needed)
	case *algebra.Let:
		return w.let(n, needed)
	case *algebra.Replay:
		return w.replay(n)
	}
	w.refuseIf(true, "is not given recursive queries")
	return block{}
}

// upTo writes n as a SELECT that has no clause later than the given one, and that exprs can be written over.
func (w *writer) upTo(last clause, n algebra.Node, needed algebra.ColumnSet, exprs ...*algebra.Expr) block {
	needed = needed.With(exprs...)
	b := w.node(n, needed)
	// A subquery cannot repeat an aggregate or a grouped expression of the query around it.
	if b.last > last || b.last > inWhere && slices.ContainsFunc(exprs, hasSubquery) {
		return w.derivedTable(b, needed.Filter(n.Columns()))
	}
	return b
}

// hasSubquery counts a Reduce, which is written as one.
func hasSubquery(e *algebra.Expr) bool {
	return e.Contains(func(e *algebra.Expr) bool { return e.Plan != nil || e.Op == algebra.Reduce })
}

func (w *writer) derivedTable(b block, columns []*algebra.Column) block {
	return block{from: w.named("("+b.sql(texts(w.boundTo(columns)))+")", columns, w.boundTo(columns))}
}

func (w *writer) boundTo(columns []*algebra.Column) []fragment {
	fragments := make([]fragment, len(columns))
	for i, c := range columns {
		fragments[i] = w.bound[c]
	}
	return fragments
}

// named gives a FROM item an alias, and binds the columns to its own, which are like the given fragments.
func (w *writer) named(item string, columns []*algebra.Column, like []fragment) string {
	alias, names := w.alias(), make([]string, len(columns))
	for i, c := range columns {
		names[i] = fmt.Sprint("c", i+1)
		like[i].sql = alias + "." + names[i]
		w.bound[c] = like[i]
	}
	if len(names) == 0 {
		return item + " " + alias
	}
	return item + " " + alias + "(" + strings.Join(names, ", ") + ")"
}

func (w *writer) scan(n *algebra.Scan) block {
	b, qualifier := block{from: tableName(n.Table)}, ""
	if n.Only {
		b.from = "ONLY " + b.from
	}
	if w.qualify {
		alias := w.alias()
		b.from, qualifier = b.from+" "+alias, alias+"."
	}
	if sample := n.Sample; sample != nil {
		b.from += " TABLESAMPLE " + sample.Method + " (" + w.write(sample.Percent).sql + ")"
		if sample.Seed != nil {
			b.from += " REPEATABLE (" + w.write(sample.Seed).sql + ")"
		}
	}
	if w.extra != "" {
		b.where = []string{w.extra}
	}
	for _, c := range n.Output {
		w.bound[c] = w.attribute(qualifier, c.Attribute)
	}
	return b
}

func (w *writer) filter(n *algebra.Filter, needed algebra.ColumnSet) block {
	b := w.upTo(inGroup, n.Input, needed, n.Conditions...)
	if b.last == inGroup {
		b.having = append(b.having, w.conditions(n.Conditions)...)
	} else {
		b.where = append(b.where, w.conditions(n.Conditions)...)
	}
	return b
}

func (w *writer) conditions(conditions []*algebra.Expr) (sqls []string) {
	for _, e := range conditions {
		if e.Op != algebra.Late {
			sqls = append(sqls, w.write(e).sql)
		} else if write := w.late[e]; write != nil {
			sqls = append(sqls, write())
		}
	}
	return sqls
}

func neededOf(assignments []algebra.Assignment, needed algebra.ColumnSet) []algebra.Assignment {
	return slices.DeleteFunc(slices.Clone(assignments), func(a algebra.Assignment) bool { return !needed[a.Column] })
}

func (w *writer) project(n *algebra.Project, needed algebra.ColumnSet) block {
	assignments := neededOf(n.Assignments, needed)
	exprs := algebra.Sources(assignments)
	b := w.upTo(inLimit, n.Input, needed, exprs...)
	for _, a := range assignments {
		w.bound[a.Column], b.computes = w.value(a.Expr), b.computes || a.Expr.Op != algebra.ColumnRef
	}
	if slices.ContainsFunc(exprs, hasSubquery) {
		b.last = closed
	}
	return b
}

// value is write, for a place where a bare literal would mean something else, as in GROUP BY 1.
func (w *writer) value(e *algebra.Expr) fragment {
	f := w.write(e)
	if isLiteral := !strings.ContainsAny(f.sql, `.("`) && !f.stored; isLiteral || e.Op == algebra.Const {
		f.sql = w.castOnce(f.sql, e.Type)
	}
	return f
}

func (w *writer) group(n *algebra.Group, needed algebra.ColumnSet) block {
	keys, aggregates := slices.Concat(n.Keys, neededOf(n.Carried, needed)), neededOf(n.Aggregates, needed)
	exprs := algebra.Sources(slices.Concat(keys, aggregates))
	w.refuseIf(slices.ContainsFunc(algebra.Sources(keys), hasSubquery), "cannot group by a subquery")
	b := w.upTo(inWhere, n.Input, nil, exprs...)
	if own := algebra.SetOf(n.Input.Columns()...); w.depth > 0 {
		// In SQL, an aggregate of an outer query's columns alone belongs to that query.
		// What a subquery in it reads of this query's may be left out as unneeded.
		w.refuseIf(slices.ContainsFunc(aggregates, func(a algebra.Assignment) bool {
			return !own.Covers(a.Expr) && (!own.Touches(a.Expr) || hasSubquery(a.Expr))
		}), "would give an aggregate to the outer query")
		if b.computes {
			b = w.derivedTable(b, algebra.ColumnSet{}.With(exprs...).Filter(n.Input.Columns()))
		}
	}
	for _, a := range aggregates {
		w.bound[a.Column] = w.write(a.Expr)
	}
	for _, key := range keys {
		w.bound[key.Column] = w.groupable(w.value(key.Expr), key.Column.Type, key.Column.Collation)
		b.groupBy = append(b.groupBy, w.bound[key.Column].sql)
	}
	if len(n.Keys) == 0 && (len(aggregates) == 0 || w.depth > 0) {
		b.having = []string{"true"} // It must be one row even if no aggregate is left in it.
	}
	w.refuseIf(len(n.Keys) == 0 && len(keys) > 0, "cannot carry a value through an aggregate")
	b.last, b.computes = inGroup, true
	return b
}

func keyRefs(keys []algebra.SortKey) []*algebra.Expr {
	refs := make([]*algebra.Expr, len(keys))
	for i, key := range keys {
		refs[i] = key.Column.Ref()
	}
	return refs
}

func (w *writer) sortKeys(keys []algebra.SortKey) []string {
	terms := make([]string, len(keys))
	for i, key := range keys {
		terms[i] = w.sortable(w.column(key.Column), key.Column.Type, key.Column.Collation).sql + key.Direction().Suffix()
	}
	return terms
}

func (w *writer) rowCount(keyword string, count *algebra.Expr) string {
	w.refuseIf(count.Op != algebra.Const, "is given only a constant%s", strings.TrimRight(keyword, " "))
	if count.IsNullConst() {
		return ""
	}
	return fmt.Sprint(keyword, count.Value.Int)
}

func (w *writer) window(n *algebra.Window, needed algebra.ColumnSet) block {
	calls := neededOf(n.Functions, needed)
	if len(calls) == 0 {
		return w.node(n.Input, needed)
	}
	last := inGroup
	if slices.ContainsFunc(calls, func(a algebra.Assignment) bool { return isFiltered(a.Expr) }) {
		last = inWhere // FILTER cannot hold an aggregate.
	}
	b := w.upTo(last, n.Input, needed.With(keyRefs(n.SortKeys())...), algebra.Sources(calls)...)
	var partition, over []string
	for _, c := range n.Partition {
		partition = append(partition, w.groupable(w.column(c), c.Type, c.Collation).sql)
	}
	if len(partition) > 0 {
		over = append(over, "PARTITION BY "+strings.Join(partition, ", "))
	}
	if len(n.Order) > 0 {
		over = append(over, "ORDER BY "+strings.Join(w.sortKeys(n.Order), ", "))
	}
	for _, a := range calls {
		call, frame, offsets := a.Expr.Unframed()
		f := w.write(call)
		f.sql = "(" + f.sql + " OVER (" + strings.Join(append(slices.Clip(over), w.frame(frame, offsets)), " ") + "))"
		w.bound[a.Column] = f
	}
	b.last, b.computes = inWindow, true
	return b
}

func isFiltered(windowCall *algebra.Expr) bool {
	call, _, _ := windowCall.Unframed()
	return call.Aggregation != nil && call.Aggregation.Filtered
}

func (w *writer) frame(frame algebra.Frame, offsets []*algebra.Expr) string {
	bound := func(bound algebra.Bound, unbounded string) string {
		if !bound.HasOffset() {
			return [...]string{algebra.Unbounded: unbounded, algebra.CurrentRow: "CURRENT ROW"}[bound]
		}
		offset := w.write(offsets[0]).sql
		offsets = offsets[1:]
		return offset + [...]string{algebra.Preceding: " PRECEDING", algebra.Following: " FOLLOWING"}[bound]
	}
	return [...]string{"RANGE", "ROWS", "GROUPS"}[frame.Unit] + " BETWEEN " + bound(frame.Start, "UNBOUNDED PRECEDING") +
		" AND " + bound(frame.End, "UNBOUNDED FOLLOWING") + [...]string{"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"}[frame.Exclude]
}

func conjunction(conditions []string) string {
	return cmp.Or(strings.Join(conditions, " AND "), "true")
}
