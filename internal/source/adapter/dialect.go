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
	"pgsmj/internal/source/sqlwriter"
)

var (
	errBeyond  = errors.New("is not PostgreSQL, and is only sent what it is sure to compute alike")
	errInexact = errors.New("may pass more rows than PostgreSQL would")
	errNoIndex = errors.New("is only sent joins that it can follow by its indexes")
)

// Vet implements source.Dialect.
func (s *Source) Vet(e *algebra.Expr) error {
	return [...]error{Blind: errBeyond, Coarse: errInexact, Faithful: errInexact, Exact: nil}[fidelityOf(s.flavor, e)]
}

// FiltersInexactly implements source.InexactFilterer.
func (s *Source) FiltersInexactly(e *algebra.Expr) bool { return fidelityOf(s.flavor, e) > Blind }

// Write implements source.Dialect.
func (s *Source) Write(query *source.Query) (string, error) {
	written, err := newWriter(s.flavor, nil).statement(query)
	return written.SQL, err
}

// QuoteName uses backticks, which both kinds read in any mode. SQLite takes a name in double quotes for a string if no column has it.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteText writes a string in which a backslash means nothing.
func QuoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// statement is a SELECT, and how to read its result.
type statement struct {
	Select
	table   *algebra.Table
	outputs []term
	// witnesses are selected after the outputs, and only checked.
	witnesses []term
}

// term is a column of a plan. It is zero if the source cannot compute it.
type term struct {
	Column
	name    string          // of the attribute that it comes from
	origin  *algebra.Column // that attribute, as its scan has it
	notNull bool
	isPart  bool // of a date, which may be written as text, and so is compared only with constants
}

func (t term) SQL() string { return t.Fetch }

// WithSQL returns a term that can be fetched but not compared, since a Flavor only knows how to compare a table's own columns.
func (t term) WithSQL(sql string) term {
	t.Column = Column{Type: t.Type, Typmod: t.Typmod, Decode: t.Decode, Fetch: sql, IsNull: sql + " IS NULL"}
	return t
}

// writer is the sqlwriter.Dialect of one statement.
type writer struct {
	*sqlwriter.Writer[term]
	Flavor
	late  map[*algebra.Expr]*algebra.Expr // what Late conditions have turned out to be
	table *algebra.Table
	// firstRows is a LIMIT that keeps the rows that the plan's limit and offset need. It is empty if the plan has none.
	firstRows string
	padded    algebra.ColumnSet // by an outer join
	// lostIndex is a column that would make a Shortcut if it had no NULLs, and neverNull one that is taken to have none.
	lostIndex, neverNull *algebra.Column
	firstKey             *term // of the ORDER BY
	takesWitnesses       bool
	witnesses            []term
}

func newWriter(flavor Flavor, late map[*algebra.Expr]*algebra.Expr) *writer {
	w := &writer{Flavor: flavor, late: late, padded: algebra.ColumnSet{}}
	w.Writer = sqlwriter.New[term](w)
	return w
}

func (w *writer) statement(query *source.Query) (statement, error) {
	w.survey(query.Plan)
	w.takesWitnesses = returnsAllGroups(query.Plan)
	b := w.Node(query.Plan, algebra.SetOf(query.Columns...).With(query.InexactFilters...))
	for _, e := range query.InexactFilters {
		if sql := w.inexactCondition(e); sql != "" {
			b.Where = append(b.Where, sql)
		}
	}
	s := statement{table: w.table}
	for _, c := range query.Columns {
		s.outputs = append(s.outputs, w.Bound[c])
		w.require(w.Bound[c].Fetch != "")
	}
	if w.Refusal != nil || algebra.ContainsNode(query.Plan, w.hasCoarseSubquery) {
		return statement{}, errBeyond
	} else if w.Qualify && len(w.starts(query.Plan)) == 0 {
		return statement{}, errNoIndex
	}
	s.witnesses = w.witnessesBeside(s.outputs)
	list := strings.Join(sqlwriter.Texts(slices.Concat(s.outputs, s.witnesses)), ", ")
	if b.Summarizes {
		list = cmp.Or(list, "count(*)")
	}
	list = cmp.Or(list, "1")
	s.Select = Select{Table: w.table.RemoteName, SQL: w.Statement(b, list), Materialized: w.materialized(b, list)}
	if (w.firstRows != "" || query.FirstRows) && w.firstKey != nil {
		w.noteLostIndex(*w.firstKey)
	}
	if !algebra.ContainsNode(query.Plan, isGrouping) {
		s.Shortcut = w.shortcut(query)
	}
	return s, nil
}

func (w *writer) require(holds bool) { w.RefuseIf(!holds, "%w", errBeyond) }

func (*writer) Takes(sqlwriter.Feature) bool { return false }

