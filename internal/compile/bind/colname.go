package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// columnName returns the name that PostgreSQL gives an output column that has no alias.
func (b *binder) columnName(node *pg.Node) string {
	name, _ := b.suggestedName(node)
	return cmp.Or(name, "?column?")
}

// suggestedName returns the name that an expression suggests. One that is not firm gives way to that of a cast around it.
func (b *binder) suggestedName(node *pg.Node) (name string, firm bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		name = b.lastSpelling(n.ColumnRef.Fields)
	case *pg.Node_AIndirection:
		name = b.lastSpelling(n.AIndirection.Indirection)
		if name == "" {
			return b.suggestedName(n.AIndirection.Arg)
		}
	case *pg.Node_FuncCall:
		name = lastName(n.FuncCall.Funcname)
	case *pg.Node_CollateClause:
		return b.suggestedName(n.CollateClause.Arg)
	case *pg.Node_TypeCast:
		name, firm = b.suggestedName(n.TypeCast.Arg)
		if !firm {
			return lastName(n.TypeCast.TypeName.Names), false
		}
	case *pg.Node_CaseExpr:
		name, firm = b.suggestedName(n.CaseExpr.Defresult)
		if !firm {
			return "case", false
		}
	case *pg.Node_AExpr:
		name = map[pg.A_Expr_Kind]string{pg.A_Expr_Kind_AEXPR_NULLIF: "nullif"}[n.AExpr.Kind]
	case *pg.Node_SubLink:
		byKind := map[pg.SubLinkType]string{pg.SubLinkType_EXISTS_SUBLINK: "exists", pg.SubLinkType_ARRAY_SUBLINK: "array"}
		name = cmp.Or(b.subqueryNames[n.SubLink], byKind[n.SubLink.SubLinkType])
	case *pg.Node_MinMaxExpr:
		name = map[pg.MinMaxOp]string{pg.MinMaxOp_IS_GREATEST: "greatest", pg.MinMaxOp_IS_LEAST: "least"}[n.MinMaxExpr.Op]
	case *pg.Node_SqlvalueFunction:
		name = valueFunctionName(n.SqlvalueFunction)
	case *pg.Node_CoalesceExpr:
		name = "coalesce"
	case *pg.Node_AArrayExpr:
		name = "array"
	case *pg.Node_RowExpr:
		name = "row"
	case *pg.Node_GroupingFunc:
		name = "grouping"
	case *pg.Node_XmlExpr:
		if n.XmlExpr.Op != pg.XmlExprOp_IS_DOCUMENT {
			name = xmlName(n.XmlExpr)
		}
	case *pg.Node_XmlSerialize:
		name = "xmlserialize"
	default:
		name = sqlJSONName(node)
	}
	return name, name != ""
}

// lastSpelling is lastName as the column that it found is spelled.
func (b *binder) lastSpelling(nodes []*pg.Node) (last string) {
	for _, node := range nodes {
		last = cmp.Or(b.spellings[node], node.GetString_().GetSval(), last)
	}
	return last
}

// lastName returns the last of the nodes that is a name, and not a star or a subscript.
func lastName(nodes []*pg.Node) (last string) {
	for _, name := range names(nodes) {
		last = cmp.Or(name, last)
	}
	return last
}
