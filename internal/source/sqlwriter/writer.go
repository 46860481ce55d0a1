// Package sqlwriter writes a plan as one SELECT statement. It decides which clause each node becomes, and leaves all that
// differs between databases to a Dialect.
//
// A plan is written from the bottom up. Each node adds a clause to the SELECT that its input is, if SQL's order of clauses
// allows; otherwise the input becomes a derived table first. Computed columns are written out where they are used. So
//
//	Limit 5 ← Sort n ← Group k, count(*) AS n ← Filter ← Scan t
//
// is one SELECT, and a Filter above that Limit would make two.
//
// Writing does not stop at what a source cannot run. The first reason is kept as the Refusal, and the SQL is then worthless.
package sqlwriter

import (
	"fmt"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
)

// Term is the SQL for a value, with whatever its dialect needs to know about it, such as its collation.
type Term[T any] interface {
	SQL() string
	// WithSQL returns a term for the same value, which is written another way.
	WithSQL(sql string) T
}

// Feature is a part of SQL that the writer may need, although no node of the plan names it.
type Feature uint8

// The features.
const (
	Having Feature = iota
	DerivedTables
	ColumnLists // (SELECT x FROM t) t1(c1), in place of (SELECT x AS c1 FROM t) t1
	EmptyLists  // SELECT FROM t, in place of SELECT 1 FROM t
)

// Dialect is what differs between databases. It belongs to one Writer, whose RefuseIf it calls for anything that the source
// might not compute exactly as pgsmj would.
type Dialect[T any] interface {
	// CheckNode returns why the source cannot run a node, whatever its inputs and expressions, or nil.
	CheckNode(n algebra.Node) error
	Takes(feature Feature) bool

	// Scan returns the block that reads a table. The alias may be empty.
	Scan(n *algebra.Scan, alias string) Block
	// Attribute writes a column of a Scan. The qualifier is empty, or an alias and a dot.
	Attribute(qualifier string, c *algebra.Column) T
	// Relation writes a node that has no common syntax, such as Values, and binds those of its columns that are needed.
	Relation(n algebra.Node, needed algebra.ColumnSet) Block

	// Expression writes an expression over the columns that are Bound.
	Expression(e *algebra.Expr) T
	// Value is Expression for a place where a bare literal would mean something else, as in GROUP BY 1.
	Value(e *algebra.Expr) T
	// Condition returns "" for a Late condition that is to be left out.
	Condition(e *algebra.Expr) string
	// And joins conditions. It returns "" for none.
	And(conditions []string) string
	// GroupKey returns what to select for a key of GROUP BY or PARTITION BY, and what to compare.
	GroupKey(key T, c *algebra.Column) (selected T, compared string)
	SortKey(key algebra.SortKey) string
	// Limit returns a whole clause, with a space before it.
	Limit(n *algebra.Limit) string
}

// Writer writes one statement.
type Writer[T Term[T]] struct {
	// Bound has what each column is written as, at the point that writing has reached.
	Bound map[*algebra.Column]T
	// Qualify gives each table an alias, for statements in which a bare name could be ambiguous.
	Qualify bool
	// Refusal is why what was written must not be sent. It completes the sentence "The source …".
	Refusal error

	dialect Dialect[T]
	aliases int
	depth   int      // of subqueries
	with    []string // the queries of the WITH clause
	shared  map[*algebra.Definition]sharedRows[T]
}

// New returns a writer that has no column bound.
func New[T Term[T]](dialect Dialect[T]) *Writer[T] {
	return &Writer[T]{dialect: dialect, Bound: map[*algebra.Column]T{}, shared: map[*algebra.Definition]sharedRows[T]{}}
}

// RefuseIf sets the Refusal, unless there already is one.
func (w *Writer[T]) RefuseIf(unfit bool, format string, args ...any) {
	if unfit && w.Refusal == nil {
		w.Refusal = fmt.Errorf(format, args...)
	}
}

// Clause is a stage of a SELECT. They are numbered in the order in which they take effect.
type Clause uint8

// The clauses.
const (
	InWhere Clause = iota
	InGroup
	InWindow
	InOrder
	InLimit
	closed // it has a result that must not be computed twice
)

// Block is a SELECT without its list.
type Block struct {
	From                            string
	Where, GroupBy, Having, OrderBy []string
	Limit                           string
	Last                            Clause
	Joins                           bool // From is a join
	Computes                        bool // some of its columns are expressions
	Summarizes                      bool // it aggregates all its rows into one

	width int // the columns of the tables in From
}

