package algebra

import (
	"hash/maphash"
	"slices"

	"pgsmj/internal/base/value"
)

// ExprSet is a set of expressions, in which those that are Equal are one.
type ExprSet map[uint64][]*Expr

// NewExprSet returns the set of some expressions.
func NewExprSet(exprs []*Expr) ExprSet {
	set := make(ExprSet, len(exprs))
	for _, e := range exprs {
		hash := e.hash()
		set[hash] = append(set[hash], e)
	}
	return set
}

// Has reports whether the set has an expression that equals e.
func (s ExprSet) Has(e *Expr) bool { return slices.ContainsFunc(s[e.hash()], e.Equal) }

var exprSeed = maphash.MakeSeed()

// hash is the same for expressions that are Equal.
func (e *Expr) hash() uint64 {
	const multiplier = 0x9e3779b97f4a7c15
	hash := uint64(e.Op) + maphash.Comparable(exprSeed, e.Column)
	switch {
	case e.Op != Const || e.Value.Null:
	case e.Type.Layout == value.IntLayout:
		hash += uint64(e.Value.Int)
	case e.Type.Layout == value.BytesLayout:
		hash += maphash.Bytes(exprSeed, e.Value.Bytes)
	default:
		v := value.NewVector(e.Type, 1)
		v.Set(0, e.Value)
		hash += maphash.Bytes(exprSeed, value.AppendRow(nil, []*value.Vector{v}, 0))
	}
	for _, arg := range e.Args {
		hash = hash*multiplier + arg.hash()
	}
	return hash
}
