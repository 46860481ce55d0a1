package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
)

// cte is a query named by WITH. The visible ones form a list, innermost first.
type cte struct {
	*pg.CommonTableExpr
	next   *cte
	clause *withClause
	scope  *scope // that its body is bound in

	query      *algebra.Query // nil until it is bound
	definition *algebra.Definition
	uses       int
	binding    bool
	// correlated says that it reads an outer query's columns, and volatile that it may differ each time it is computed.
	correlated, volatile bool
	nested               bool // it is read by a query within another, which may run many times
	// recursion is set while the recursive term is being bound.
	recursion *recursion
}

// withClause is one WITH's queries, each after those that it reads.
type withClause struct {
	recursive bool
	bound     []*cte
	current   *cte // being bound
}

func (c *cte) find(ref *pg.RangeVar) *cte {
	for ; c != nil && ref.Schemaname == ""; c = c.next {
		if c.Ctename == ref.Relname {
			return c
		}
	}
	return nil
}

// with binds a WITH clause, and makes its queries visible in s.
func (b *binder) with(s *scope, clause *pg.WithClause) *withClause {
	w := &withClause{recursive: clause.GetRecursive()}
	if len(clause.GetCtes()) > maxDepth { // Each may be nested in the next.
		failAt(clause.Location, pgerr.StatementTooComplex, "a WITH clause can have at most %d queries", maxDepth)
	}
	var own []*cte
	named := map[string]bool{}
	for _, node := range clause.GetCtes() {
		c := &cte{CommonTableExpr: node.GetCommonTableExpr(), next: s.ctes, clause: w, scope: s.seeing(nil)}
		b.charge(exprBytes)
		if named[c.Ctename] {
			failAt(c.Location, pgerr.DuplicateAlias, `WITH query name "%s" specified more than once`, c.Ctename)
		}
		s.ctes, named[c.Ctename] = c, true
		own = append(own, c)
	}
	for _, c := range own {
		if w.recursive { // Each sees all, itself included.
			c.scope.ctes = s.ctes
		}
	}
	for _, c := range own {
		b.define(c)
	}
	return w
}

func (b *binder) define(c *cte) {
	if c.query == nil {
		c.query, c.definition = b.cteBody(c), &algebra.Definition{Name: c.Ctename}
		c.clause.bound = append(c.clause.bound, c)
		for column := range algebra.OuterColumns(c.query.Root) {
			b.withReads = append(b.withReads, column.Ref())
			c.correlated = true
		}
		c.volatile = algebra.ContainsNode(c.query.Root, algebra.CallsVolatile)
	}
}

func (b *binder) cteBody(c *cte) *algebra.Query {
	defer func(outer *cte) { c.binding, c.clause.current = false, outer }(c.clause.current)
	c.binding, c.clause.current = true, c
	statement := c.Ctequery.GetSelectStmt()
	if c.clause.recursive && statement.GetOp() == pg.SetOperation_SETOP_UNION && mentions(c.Ctequery.ProtoReflect(), c.Ctename) {
		return b.recursiveBody(c, statement)
	}
	if c.SearchClause != nil || c.CycleClause != nil {
		failAt(c.Location, pgerr.SyntaxError, "WITH query is not recursive")
	}
	query := b.statement(statement, c.scope, nil)
	query.Names = c.columnNames(query.Names)
	return query
}

func (c *cte) columnNames(own []string) []string {
	given := names(c.Aliascolnames)
	if len(given) > len(own) {
		failAt(c.Location, pgerr.InvalidColumnReference, `WITH query "%s" has %d columns available but %d columns specified`,
			c.Ctename, len(own), len(given))
	}
	return append(given, own[len(given):]...)
}

// cteTable binds a reference to a CTE.
func (b *binder) cteTable(s *scope, c *cte, ref *pg.RangeVar) fromItem {
	name := cmp.Or(ref.Alias.GetAliasname(), c.Ctename)
	if c.binding {
		return b.workingTable(s, c, ref, name)
	}
	b.define(c)
	if c.correlated && !c.volatile {
		// Its rows differ for each outer row, and computing them again gives the same ones.
		own := b.cteBody(c)
		return b.newItem(s, own.Root, own.Output, own.Names, name, ref.Alias)
	}
	c.uses++
	c.nested = c.nested || s.outer != nil
	replay := &algebra.Replay{Definition: c.definition, From: c.query.Output, Output: algebra.Copies(c.query.Output)}
	return b.newItem(s, replay, replay.Output, c.query.Names, name, ref.Alias)
}

// needsSpool reports whether the rows must be kept for the query's readers.
func (c *cte) needsSpool() bool {
	if c.uses > 1 || c.correlated || c.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways {
		return true
	}
	// A recursion is never rerun for an outer row that it does not read, and a spool would wait for an endless one.
	return c.volatile && c.nested && !algebra.ContainsNode(c.query.Root, func(n algebra.Node) bool {
		_, is := n.(*algebra.Recursion)
		return is
	})
}

// around puts the clause's queries into the plan of the statement that it belongs to. One that is read once goes where it
// is read, so that filters and limits reach it.
func (w *withClause) around(root algebra.Node) algebra.Node {
	inlined := map[*algebra.Definition]*cte{}
	for _, c := range slices.Backward(w.bound) {
		switch {
		case c.uses == 0:
		case c.needsSpool():
			root = &algebra.Let{Definition: c.definition, Plan: c.query.Root, Input: root}
		default:
			inlined[c.definition] = c
		}
	}
	if len(inlined) == 0 {
		return root
	}
	var inline func(algebra.Node) algebra.Node
	inline = func(n algebra.Node) algebra.Node {
		replay, is := n.(*algebra.Replay)
		if !is || inlined[replay.Definition] == nil {
			return nil
		}
		return algebra.Renamed(algebra.ReplaceNodes(inlined[replay.Definition].query.Root, inline), replay.From, replay.Output)
	}
	return algebra.ReplaceNodes(root, inline)
}