// Select writes a block with a list.
func (w *Writer[T]) Select(b Block, list ...string) string {
	if len(list) == 0 && !w.dialect.Takes(EmptyLists) {
		list = []string{"1"}
	}
	w.checkWidth(b, list)
	return strings.TrimSpace("SELECT "+strings.Join(list, ", ")) + clause(" FROM ", b.From) + w.AfterFrom(b)
}

// PostgreSQL's limits on the values that a SELECT computes, and on the columns of a join. The other sources' are higher.
const (
	maxTargets     = 1664
	maxJoinColumns = 32767
)

// checkWidth refuses a block that is wider than the query was, as one is that selects the fields of two whole rows.
func (w *Writer[T]) checkWidth(b Block, list []string) {
	w.RefuseIf(b.Joins && b.width > maxJoinColumns, "cannot join more than %d columns", maxJoinColumns)
	if len(list)+len(b.GroupBy)+len(b.OrderBy) <= maxTargets {
		return
	}
	selected := slices.Sorted(slices.Values(list))
	hidden := slices.DeleteFunc(slices.Concat(b.GroupBy, b.OrderBy), func(key string) bool {
		_, found := slices.BinarySearch(selected, key)
		return found
	})
	w.RefuseIf(len(list)+len(hidden) > maxTargets, "cannot select more than %d values", maxTargets)
}

// AfterFrom writes a block's clauses from WHERE on.
func (w *Writer[T]) AfterFrom(b Block) string {
	return clause(" WHERE ", w.dialect.And(b.Where)) + clause(" GROUP BY ", b.GroupBy...) +
		clause(" HAVING ", w.dialect.And(b.Having)) + clause(" ORDER BY ", b.OrderBy...) + b.Limit
}

// Statement is Select for the outermost block, which the WITH clause comes before.
func (w *Writer[T]) Statement(b Block, list ...string) string {
	if len(w.with) == 0 {
		return w.Select(b, list...)
	}
	return clause("WITH ", w.with...) + " " + w.Select(b, list...)
}

// clause returns "" if there is nothing to follow the keyword.
func clause(keyword string, items ...string) string {
	list := strings.Join(items, ", ")
	if list == "" {
		return ""
	}
	return keyword + list
}

// Texts returns the SQL of each term.
func Texts[T Term[T]](terms []T) []string {
	sqls := make([]string, len(terms))
	for i, term := range terms {
		sqls[i] = term.SQL()
	}
	return sqls
}

// Node writes n, and binds those of its columns that are needed.
func (w *Writer[T]) Node(n algebra.Node, needed algebra.ColumnSet) Block {
	if err := w.dialect.CheckNode(n); err != nil {
		w.RefuseIf(true, "%w", err)
		return Block{}
	}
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
		b := w.UpTo(InWindow, n.Input, needed.With(keyRefs(n.Keys)...))
		b.OrderBy, b.Last = w.sortKeys(n.Keys), InOrder
		return b
	case *algebra.Limit:
		b := w.UpTo(InOrder, n.Input, needed)
		b.Limit, b.Last = w.dialect.Limit(n), InLimit
		return b
	case *algebra.Let:
		return w.let(n, needed)
	case *algebra.Replay:
		return w.replay(n)
	}
	return w.dialect.Relation(n, needed)
}

// UpTo writes n as a SELECT that has no clause later than the given one, and that exprs can be written over.
func (w *Writer[T]) UpTo(last Clause, n algebra.Node, needed algebra.ColumnSet, exprs ...*algebra.Expr) Block {
	needed, undo := needed.Include(exprs...)
	defer undo()
	b := w.Node(n, needed)
	// A subquery cannot repeat an aggregate or a grouped expression of the query around it.
	if b.Last > last || b.Last > InWhere && slices.ContainsFunc(exprs, HasSubquery) {
		return w.derivedTable(b, needed.Filter(n.Columns()))
	}
	return b
}

// EnterSubquery says that what is written until the call of leave may read the columns of an outer query.
func (w *Writer[T]) EnterSubquery() (leave func()) {
	w.depth++
	return func() { w.depth-- }
}

// HasSubquery counts a Reduce, which is written as one.
func HasSubquery(e *algebra.Expr) bool {
	return e.Contains(func(e *algebra.Expr) bool { return e.Plan != nil || e.Op == algebra.Reduce })
}
