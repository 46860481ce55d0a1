package algebra

import (
	"slices"

	"pgsmj/internal/base/value"
)

// Twins are values that are equal and can still be told apart: 1.5 and 1.50, 0 and -0, '1 mon' and '30 days', or 'a' and 'A'
// under a collation that ignores case. A group or a partition holds them together, so a condition that tells them apart
// gives another answer below it than above it.

// HasTwins reports whether the column may hold twins.
func (c *Column) HasTwins() bool {
	if c.Collation == nil && c.Type.Collatable || c.Collation != nil && c.Collation.Nondeterministic {
		return true
	}
	if c.Type == value.Numeric || c.Type == value.Bpchar {
		return c.Typmod == value.NoTypmod // A modifier fixes the scale or the padding.
	}
	return typeHasTwins(c.Type)
}

func typeHasTwins(t *value.Type) bool {
	t = t.Underlying()
	switch t {
	case value.Text, value.Varchar, value.Name, value.Bytea, value.UUID:
		return false
	}
	if t.IsArray() {
		return typeHasTwins(t.Element)
	}
	return t.Layout != value.IntLayout && t.Category != value.EnumCategory
}

// TellsApart reports whether e may give unequal results for twins in the columns that pass a test.
func (e *Expr) TellsApart(among func(*Column) bool) bool {
	hasTwins := func(c *Column) bool { return among(c) && c.HasTwins() }
	if e.Op == ColumnRef || !e.reads(hasTwins) {
		return false
	}
	collation := e.Collation
	switch e.Op {
	case And, Or, Not, IsNull, IsTrue, Coalesce:
	case Relabel:
		if !e.Type.Comparable(e.Args[0].Type) {
			return true
		}
	case Call, In, Same:
		if Mirrored[e.Func.NativeName()] == "" {
			return true
		}
		collation = e.InputCollation
	default:
		return true
	}
	return slices.ContainsFunc(e.Args, func(arg *Expr) bool {
		recollated := e.Op != IsNull && arg.Collation != nil && arg.Collation.Nondeterministic && arg.Collation != collation
		return recollated || arg.TellsApart(among)
	})
}

// TellsTwinsApart is TellsApart for every column.
func (e *Expr) TellsTwinsApart() bool { return e.TellsApart(func(*Column) bool { return true }) }

// Fenced returns n under a fence, if any of the keys that it groups or partitions by has twins.
func Fenced(n Node, keys []*Column) Node {
	if !slices.ContainsFunc(keys, (*Column).HasTwins) {
		return n
	}
	return &Limit{Input: n, Count: NewNull(value.Int8), Offset: NewInt(value.Int8, 0), Fence: true}
}
