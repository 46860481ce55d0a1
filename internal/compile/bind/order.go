package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// sortTerm is one term of an ORDER BY, as a position in the selection.
type sortTerm struct {
	target int
	algebra.Direction
}

func (b *binder) orderBy(s *scope, list *selection, clause []*pg.Node) []sortTerm {
	var terms []sortTerm
	for _, node := range clause {
		by := node.GetSortBy()
		term := sortTerm{b.target(s, list, by.Node, "ORDER BY"), direction(by)}
		b.requireOrder(list.targets[term.target].expr, "an ordering", locationOf(by.Node, list.targets[term.target].expr))
		if !slices.ContainsFunc(terms, func(earlier sortTerm) bool { return earlier.target == term.target }) {
			terms = append(terms, term)
		}
	}
	return terms
}

func direction(by *pg.SortBy) algebra.Direction {
	descending := by.SortbyDir == pg.SortByDir_SORTBY_DESC
	if by.SortbyDir == pg.SortByDir_SORTBY_USING {
		_, operator := splitName(by.UseOp)
		descending = operator == ">"
		if !descending && operator != "<" {
			unsupported(by.Location, "ORDER BY … USING %s", operator)
		}
	}
	nullsFirst := by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST || by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_DEFAULT && descending
	return algebra.Direction{Descending: descending, NullsFirst: nullsFirst}
}

// locationOf returns where a clause mentions a target: by name or number, or by the expression itself.
func locationOf(node *pg.Node, target *algebra.Expr) int32 {
	if ref := node.GetColumnRef(); ref != nil {
		return ref.Location
	}
	if constant := node.GetAConst(); constant != nil {
		return constant.Location
	}
	return start(target)
}

// target resolves a term of ORDER BY or GROUP BY, and returns its position in the selection. A bare name is first an
// output column's, except in GROUP BY, where an input column comes first. A number is a position.
func (b *binder) target(s *scope, list *selection, node *pg.Node, clause string) int {
	at := -1
	if ref := node.GetColumnRef(); ref != nil && len(ref.Fields) == 1 && !isStar(ref) {
		if name := names(ref.Fields)[0]; clause != "GROUP BY" || s.ownColumn(name, ref.Location) == nil {
			at = list.named(b.outputSpelling(s, list, ref, clause), clause, ref.Location)
		}
	} else if constant := node.GetAConst(); constant != nil {
		if constant.GetIval() == nil {
			failAt(constant.Location, pgerr.SyntaxError, "non-integer constant in %s", clause)
		}
		at = int(constant.GetIval().Ival) - 1
		if at < 0 || at >= list.returned {
			failAt(constant.Location, pgerr.InvalidColumnReference, "%s position %d is not in select list", clause, at+1)
		}
	}
	if at < 0 {
		at = list.add(b.expr(s, node))
	}
	list.targets[at].expr = b.known(list.targets[at].expr)
	return at
}

// outputSpelling returns the name of the output column that a bare name means in another case. If it means anything as it is, or
// an input column that comes first, that is the name itself.
func (b *binder) outputSpelling(s *scope, list *selection, ref *pg.ColumnRef, clause string) string {
	name, outputs := lastName(ref.Fields), list.targets[:list.returned]
	fits := b.fittingRef(outputs, ref)
	switch {
	case fits == nil || slices.Contains(fieldNames(outputs), name):
		return name
	case s.column(name, ref.Location) != nil || s.relationCalled(name, ref.Location) != nil:
		return name
	case clause == "GROUP BY" && b.fittingRef(s.visibleFields(), ref) != nil:
		return name
	}
	return only(slices.CompactFunc(fits, func(f, g field) bool { return f.expr.Equal(g.expr) }), name, ref.Location).name
}

func (l *selection) named(name, clause string, location int32) int {
	found := -1
	for i, t := range l.targets[:l.returned] {
		switch {
		case t.name != name:
		case found < 0:
			found = i
		case !t.expr.Equal(l.targets[found].expr):
			failAt(location, pgerr.AmbiguousColumn, `%s "%s" is ambiguous`, clause, name)
		}
	}
	return found
}

func sortKeys(order []sortTerm, columns []*algebra.Column) []algebra.SortKey {
	return lists.Map(order, func(term sortTerm) algebra.SortKey {
		return algebra.SortKey{Column: columns[term.target], Descending: term.Descending, NullsFirst: term.NullsFirst}
	})
}

// requireOrder fails unless e's values can be sorted. operator is what the clause needs, for the message.
func (b *binder) requireOrder(e *algebra.Expr, operator string, location int32) {
	if !sortable(e.Type) {
		missing := pgerr.New(pgerr.UndefinedFunction, "could not identify %s operator for type %s", operator, e.Type).At(location)
		if operator == "an ordering" {
			missing = missing.WithHint("Use an explicit ordering operator or modify the query.")
		}
		fail(missing)
	}
	if !e.Type.Orderable() {
		unsupported(location, "sorting or grouping by a value of type %s", e.Type)
	}
	if e.Type.Collatable && e.Collation == nil {
		failCollationConflict(e)
	}
}

// sortable reports whether PostgreSQL has a default order for a type.
func sortable(t *value.Type) bool {
	t = t.Underlying()
	switch {
	case t.Category == value.ArrayCategory:
		return sortable(t.Element)
	case t.Category == value.CompositeCategory:
		return !slices.ContainsFunc(t.Fields, func(f value.Field) bool { return !sortable(f.Type) })
	case t == value.JSON:
		return false
	case t.OID >= value.FirstUserOID || t.Category == value.RangeCategory || !t.Opaque():
		return true
	case strings.HasPrefix(t.Name, "reg"):
		return true
	}
	equal := builtin.Exact("=", t, t)
	return equal != nil && equal.Equality
}
