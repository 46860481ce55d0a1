package plan

import (
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// withSendForm returns n with one more column: the binary form of the opaque column c. Only a source can produce that, so
// the new column is traced back to the scans that c's values come from.
func (p *planner) withSendForm(n algebra.Node, c *algebra.Column) (algebra.Node, *algebra.Column) {
	binary := &algebra.Column{Name: c.Name, Qualifier: c.Qualifier, Type: value.Bytea, Typmod: value.NoTypmod}
	defines := func(a algebra.Assignment) bool { return a.Column == c }
	switch n := n.(type) {
	case *algebra.Scan:
		if !p.speaksSQL(n.Table) {
			break
		}
		binary.Table, binary.Attribute, p.sendForm[binary] = c.Table, c.Attribute, true
		scan := *n
		scan.Output = append(slices.Clip(n.Output), binary)
		return &scan, binary
	case *algebra.Project:
		if at := slices.IndexFunc(n.Assignments, defines); at >= 0 {
			input, e := p.sendFormOf(n.Input, n.Assignments[at].Expr)
			return projected(input, append(slices.Clip(n.Assignments), algebra.Assignment{Column: binary, Expr: e})...), binary
		}
	case *algebra.Group:
		if at := slices.IndexFunc(n.Carried, defines); at >= 0 {
			group := *n
			var e *algebra.Expr
			group.Input, e = p.sendFormOf(n.Input, n.Carried[at].Expr)
			group.Carried = append(slices.Clip(n.Carried), algebra.Assignment{Column: binary, Expr: e})
			return &group, binary
		}
	}
	binary = nil
	n = n.Map(func(input algebra.Node) algebra.Node {
		if slices.Contains(input.Columns(), c) {
			input, binary = p.withSendForm(input, c)
		}
		return input
	}, algebra.Keep)
	if binary == nil {
		binary = &algebra.Column{Name: c.Name, Type: value.Bytea, Typmod: value.NoTypmod}
		n = projected(n, algebra.Assignment{Column: binary, Expr: algebra.NewCall(source.SendForm, c.Ref())})
	}
	return n, binary
}

// sendFormOf returns the binary form of an expression that only chooses among input's columns.
func (p *planner) sendFormOf(input algebra.Node, e *algebra.Expr) (algebra.Node, *algebra.Expr) {
	switch {
	case e.IsNullConst() || e.Op == algebra.Param && !p.generic && p.Params[e.Index].Null:
		return input, algebra.NewNull(value.Bytea)
	case e.Op == algebra.ColumnRef:
		input, binary := p.withSendForm(input, e.Column)
		return input, binary.Ref()
	case e.Op == algebra.Call && e.Type.Name == "void": // It is empty in both forms.
		return input, algebra.NewExpr(algebra.ConvertIO, value.Bytea, e)
	case e.Op != algebra.Coalesce && e.Op != algebra.Case && e.Op != algebra.With:
		return input, algebra.NewCall(source.SendForm, e)
	}
	binary := algebra.NewExpr(e.Op, value.Bytea, slices.Clone(e.Args)...)
	for i, arg := range e.Args {
		if arg.Type == e.Type {
			input, binary.Args[i] = p.sendFormOf(input, arg)
		}
	}
	return input, binary
}
