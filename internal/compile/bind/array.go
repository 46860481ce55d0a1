package bind

import (
	"cmp"
	"math"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func mustArrayOf(element *value.Type, location int32) *value.Type {
	if element.Array == nil {
		failAt(location, pgerr.UndefinedObject, "could not find array type for data type %s", element)
	}
	return element.Array
}

// array binds ARRAY[…]. If a cast is written around it, to is that cast's type, and each item is cast on its own.
func (b *binder) array(s *scope, array *pg.A_ArrayExpr, to *value.Type, typmod int32) *algebra.Expr {
	ofItems := func(items []*pg.Node) *algebra.Expr { return b.arrayOf(s, items, array.Location, to, typmod) }
	return bindList(b, array.Elements, ofItems, b.packArray)
}

func (b *binder) arrayOf(s *scope, nodes []*pg.Node, location int32, to *value.Type, typmod int32) *algebra.Expr {
	items := lists.Map(nodes, func(node *pg.Node) *algebra.Expr {
		if inner := node.GetAArrayExpr(); inner != nil {
			return b.array(s, inner, to, typmod)
		}
		return b.expr(s, node)
	})
	nested := slices.ContainsFunc(items, func(item *algebra.Expr) bool { return item.Type.IsArray() })
	switch {
	case to != nil:
		itemType := to.Element
		if nested {
			itemType = to
		}
		for i, item := range items {
			items[i] = b.convert(item, itemType, typmod, builtin.Explicit, algebra.Nowhere)
			if items[i] == nil {
				failAt(start(item), pgerr.CannotCoerce, "cannot cast type %s to %s", item.Type, itemType)
			}
		}
	case len(items) == 0:
		fail(pgerr.New(pgerr.IndeterminateDatatype, "cannot determine type of empty array").
			WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[].").At(location))
	default:
		items, typmod = b.unify("ARRAY", items...)
		to = items[0].Type
		if !nested {
			to = mustArrayOf(to, location)
		}
	}
	e := b.finish(algebra.NewExpr(algebra.Array, to, items...), location)
	e.Typmod = typmod
	return e
}

// packed returns the one-dimensional array of items, which have one type.
func (b *binder) packed(items []*algebra.Expr) *algebra.Expr {
	return b.finish(algebra.NewExpr(algebra.Array, mustArrayOf(items[0].Type, start(items[0])), items...), algebra.Nowhere)
}

// convertArray converts each element of an array, and keeps its bounds.
func (b *binder) convertArray(e *algebra.Expr, to *value.Type, typmod int32, context builtin.CastContext) *algebra.Expr {
	if !e.Type.IsArray() {
		unsupported(start(e), "the cast from %s to %s", e.Type, to)
	}
	element := elementOf(e)
	converted := b.convert(element, to.Element, typmod, context, algebra.Nowhere)
	if converted == element {
		return b.relabel(e, to, typmod)
	}
	mapped := b.finish(algebra.NewExpr(algebra.MapArray, to, e, converted), algebra.Nowhere)
	mapped.Typmod = typmod
	return mapped
}

// elementOf returns what stands for each element of an array.
func elementOf(array *algebra.Expr) *algebra.Expr {
	element := newSubject(array)
	element.Type = array.Type.Element.Underlying()
	return element
}

// quantifiedOverArray binds left operator ANY (array), and ALL.
func (b *binder) quantifiedOverArray(op algebra.Op, operator string, location int32, left, array *algebra.Expr) *algebra.Expr {
	element := algebra.NewExpr(algebra.Subject, value.Unknown)
	if array.Type.Category == value.ArrayCategory {
		element = elementOf(array)
	} else if array.Type != value.Unknown {
		failAt(location, pgerr.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	e := b.operator(operator, location, left, element)
	if e.Type != value.Bool {
		failAt(location, pgerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	}
	e.Op, e.Args[1] = op, b.coerce(array, mustArrayOf(e.Args[1].Type, location), builtin.Implicit)
	return b.finish(e, location)
}

// fixedArrays gives the element type of each type that takes subscripts without being an array.
var fixedArrays = map[string]string{
	"point": "float8", "line": "float8", "lseg": "point", "box": "point", "name": "char",
}

// subscript binds an element or a slice of e.
func (b *binder) subscript(s *scope, e *algebra.Expr, subscripts []*pg.A_Indices) *algebra.Expr {
	sliced := slices.ContainsFunc(subscripts, (*pg.A_Indices).GetIsSlice)
	fixed := builtin.TypeNamed(fixedArrays[e.Type.Name])
	switch {
	case e.Type.IsVector():
		e = b.relabel(e, e.Type.Element.Array, value.NoTypmod)
	case e.Type == value.JSONB:
		return b.jsonbSubscript(s, e, subscripts)
	case e.Type.FromExtension() || fixed != nil && sliced:
		unsupported(start(e), "such a subscript of type %s", e.Type)
	case fixed == nil && !e.Type.IsArray():
		failAt(start(e), pgerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", e.Type)
	}
	args := []*algebra.Expr{e}
	for _, subscript := range subscripts {
		// A slice is cut to the array's bounds, so the widest stands for one that is left out.
		if subscript.IsSlice {
			args = append(args, b.bound(s, subscript.Lidx, math.MinInt32))
		} else if sliced {
			args = append(args, algebra.NewInt(value.Int4, 1))
		}
		args = append(args, b.bound(s, subscript.Uidx, math.MaxInt32))
	}
	if len(subscripts) > value.MaxDimensions {
		fail(pgerr.New(pgerr.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)",
			len(subscripts), value.MaxDimensions))
	}
	if fixed != nil {
		return b.construct(syntax{name: "subscript", sql: "(%s)" + strings.Repeat("[%s]", len(subscripts))}, fixed, algebra.Nowhere, args...)
	}
	part := algebra.NewExpr(algebra.Subscript, e.Type.Element.Underlying(), args...)
	if sliced {
		part.Op, part.Type = algebra.Slice, e.Type
	}
	part.Typmod = e.Typmod
	if e.Type.Element.Base != nil && !sliced {
		part.Typmod = e.Type.Element.BaseTypmod
	}
	return b.finish(part, algebra.Nowhere)
}

func (b *binder) bound(s *scope, node *pg.Node, omitted int64) *algebra.Expr {
	if node == nil {
		return algebra.NewInt(value.Int4, omitted)
	}
	e := b.expr(s, node)
	bound := b.coerce(e, value.Int4, builtin.Assignment)
	if bound == nil {
		failAt(start(e), pgerr.DatatypeMismatch, "array subscript must have type integer")
	}
	return bound
}

func (b *binder) jsonbSubscript(s *scope, e *algebra.Expr, subscripts []*pg.A_Indices) *algebra.Expr {
	args := []*algebra.Expr{e}
	for _, subscript := range subscripts {
		if subscript.IsSlice {
			location := algebra.Nowhere
			if given := cmp.Or(subscript.Uidx, subscript.Lidx); given != nil {
				location = start(b.expr(s, given))
			}
			failAt(location, pgerr.DatatypeMismatch, "jsonb subscript does not support slices")
		}
		step := b.known(b.expr(s, subscript.Uidx))
		if !b.coercible(step.Type, value.Int4, builtin.Implicit) && !b.coercible(step.Type, value.Text, builtin.Implicit) {
			fail(pgerr.New(pgerr.DatatypeMismatch, "subscript type %s is not supported", step.Type).
				WithHint("jsonb subscript must be coercible to either integer or text.").At(start(step)))
		}
		args = append(args, b.coerce(step, value.Text, builtin.Explicit))
	}
	return b.function("pg_catalog", "jsonb_extract_path", args, algebra.Nowhere)
}
