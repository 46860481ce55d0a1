package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

var xmlType = builtin.TypeNamed("xml")

func xmlName(e *pg.XmlExpr) string { return strings.ToLower(strings.TrimPrefix(e.Op.String(), "IS_")) }

func xmlOption(option pg.XmlOptionType) string {
	return strings.TrimPrefix(option.String(), "XMLOPTION_")
}

func (b *binder) xmlExpr(s *scope, e *pg.XmlExpr) *algebra.Expr {
	keyword := strings.ToUpper(xmlName(e))
	labels, args := b.xmlLabeled(s, e)
	take := func(t *value.Type, nodes ...*pg.Node) {
		for _, node := range nodes {
			args = append(args, b.argumentOf(keyword, b.expr(s, node), t))
		}
	}
	var inside string
	switch e.Op {
	case pg.XmlExprOp_IS_XMLCONCAT:
		take(xmlType, e.Args...)
		inside = placeholders(len(args))
	case pg.XmlExprOp_IS_XMLELEMENT:
		inside = "NAME " + label(e.Name)
		if len(args) > 0 {
			inside += ", XMLATTRIBUTES(" + labels + ")"
		}
		args = append(args, b.exprs(s, e.Args)...)
		inside += strings.Repeat(", %s", len(e.Args))
	case pg.XmlExprOp_IS_XMLFOREST:
		inside = labels
	case pg.XmlExprOp_IS_XMLPARSE:
		take(value.Text, e.Args[0]) // The other says whether to keep white space, which PostgreSQL always does.
		inside = xmlOption(e.Xmloption) + " %s"
	case pg.XmlExprOp_IS_XMLPI:
		take(value.Text, e.Args...)
		inside = "NAME " + label(e.Name) + strings.Repeat(", %s", len(args))
	case pg.XmlExprOp_IS_XMLROOT:
		take(xmlType, e.Args[0])
		take(value.Text, e.Args[1])
		standalone := [...]string{", STANDALONE YES", ", STANDALONE NO", ", STANDALONE NO VALUE", ""}
		inside = "%s, VERSION %s" + standalone[e.Args[2].GetAConst().GetIval().GetIval()]
	default:
		keyword = "IS DOCUMENT"
		take(xmlType, e.Args...)
		return b.construct(syntax{name: "is_document", sql: "(%s IS DOCUMENT)"}, value.Bool, e.Location, args...)
	}
	return b.construct(syntax{name: xmlName(e), sql: keyword + "(" + inside + ")"}, xmlType, e.Location, args...)
}

// xmlLabeled binds a list of value AS name, and returns its format.
func (b *binder) xmlLabeled(s *scope, e *pg.XmlExpr) (string, []*algebra.Expr) {
	var items []string
	var args []*algebra.Expr
	attributes := e.Op == pg.XmlExprOp_IS_XMLELEMENT
	for _, node := range e.NamedArgs {
		target := node.GetResTarget()
		args = append(args, b.expr(s, target.Val))
		name := target.Name
		switch {
		case name != "":
		case target.Val.GetColumnRef() != nil:
			name = b.columnName(target.Val)
		case attributes:
			failAt(target.Location, pgerr.SyntaxError, "unnamed XML attribute value must be a column reference")
		default:
			failAt(target.Location, pgerr.SyntaxError, "unnamed XML element value must be a column reference")
		}
		item := "%s AS " + label(name)
		if attributes && slices.Contains(items, item) {
			failAt(target.Location, pgerr.SyntaxError, `XML attribute name "%s" appears more than once`, name)
		}
		items = append(items, item)
	}
	return strings.Join(items, ", "), args
}

func (b *binder) xmlSerialize(s *scope, e *pg.XmlSerialize) *algebra.Expr {
	form := syntax{name: "xmlserialize", sql: "XMLSERIALIZE(" + xmlOption(e.Xmloption) + " %s AS text)"}
	if e.Indent {
		form.sql, form.since = strings.TrimSuffix(form.sql, ")")+" INDENT)", since16
	}
	text := b.construct(form, value.Text, e.Location, b.argumentOf("XMLSERIALIZE", b.expr(s, e.Expr), xmlType))
	t, typmod := b.typeName(e.TypeName)
	converted := b.convert(text, t, typmod, builtin.Implicit, algebra.Nowhere)
	if converted == nil {
		failAt(e.Location, pgerr.CannotCoerce, "cannot cast XMLSERIALIZE result to %s", t)
	}
	return converted
}
