package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// indirection binds an expression followed by field names and subscripts, such as (x).f[1].
func (b *binder) indirection(s *scope, arg *pg.Node, steps []*pg.Node) *algebra.Expr {
	e := b.expr(s, arg)
	location := start(e)
	for len(steps) > 0 {
		var subscripts []*pg.A_Indices
		for ; len(steps) > 0 && steps[0].GetAIndices() != nil; steps = steps[1:] {
			subscripts = append(subscripts, steps[0].GetAIndices())
		}
		switch {
		case len(subscripts) > 0:
			e = b.subscript(s, e, subscripts)
		case steps[0].GetAStar() != nil:
			failAt(location, pgerr.FeatureNotSupported, `row expansion via "*" is not supported here`)
		default:
			e, steps = b.selectField(s, e, steps[0], location), steps[1:]
		}
	}
	return e
}

// selectField binds e.name, which is a field or else the call name(e).
func (b *binder) selectField(s *scope, e *algebra.Expr, step *pg.Node, location int32) *algebra.Expr {
	name := step.GetString_().Sval
	if selected := b.fieldNamed(e, name); selected != nil {
		return selected
	}
	if call := b.attributeCall(s, e, name, location); call != nil {
		return call
	}
	if isAnonymous(e.Type) {
		b.spellings[step] = b.spelling(b.recordFields(e), name)
		if selected := b.fieldNamed(e, b.spellings[step]); selected != nil {
			return selected
		}
	}
	switch {
	case isAnonymous(e.Type) && isComposite(e.Type) || e.Type == anyRecord:
		failAt(location, pgerr.UndefinedColumn, `could not identify column "%s" in record data type`, name)
	case isComposite(e.Type):
		failAt(location, pgerr.UndefinedColumn, `column "%s" not found in data type %s`, name, e.Type)
	}
	failAt(location, pgerr.WrongObjectType, "column notation .%s applied to type %s, which is not a composite type", name, e.Type)
	return nil
}

// attributeCall binds name(e) where it is written e.name, or returns nil if there is no such function.
func (b *binder) attributeCall(s *scope, e *algebra.Expr, name string, location int32) *algebra.Expr {
	call, _ := b.resolve(invocation{name: name, args: []*algebra.Expr{e}, location: location})
	if call == nil {
		return nil
	}
	return b.completeCall(s, &pg.FuncCall{Funcname: []*pg.Node{pg.MakeStrNode(name)}, Location: location}, call)
}

// fieldNamed returns a field of e, or nil if it has none of that name.
func (b *binder) fieldNamed(e *algebra.Expr, name string) *algebra.Expr {
	at := slices.IndexFunc(e.Type.Fields, func(f value.Field) bool { return f.Name == name })
	if at < 0 {
		return nil
	}
	return b.fieldOf(e, at)
}

// fieldOf returns a field of e. That of a row of columns is the column itself.
func (b *binder) fieldOf(e *algebra.Expr, at int) *algebra.Expr {
	if e.Op == algebra.Row && !slices.ContainsFunc(e.Args, func(arg *algebra.Expr) bool { return arg.Op != algebra.ColumnRef }) {
		return e.Args[at]
	}
	return b.readField(e, at)
}

func (b *binder) readField(e *algebra.Expr, at int) *algebra.Expr {
	f := e.Type.Fields[at]
	read := b.finish(algebra.NewExpr(algebra.Field, f.Type.Underlying(), e), algebra.Nowhere)
	read.Index, read.Typmod = at, f.Typmod
	if f.Type.Base != nil {
		read.Typmod = f.Type.BaseTypmod
	}
	read.Collation = cmp.Or(f.Collation, read.Collation)
	return read
}

// expandFields returns what *, t.* or (x).* stands for in a list of values, if node is one of those.
func (b *binder) expandFields(s *scope, node *pg.Node) ([]field, bool) {
	if ref := node.GetColumnRef(); isStar(ref) {
		return b.expandStar(s, ref), true
	}
	steps := node.GetAIndirection().GetIndirection()
	if len(steps) == 0 || steps[len(steps)-1].GetAStar() == nil {
		return nil, false
	}
	e := b.indirection(s, node.GetAIndirection().Arg, steps[:len(steps)-1])
	if e.Type == anyRecord {
		fail(pgerr.New(pgerr.WrongObjectType, "record type has not been registered"))
	}
	if !isComposite(e.Type) {
		fail(pgerr.New(pgerr.WrongObjectType, "type %s is not composite", e.Type))
	}
	return b.recordFields(e), true
}

func (b *binder) recordFields(e *algebra.Expr) []field {
	fields := make([]field, len(e.Type.Fields))
	for i, f := range e.Type.Fields {
		fields[i] = field{name: f.Name, expr: b.fieldOf(e, i)}
	}
	return fields
}
