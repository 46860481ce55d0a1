package plan

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// A list of constants is an In while it is short, and an AnyOf over an array once it is long, however the query wrote it.

// manyArms is the number of equalities from which an OR becomes a list.
const manyArms = 50

// asList returns = ANY or <> ALL of a constant array as a list or its negation, which is hashed and estimated; or nil.
func asList(e *algebra.Expr) *algebra.Expr {
	equal, array := e.Func, e.Args[1]
	if e.Op == algebra.AllOf {
		equal = builtin.Exact("=", e.Func.Args...)
		if e.Func.NativeName() != "<>" {
			return nil
		}
	}
	if equal == nil || !equal.Equality || array.ArrayLength() == 0 || array.Keys != nil {
		return nil
	}
	in := e.WithArgs(e.Args[0])
	in.Op, in.Func = algebra.In, equal
	if array.ArrayLength() >= algebra.LongList {
		in.Op, in.Args = algebra.AnyOf, append(in.Args, array.WithKeys())
	} else {
		elements := array.Elements()
		for i := range elements.Len() {
			item := algebra.NewConst(elements.Type, elements.Datum(i))
			item.Collation = array.Collation
			in.Args = append(in.Args, item)
		}
	}
	if e.Op == algebra.AllOf {
		return not(in)
	}
	return in
}

// packedList returns a long In of constants as an AnyOf, and any other expression as it is.
func packedList(e *algebra.Expr) *algebra.Expr {
	if e.Op != algebra.In || len(e.Args) <= algebra.LongList {
		return e
	}
	items := e.Args[1:]
	t := items[0].Type
	if t.Array == nil || t.IsArray() || t.IsRecord() || !t.ReadsInput() ||
		!all(items, func(item *algebra.Expr) bool { return isConst(item) && item.Type == t }) {
		return e
	}
	list, one := value.NewList(t), value.NewVector(t, 1)
	for _, item := range items {
		one.Set(0, item.Value)
		list = value.AppendToList(list, one, 0)
	}
	array := algebra.NewConst(t.Array, value.Datum{Bytes: list})
	array.Collation = items[0].Collation
	packed := e.WithArgs(e.Args[0], array.WithKeys())
	packed.Op = algebra.AnyOf
	return packed
}

// armsAsList returns a long OR that only compares one value with constants as a list, and any other expression as it is.
func armsAsList(e *algebra.Expr) *algebra.Expr {
	if e.Op != algebra.Or || len(e.Args) < manyArms || !isEquality(e.Args[0]) || !canInline(e.Args[0]) {
		return e
	}
	first := e.Args[0]
	isLikeFirst := func(arm *algebra.Expr) bool {
		return arm.Op == algebra.Call && arm.Func == first.Func && arm.InputCollation == first.InputCollation &&
			isConst(arm.Args[1]) && arm.Args[1].Type == first.Args[1].Type && arm.Args[0].Equal(first.Args[0])
	}
	if isConst(first.Args[0]) || !all(e.Args, isLikeFirst) {
		return e
	}
	in := first.WithArgs(slices.Concat(first.Args[:1], algebra.MapExprs(e.Args, func(arm *algebra.Expr) *algebra.Expr { return arm.Args[1] }))...)
	in.Op = algebra.In
	return packedList(in)
}

func hasLongList(e *algebra.Expr) bool { return e.Contains((*algebra.Expr).IsLongList) }