func (*writer) CheckNode(n algebra.Node) error {
	switch n := n.(type) {
	case *algebra.Scan, *algebra.Project, *algebra.Filter, *algebra.Group, *algebra.Sort, *algebra.Limit:
		return nil
	case *algebra.Join:
		if !n.Lateral && n.Kind != algebra.FullJoin && n.Kind != algebra.NotInJoin {
			return nil
		}
	}
	return errBeyond
}

func (w *writer) Relation(algebra.Node, algebra.ColumnSet) sqlwriter.Block {
	w.require(false)
	return sqlwriter.Block{}
}

func (w *writer) Scan(n *algebra.Scan, alias string) sqlwriter.Block {
	w.require(n.Sample == nil)
	w.table = n.Table
	return sqlwriter.Block{From: strings.TrimSpace(QuoteName(n.Table.RemoteName) + " " + alias)}
}

func (w *writer) Attribute(qualifier string, c *algebra.Column) term {
	a := c.Attribute
	if a == nil || a.RemoteName == "" {
		return term{}
	}
	column := w.Column(a.RemoteName, a.Declaration)
	if a.Retyped {
		column = retyped(column, source.ColumnType{Type: a.Type})
	}
	if c.Table.IsView && (a.Type == value.Numeric || a.Type.Layout == value.FloatLayout) {
		column.Fidelity = Blind // It may be computed with more digits than are shown.
	}
	if qualifier != "" {
		column = column.qualified(qualifier, a.RemoteName)
	}
	t := term{Column: column, name: a.Name, origin: c, notNull: a.NotNull && !w.padded[c]}
	if c == w.neverNull {
		return t.withoutNulls()
	}
	return t
}

// Value has no literal to fear, since a constant is never written.
func (w *writer) Value(e *algebra.Expr) term {
	switch e.Op {
	case algebra.ColumnRef:
		return w.Bound[e.Column]
	case algebra.Const:
		return constant(e)
	case algebra.Call:
		return w.part(e)
	case algebra.Relabel:
		if familyOf(e.Type) == value.Text && familyOf(e.Args[0].Type) == value.Text {
			return w.Value(e.Args[0])
		}
	default:
	}
	return term{}
}

func (w *writer) Expression(e *algebra.Expr) term {
	if e.Op == algebra.Aggregate {
		return w.aggregate(e)
	}
	return w.Value(e)
}

func (w *writer) Condition(e *algebra.Expr) string {
	if e.Op != algebra.Late {
		sql, fidelity := w.condition(e)
		w.require(fidelity == Exact || fidelity == Faithful && w.isTrustedCondition(e))
		return sql
	}
	if known := w.late[e]; known != nil {
		return w.inexactCondition(known)
	}
	return ""
}

// inexactCondition writes a test that passes at least the rows that e does, or "" if there is none.
func (w *writer) inexactCondition(e *algebra.Expr) string {
	sql, fidelity := w.condition(e)
	if fidelity == Blind {
		return ""
	}
	return sql
}

func (*writer) And(conditions []string) string { return connect(conditions, " AND ") }

func (w *writer) GroupKey(key term, c *algebra.Column) (selected term, compared string) {
	w.require(!c.Type.Collatable || c.Collation != nil && !c.Collation.Nondeterministic)
	if exact := cmp.Or(key.Position, key.GroupBy); exact != "" {
		return key, exact
	}
	if w.isTrustedKey(key) {
		return key, key.FaithfulGroupBy
	}
	w.require(key.Fidelity == Exact && key.Type.Layout != value.FloatLayout) // A float's two zeros may be two groups.
	return key, key.Operand
}

func (w *writer) SortKey(key algebra.SortKey) string {
	t := w.Bound[key.Column]
	if t.sortsByPosition(key.Column.Collation) {
		t.Operand, t.Fidelity = t.Position, Exact
	}
	w.require(t.Fidelity == Exact)
	if w.firstKey == nil {
		w.firstKey = &t
	}
	direction := map[bool]string{true: " DESC"}[key.Descending]
	if !t.notNull && key.NullsFirst == key.Descending { // These databases take NULL for the least value.
		return t.IsNull + direction + ", " + t.Operand + direction
	}
	return t.Operand + direction
}

func (w *writer) Limit(n *algebra.Limit) string {
	count, offset := n.Count.Value, n.Offset.Value
	w.require(n.Count.Op == algebra.Const && n.Offset.Op == algebra.Const && !count.Null)
	w.require(count.Int >= 0 && offset.Int >= 0 && count.Int+offset.Int >= 0)
	w.firstRows = fmt.Sprint(" LIMIT ", count.Int+offset.Int)
	if offset.Null || offset.Int == 0 {
		return fmt.Sprint(" LIMIT ", count.Int)
	}
	return fmt.Sprint(" LIMIT ", count.Int, " OFFSET ", offset.Int)
}
