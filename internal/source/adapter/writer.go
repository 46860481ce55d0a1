package adapter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

var (
	errBeyond  = errors.New("is not PostgreSQL, and is only sent what it is sure to compute alike")
	errInexact = errors.New("may pass more rows than PostgreSQL would")
)

// Vet implements source.Dialect.
func (s *Source) Vet(e *algebra.Expr) error {
	return [...]error{Blind: errBeyond, Coarse: errInexact, Faithful: errInexact, Exact: nil}[fidelityOf(s.flavor, e)]
}

// FiltersInexactly implements source.InexactFilterer.
func (s *Source) FiltersInexactly(e *algebra.Expr) bool { return fidelityOf(s.flavor, e) > Blind }

// Write implements source.Dialect.
func (s *Source) Write(query *source.Query) (string, error) {
	written, err := write(s.flavor, query, nil)
	return written.SQL, err
}

// QuoteName uses backticks, which both kinds read in any mode. SQLite takes a name in double quotes for a string if no column has it.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteText writes a string in which a backslash means nothing.
func QuoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// statement is a SELECT of one table.
type statement struct {
	Select
	table   *algebra.Table
	outputs []term
}

// term is a column of a plan that the source can compute.
type term struct {
	Column
	name    string // of the attribute that it comes from
	notNull bool
}

// The clauses of a SELECT, in the order that they apply. A plan fits one SELECT if its nodes come in that order.
const (
	where = iota
	groupBy
	orderBy
	limit
)

// writer gathers the clauses of a statement, from the scan upwards.
type writer struct {
	Flavor
	late  map[*algebra.Expr]*algebra.Expr // what Late conditions have turned out to be
	terms map[*algebra.Column]term

	table   *algebra.Table
	filters []string
	tail    string // from GROUP BY on
	clause  int    // the last that has been written
	// firstRows is a tail that keeps the rows that the limit needs. It is empty if there is no limit, or there are groups.
	firstRows string
	grouped   bool
	// summarizes says that the result is one row, which takes an aggregate in the list.
	summarizes bool
}

func write(flavor Flavor, query *source.Query, late map[*algebra.Expr]*algebra.Expr) (statement, error) {
	w := &writer{Flavor: flavor, late: late, terms: map[*algebra.Column]term{}}
	if !w.node(query.Plan) {
		return statement{}, errBeyond
	}
	for _, e := range query.InexactFilters {
		w.screen(e)
	}
	s, list := statement{table: w.table}, []string{}
	for _, c := range query.Columns {
		output, known := w.terms[c]
		if !known {
			return statement{}, errBeyond
		}
		s.outputs, list = append(s.outputs, output), append(list, output.Fetch)
	}
	if len(list) == 0 && w.summarizes {
		list = []string{"count(*)"}
	}
	selected := cmp.Or(strings.Join(list, ", "), "1")
	s.Select = Select{
		Table:        w.table.RemoteName,
		SQL:          "SELECT " + selected + " FROM " + QuoteName(w.table.RemoteName) + whereClause(w.filters) + w.tail,
		Materialized: w.materialized(selected),
	}
	return s, nil
}

func whereClause(filters []string) string {
	if len(filters) == 0 {
		return ""
	}
	return " WHERE " + connect(filters, " AND ")
}

func (w *writer) bind(c *algebra.Column) {
	a := c.Attribute
	if a == nil || a.RemoteName == "" {
		return
	}
	column := w.Column(a.RemoteName, a.Declaration)
	if c.Table.IsView && (a.Type == value.Numeric || a.Type.Layout == value.FloatLayout) {
		column.Fidelity = Blind // It may be computed with more digits than are shown.
	}
	w.terms[c] = term{column, a.Name, a.NotNull}
}

// node writes a plan, and reports whether it could.
func (w *writer) node(n algebra.Node) bool {
	if scan, is := n.(*algebra.Scan); is {
		w.table = scan.Table
		for _, c := range scan.Output {
			w.bind(c)
		}
		return scan.Sample == nil
	} else if len(n.Inputs()) != 1 || !w.node(n.Inputs()[0]) {
		return false
	}
	switch n := n.(type) {
	case *algebra.Project:
		for _, a := range n.Assignments {
			if t, known := w.terms[a.Expr.Column]; known && a.Expr.Op == algebra.ColumnRef {
				w.terms[a.Column] = t
			}
		}
		return true
	case *algebra.Filter:
		return w.clause == where && w.filter(n)
	case *algebra.Group:
		return w.enter(groupBy) && w.group(n)
	case *algebra.Sort:
		return w.enter(orderBy) && w.sort(n)
	case *algebra.Limit:
		return w.enter(limit) && w.limit(n)
	}
	return false
}

