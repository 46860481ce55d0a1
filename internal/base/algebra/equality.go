package algebra

import (
	"slices"

	"pgsmj/internal/base/value"
)

// Values can be equal and not identical: 1.5 and 1.50, 0 and -0, '1 mon' and '30 days', or 'a' and 'A' under a collation that
// ignores case. A group or a partition holds them together, so a condition that distinguishes them, such as scale(x) = 2, gives
// another answer below it than above it.

// EqualValuesMayDiffer reports whether the column may hold values that are equal and not identical.
func (c *Column) EqualValuesMayDiffer() bool {
	if c.Collation == nil && c.Type.Collatable || c.Collation != nil && c.Collation.Nondeterministic {
		return true
	}
	if c.Type == value.Numeric || c.Type == value.Bpchar {
		return c.Typmod == value.NoTypmod // A modifier fixes the scale or the padding.
	}
	return equalValuesMayDiffer(c.Type)
}

func equalValuesMayDiffer(t *value.Type) bool {
	t = t.Underlying()
	switch t {
	case value.Text, value.Varchar, value.Name, value.Bytea, value.UUID:
		return false
	}
	if t.IsArray() {
		return equalValuesMayDiffer(t.Element)
	}
	return t.Layout != value.IntLayout && t.Category != value.EnumCategory
}

// DistinguishesEqualValuesIn reports whether e may give unequal results for equal values of the columns that pass a test.
func (e *Expr) DistinguishesEqualValuesIn(among func(*Column) bool) bool {
	mayDiffer := func(c *Column) bool { return among(c) && c.EqualValuesMayDiffer() }
	if e.Op == ColumnRef || !e.reads(mayDiffer) {
		return false
	}
	collation := e.Collation
	switch e.Op {
	case And, Or, Not, IsNull, IsTrue, Coalesce:
	case Relabel:
		if !e.Type.Comparable(e.Args[0].Type) {
			return true
		}
	case Call, In, Same, AnyOf:
		if Mirrored[e.Func.NativeName()] == "" || e.Op == AnyOf && !e.IsLongList() {
			return true
		}
		collation = e.InputCollation
	default:
		return true
	}
	return slices.ContainsFunc(e.Args, func(arg *Expr) bool {
		recollated := e.Op != IsNull && arg.Collation != nil && arg.Collation.Nondeterministic && arg.Collation != collation
		return recollated || arg.DistinguishesEqualValuesIn(among)
	})
}

// DistinguishesEqualValues is DistinguishesEqualValuesIn for every column.
func (e *Expr) DistinguishesEqualValues() bool {
	return e.DistinguishesEqualValuesIn(func(*Column) bool { return true })
}

// Fenced returns n under a Limit that is a Fence, if equal values may differ in any of the keys that it groups or partitions by.
func Fenced(n Node, keys []*Column) Node {
	if !slices.ContainsFunc(keys, (*Column).EqualValuesMayDiffer) {
		return n
	}
	return NewFence(n)
}

// NewFence returns n under a Limit that is a Fence.
func NewFence(n Node) *Limit {
	return &Limit{Input: n, Count: NewNull(value.Int8), Offset: NewInt(value.Int8, 0), Fence: true}
}
