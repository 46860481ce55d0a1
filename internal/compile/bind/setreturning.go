package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

const inFromFunctions = "functions in FROM"

func returnsSet(e *algebra.Expr) bool { return e.Op == algebra.Call && e.Func.ReturnsSet }

func checkSetAllowed(s *scope, e *algebra.Expr) {
	if s.clause != "" && s.clause != inFromFunctions && s.clause != "GROUP BY" {
		forbidSets(e, s.clause)
	}
}

func forbidSets(e *algebra.Expr, place string) {
	if call := e.Find(returnsSet); call != nil {
		failAt(call.Location, pgerr.FeatureNotSupported, "set-returning functions are not allowed in %s", place)
	}
}

// computeSets moves the selection's set-returning calls into Expand nodes, those inside others first. Calls at one depth
// run in step.
func computeSets(input algebra.Node, list *selection) algebra.Node {
	for {
		node := &algebra.Expand{Input: input}
		for i, t := range list.targets {
			list.targets[i].expr = t.expr.Replace(func(e *algebra.Expr) *algebra.Expr {
				switch e.Op {
				case algebra.Case:
					forbidSets(e, "CASE")
				case algebra.Coalesce:
					forbidSets(e, "COALESCE")
				}
				if !returnsSet(e) || slices.ContainsFunc(e.Args, func(arg *algebra.Expr) bool { return arg.Contains(returnsSet) }) {
					return nil
				}
				node.Calls = append(node.Calls, assign(e.Func.Name, e))
				return node.Calls[len(node.Calls)-1].Column.Ref()
			})
		}
		if len(node.Calls) == 0 {
			return input
		}
		input = node
	}
}

// tableFunction is one call in a FROM item, with its column definition list.
type tableFunction struct {
	call        *pg.Node
	definitions []*pg.Node
}

// tableFunctions returns a FROM item's calls. unnest of several arrays stands for an unnest of each.
func tableFunctions(ref *pg.RangeFunction) (functions []tableFunction) {
	for _, node := range ref.Functions {
		pair := node.GetList().Items
		f := tableFunction{pair[0], append(pair[1].GetList().GetItems(), ref.Coldeflist...)}
		call := f.call.GetFuncCall()
		if call == nil || lastName(call.Funcname) != "unnest" || len(call.Args) < 2 {
			functions = append(functions, f)
			continue
		}
		for _, array := range call.Args {
			functions = append(functions, tableFunction{call: pg.MakeFuncCallNode(call.Funcname, []*pg.Node{array}, call.Location)})
		}
	}
	return functions
}

// functionTable binds a function in FROM, which may always read the relations to its left.
func (b *binder) functionTable(s *scope, ref *pg.RangeFunction) fromItem {
	functions, alias := tableFunctions(ref), ref.Alias.GetAliasname()
	node := &algebra.Expand{Input: algebra.OneRow()}
	var fields []field
	for _, f := range functions {
		call := b.withDefinitions(b.known(b.expr(s.in(inFromFunctions), f.call)), f.definitions)
		for _, arg := range call.Args {
			if nested := arg.Find(returnsSet); nested != nil {
				failAt(nested.Location, pgerr.FeatureNotSupported, "set-returning functions must appear at top level of FROM")
			}
		}
		result := assign(b.columnName(f.call), call)
		node.Calls = append(node.Calls, result)
		name := result.Column.Name
		switch {
		case call.Type.Category == value.CompositeCategory:
			for at, f := range call.Type.Fields {
				fields = append(fields, field{f.Name, b.readField(result.Column.Ref(), at)})
			}
			continue
		case call.Func != nil && len(call.Func.Outputs) == 1:
			name = call.Func.Outputs[0].Name
		case len(functions) == 1:
			name = cmp.Or(alias, name)
		}
		fields = append(fields, field{name, result.Column.Ref()})
	}
	if ref.Ordinality {
		node.Ordinality = algebra.NewColumn("ordinality", algebra.NewNull(value.Int8))
		fields = append(fields, field{"ordinality", node.Ordinality.Ref()})
	}
	projected, columns := project(node, fields)
	item := b.newItem(s, projected, columns, fieldNames(fields), cmp.Or(alias, node.Calls[0].Column.Name), ref.Alias)
	item.relations[0].isScalar = len(fields) == 1 && node.Calls[0].Expr.Type.Category != value.CompositeCategory
	return item
}

// withDefinitions gives a call that returns a record of no particular shape the one that the query lists.
func (b *binder) withDefinitions(call *algebra.Expr, definitions []*pg.Node) *algebra.Expr {
	shapeless := call.Type.Name == "record" && call.Type.Category != value.CompositeCategory
	switch {
	case shapeless && len(definitions) == 0:
		failAt(call.Location, pgerr.SyntaxError, `a column definition list is required for functions returning "record"`)
	case len(definitions) == 0:
		return call
	case !shapeless && call.Type.Name != "record":
		failAt(definitions[0].GetColumnDef().Location, pgerr.SyntaxError,
			`a column definition list is only allowed for functions returning "record"`)
	}
	fields := make([]value.Field, len(definitions))
	for i, node := range definitions {
		t, typmod := b.typeName(node.GetColumnDef().TypeName)
		fields[i] = value.Field{Name: node.GetColumnDef().Colname, Type: t.Underlying(), Typmod: typmod}
		fields[i].Collation = b.finish(algebra.NewNull(fields[i].Type), algebra.Nowhere).Collation
	}
	if !shapeless && !slices.EqualFunc(fields, call.Type.Fields, func(a, b value.Field) bool { return a.Type == b.Type }) {
		fail(pgerr.New(pgerr.DatatypeMismatch, "function return row and query-specified return row do not match"))
	}
	shaped := *call
	shaped.Type = value.RecordOf(fields)
	return &shaped
}