func (w *writer) enter(clause int) bool {
	inOrder := clause > w.clause
	w.clause = clause
	return inOrder
}

func (w *writer) filter(n *algebra.Filter) bool {
	for _, e := range n.Conditions {
		if e.Op != algebra.Late {
			sql, fidelity := w.condition(e)
			w.filters = append(w.filters, sql)
			if fidelity != Exact {
				return false
			}
		} else if known := w.late[e]; known != nil {
			w.screen(known)
		}
	}
	return true
}

func (w *writer) screen(e *algebra.Expr) {
	if sql, fidelity := w.condition(e); fidelity > Blind {
		w.filters = append(w.filters, sql)
	}
}

// exact returns the term that e is, if the source sorts and groups it as PostgreSQL does.
func (w *writer) exact(e *algebra.Expr) (term, bool) {
	t := w.terms[e.Column]
	return t, e.Op == algebra.ColumnRef && t.Fidelity == Exact
}

func (w *writer) group(n *algebra.Group) bool {
	w.grouped = true
	var keys []string
	for _, a := range slices.Concat(n.Keys, n.Carried) {
		t, exact := w.exact(a.Expr)
		if !exact || t.Type.Layout == value.FloatLayout { // Its two zeros may be two groups.
			return false
		}
		w.terms[a.Column], keys = t, append(keys, t.Operand)
	}
	w.summarizes = len(keys) == 0
	if !w.summarizes {
		w.tail = " GROUP BY " + strings.Join(keys, ", ")
	}
	for _, a := range n.Aggregates {
		if t, known := w.aggregate(a.Expr); known {
			w.terms[a.Column] = t
		}
	}
	return len(n.Keys) > 0 || len(n.Carried) == 0
}

func (w *writer) aggregate(e *algebra.Expr) (_ term, known bool) {
	if e.Op != algebra.Aggregate || e.Aggregation.Distinct || len(e.Args) != e.Aggregation.Arguments || len(e.Args) > 1 {
		return term{}, false
	}
	name, of, exact := e.Func.NativeName(), term{Column: Column{Fetch: "*"}}, false
	if len(e.Args) == 1 {
		of, exact = w.exact(e.Args[0])
		if of.Fetch == "" || e.Args[0].Op != algebra.ColumnRef {
			return term{}, false
		}
	}
	sql := name + "(" + of.Fetch + ")"
	result := term{Column: Column{Type: e.Type, Decode: Number, Fetch: sql, Operand: sql, IsNull: sql + " IS NULL", Fidelity: Exact}, name: of.name}
	switch name {
	case "min", "max":
		result.Decode = of.Decode
		return result, exact
	case "sum":
		return result, exact && of.Summable
	}
	result.notNull = true
	return result, name == "count"
}

func (w *writer) sort(n *algebra.Sort) bool {
	var keys []string
	for _, key := range n.Keys {
		t, exact := w.exact(key.Column.Ref())
		if !exact {
			return false
		}
		direction := map[bool]string{true: " DESC"}[key.Descending]
		if !t.notNull && key.NullsFirst == key.Descending { // These databases take NULL for the least value.
			keys = append(keys, t.IsNull+direction)
		}
		keys = append(keys, t.Operand+direction)
	}
	w.tail += " ORDER BY " + strings.Join(keys, ", ")
	return len(keys) > 0
}

func (w *writer) limit(n *algebra.Limit) bool {
	count, offset := n.Count.Value, n.Offset.Value
	if !w.grouped {
		w.firstRows = fmt.Sprint(w.tail, " LIMIT ", count.Int+offset.Int)
	}
	w.tail += fmt.Sprint(" LIMIT ", count.Int)
	if !offset.Null && offset.Int > 0 {
		w.tail += fmt.Sprint(" OFFSET ", offset.Int)
	}
	return n.Count.Op == algebra.Const && n.Offset.Op == algebra.Const && !count.Null && count.Int >= 0 && offset.Int >= 0 &&
		count.Int+offset.Int >= 0
}
