package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/algebra"
	"pgsmj/pgerr"
)

func (b *binder) subquery(s *scope, link *pg.SubLink) *algebra.Expr {
	switch link.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		e := predicate(algebra.Exists, link.Location)
		e.Plan = b.query(link.Subselect, s).Root
		return e
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		return b.quantified(s, link)
	case pg.SubLinkType_ARRAY_SUBLINK:
		unsupported(link.Location, "ARRAY(subquery)")
	}
	unsupported(link.Location, "scalar subqueries")
	return nil
}

// quantified binds IN, ANY and ALL. A test holds for all rows unless its negation holds for any.
func (b *binder) quantified(s *scope, link *pg.SubLink) *algebra.Expr {
	query := b.query(link.Subselect, s)
	left := []*pg.Node{link.Testexpr}
	if row := link.Testexpr.GetRowExpr(); row != nil {
		left = row.Args
	}
	subjects := b.exprs(s, left)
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
	if len(subjects) > 1 && operator != "=" {
		unsupported(link.Location, "comparing rows with %s", operator)
	}
	tests := make([]*algebra.Expr, len(subjects))
	for i, subject := range subjects {
		tests[i] = b.boolean(b.operator(operator, link.Location, subject, query.Output[i].Ref()), "ANY")
	}
	all := link.SubLinkType == pg.SubLinkType_ALL_SUBLINK
	e := predicate(algebra.Any, link.Location, negatedIf(all, algebra.Conjunction(tests)))
	e.Plan = query.Root
	return negatedIf(all, e)
}
