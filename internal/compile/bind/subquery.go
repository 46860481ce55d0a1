package bind

import (
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func (b *binder) subquery(s *scope, link *pg.SubLink) *algebra.Expr {
	query := b.subselect(s, link.Subselect)
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		e := predicate(algebra.Exists, link.Location)
		e.Plan = query.Root
		return e
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK, pg.SubLinkType_ROWCOMPARE_SUBLINK:
		return b.quantified(s, link, query)
	}
	if len(query.Output) != 1 {
		failAt(link.Location, pgerr.SyntaxError, "subquery must return only one column")
	}
	if link.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK {
		if b.arrays[query] == nil {
			b.arrays[query] = b.arraySubquery(query, link.Location)
		}
		return located(b.arrays[query], link.Location)
	}
	b.subqueryNames[link] = query.Names[0]
	return scalar(query.Root, query.Output[0], link.Location)
}

// boundSubquery is a subquery of a select list, or of a clause that may repeat part of one.
type boundSubquery struct {
	tree        *pg.Node
	fingerprint func() uint64 // of the tree
	query       *algebra.Query
	withReads   []*algebra.Expr // what binding it added to the binder's
}

// subselect binds a subquery. One that is written twice, as in the select list and in GROUP BY, gets one plan, so that the
// two are the same expression.
func (b *binder) subselect(s *scope, tree *pg.Node) *algebra.Query {
	if s.clause != "" && s.clause != "GROUP BY" && s.clause != "FILTER" {
		return b.query(tree, s)
	}
	bound := boundSubquery{tree: tree, fingerprint: sync.OnceValue(func() uint64 { return fingerprint(tree.ProtoReflect()) })}
	for _, earlier := range s.level.subqueries {
		if earlier.fingerprint() == bound.fingerprint() && sameTree(earlier.tree.ProtoReflect(), tree.ProtoReflect()) {
			b.withReads = append(b.withReads, earlier.withReads...)
			return earlier.query
		}
	}
	before := len(b.withReads)
	bound.query = b.query(tree, s)
	bound.withReads = b.withReads[before:]
	s.level.subqueries = append(s.level.subqueries, bound)
	return bound.query
}

func scalar(plan algebra.Node, c *algebra.Column, location int32) *algebra.Expr {
	e := located(c.Ref(), location)
	e.Op, e.Plan = algebra.Scalar, plan
	return e
}

// arraySubquery binds ARRAY(subquery) as its array_agg, which is NULL where this is empty.
func (b *binder) arraySubquery(query *algebra.Query, location int32) *algebra.Expr {
	element := query.Output[0].Ref()
	call := b.function("pg_catalog", "array_agg", []*algebra.Expr{element}, location)
	array := assign("array", algebra.NewAggregate(call.Func, call.Type, element).OrderedBy(query.Order))
	empty := b.finish(algebra.NewConst(call.Type, value.Datum{Bytes: value.AppendArray(nil, nil, value.NewVector(call.Type.Element.Underlying(), 0))}), location)
	group := &algebra.Group{Input: query.Root, Aggregates: []algebra.Assignment{array}}
	e := b.finish(algebra.NewExpr(algebra.Coalesce, call.Type, scalar(group, array.Column, location), empty), location)
	e.Typmod = element.Typmod
	return e
}

// quantified binds IN, ANY and ALL, and the comparison of a row with a subquery's only row. A test holds for all rows unless its negation holds for any.
func (b *binder) quantified(s *scope, link *pg.SubLink, query *algebra.Query) *algebra.Expr {
	left := []*pg.Node{link.Testexpr}
	if row := link.Testexpr.GetRowExpr(); row != nil {
		left = row.Args
	}
	subjects := b.rowFields(s, left)
	switch {
	case len(subjects) < len(query.Output):
		failAt(link.Location, pgerr.SyntaxError, "subquery has too many columns")
	case len(subjects) > len(query.Output):
		failAt(link.Location, pgerr.SyntaxError, "subquery has too few columns")
	}
	operator := "="
	if len(link.OperName) > 0 {
		_, operator = splitName(link.OperName)
	}
	if link.SubLinkType == pg.SubLinkType_ROWCOMPARE_SUBLINK {
		only := lists.Map(query.Output, func(c *algebra.Column) *algebra.Expr { return scalar(query.Root, c, link.Location) })
		return b.compareRows(operator, subjects, only, link.Location)
	}
	all := link.SubLinkType == pg.SubLinkType_ALL_SUBLINK
	test := b.compareRows(operator, subjects, lists.Map(query.Output, (*algebra.Column).Ref), link.Location)
	e := predicate(algebra.Any, link.Location, negatedIf(all, test))
	e.Plan = query.Root
	return negatedIf(all, e)
}
