package algebra

import (
	"bytes"
	"slices"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// Op is the kind of an expression. Each says below which of Expr's fields it uses.
type Op uint8

const (
	ColumnRef Op = iota // Column
	Const               // Value
	Param               // Index, from 0
	Call                // Func(Args...)
	Relabel             // Args[0] as another type with the same representation, or with another collation
	ConvertIO           // Args[0] written as text and read back as Type
	And                 // Args...
	Or                  // Args...
	Not                 // Args[0]
	IsNull              // Args[0]
	IsTrue              // Args[0]; never NULL
	Same                // Args[0] IS NOT DISTINCT FROM Args[1], by the operator Func
	NullIf              // NULL if Func(Args[0], Args[1]), else Args[0]
	In                  // Func(Args[0], x) for any x of Args[1:]
	Case                // Args are condition, result, condition, result, … and the default
	Coalesce            // Args...
	Extreme             // the argument that is Func (< or >) all others, ignoring NULLs
	With                // Args[1], in which Subject stands for Args[0], computed once
	Subject             // see With

	Row       // a composite or record with the fields Args
	Field     // field number Index, from 0, of Args[0]
	Array     // ARRAY[Args...]
	Subscript // the element of the array Args[0] at Args[1:]
	Slice     // the part of the array Args[0] between Args[1] and Args[2], and so on for each dimension
	AnyOf     // Func(Args[0], x) for any element x of the array Args[1]
	AllOf     // Func(Args[0], x) for every element x of the array Args[1]
	MapArray  // the array Args[0] with each element replaced by Args[1], in which Subject stands for it
	Reduce    // the aggregate Func over the elements of the arrays Args, taken in step
	Spooled   // the one value that Definition holds, or NULL if it has no row

	Attempt // Args[0], or NULL where that raises an error about its data
	Failure // that error of Args[0], as a bytea, or NULL
	Checked // the Attempt in Args[0], unless Args[1] has its Failure, which is raised

	// The rest are computed by plan nodes, or turned into them before a query runs.

	Aggregate  // Func, with Aggregation, which says what Args are
	WindowCall // like Aggregate, over a window
	Exists     // Plan returns a row
	Any        // Args[0] holds for some row of Plan, whose columns it reads
	Scalar     // Column, of the only row that Plan returns

	// Late is a runtime filter: a condition on a scan that is not known until the query runs. It only saves work, since the rows
	// that fail it would be dropped further on. If Definition is set, it waits for that list of keys, and Args[0] is key = NULL.
	// Otherwise Args[0] is a condition that waits for its Spooled values. Value.Float is its likely selectivity.
	Late
)

// Nowhere is the location of an expression that is not in the statement's text.
const Nowhere int32 = -1

// Expr is a typed scalar expression. It is immutable once built, so subexpressions may be shared.
type Expr struct {
	Op     Op
	Type   *value.Type
	Typmod int32
	Args   []*Expr

	Column      *Column
	Value       value.Datum
	Index       int
	Func        *Function
	Aggregation *Aggregation
	Plan        Node
	Definition  *Definition
	// Keys, if set, returns those of a constant array's elements. They are made once, for all who search it.
	Keys func() *KeySet
	// Variadic says that a call's last argument is an array of the variadic ones.
	Variadic bool
	// Stable says that a constant was computed from a stable function, so that PostgreSQL would not know it while planning.
	Stable bool

	// Collation is the result's, and InputCollation the one that Func works under. Either is nil if no text is involved,
	// or if two implicit collations conflict. Explicit says that Collation comes from a COLLATE clause.
	Collation, InputCollation *collate.Collation
	Explicit                  bool

	Location int32 // byte offset in the statement, for errors
}

func NewConst(t *value.Type, d value.Datum) *Expr {
	return &Expr{Op: Const, Type: t, Typmod: value.NoTypmod, Value: d, Location: Nowhere}
}

func NewNull(t *value.Type) *Expr { return NewConst(t, value.Datum{Null: true}) }

func NewBool(b bool) *Expr { return NewConst(value.Bool, value.Datum{Int: value.Truth(b)}) }

func NewInt(t *value.Type, n int64) *Expr { return NewConst(t, value.Datum{Int: n}) }

// NewExpr returns an expression with no type modifier or collation.
func NewExpr(op Op, t *value.Type, args ...*Expr) *Expr {
	return &Expr{Op: op, Type: t, Typmod: value.NoTypmod, Args: args, Location: Nowhere}
}

// NewCall returns a call of a function that is neither polymorphic nor collation-sensitive.
func NewCall(f *Function, args ...*Expr) *Expr {
	e := NewExpr(Call, f.Result, args...)
	e.Func = f
	return e
}

// NewPredicate returns a boolean expression.
func NewPredicate(op Op, args ...*Expr) *Expr { return NewExpr(op, value.Bool, args...) }

// Conjunction returns the AND of the conditions, or nil for none.
func Conjunction(conditions []*Expr) *Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return NewPredicate(And, conditions...)
}

// Conjuncts returns the terms that must all hold for e to hold.
func (e *Expr) Conjuncts() []*Expr {
	if e.Op != And {
		return []*Expr{e}
	}
	var terms []*Expr
	for _, arg := range e.Args {
		terms = append(terms, arg.Conjuncts()...)
	}
	return terms
}

// IsNullConst reports whether e is the constant NULL.
func (e *Expr) IsNullConst() bool { return e.Op == Const && e.Value.Null }

// IsBool reports whether e is the constant b.
func (e *Expr) IsBool(b bool) bool {
	return e.Op == Const && e.Type == value.Bool && !e.Value.Null && e.Value.Int == value.Truth(b)
}

// IsVolatile reports whether evaluating e twice may give two results.
func (e *Expr) IsVolatile() bool { return e.Contains((*Expr).CallsVolatile) }

// IsSubquery reports whether e itself, and not an argument of it, has a Plan.
func (e *Expr) IsSubquery() bool { return e.Plan != nil }

// HasSubquery reports whether any part of e is a subquery.
func (e *Expr) HasSubquery() bool { return e.Contains((*Expr).IsSubquery) }

// CallsVolatile reports whether e itself, and not an argument of it, calls a volatile function.
func (e *Expr) CallsVolatile() bool { return e.Func != nil && e.Func.Volatility == Volatile }

// WithArgs returns e with other arguments.
func (e Expr) WithArgs(args ...*Expr) *Expr {
	e.Args = args
	return &e
}

// Contains reports whether any part of e satisfies test. It does not look inside subqueries' plans.
func (e *Expr) Contains(test func(*Expr) bool) bool { return e.Find(test) != nil }

// Find returns the first part of e that satisfies test, outermost first, or nil.
func (e *Expr) Find(test func(*Expr) bool) *Expr {
	if test(e) {
		return e
	}
	for _, arg := range e.Args {
		if found := arg.Find(test); found != nil {
			return found
		}
	}
	return nil
}

// Walk visits every part of e, outermost first.
func (e *Expr) Walk(visit func(*Expr)) {
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Replace returns e with each outermost part for which replace gives a non-nil result replaced by it.
func (e *Expr) Replace(replace func(*Expr) *Expr) *Expr {
	if replaced := replace(e); replaced != nil {
		return replaced
	}
	result := e // It is copied at the first argument that changes.
	for i, arg := range e.Args {
		if replaced := arg.Replace(replace); replaced != arg {
			if result == e {
				result = e.WithArgs(slices.Clone(e.Args)...)
			}
			result.Args[i] = replaced
		}
	}
	return result
}

// Body returns a With's result, with its subject written out wherever it is used.
func (e *Expr) Body() *Expr {
	return e.Args[1].Replace(func(part *Expr) *Expr {
		switch part.Op {
		case Subject:
			return e.Args[0]
		case With, MapArray: // Its second argument has a subject of its own.
			return part.WithArgs(e.WithArgs(e.Args[0], part.Args[0]).Body(), part.Args[1])
		}
		return nil
	})
}

// Equal reports whether e and other compute the same thing in the same way.
func (e *Expr) Equal(other *Expr) bool {
	if e == other {
		return true
	}
	return e.Op == other.Op && e.Type == other.Type && e.Column == other.Column && e.Index == other.Index &&
		e.Func == other.Func && e.Plan == other.Plan && e.InputCollation == other.InputCollation &&
		(e.Op != Relabel || e.Collation == other.Collation) &&
		(e.Op != Const || sameDatum(e.Type, e.Value, other.Value)) &&
		e.Aggregation.Equal(other.Aggregation) && e.Definition == other.Definition && e.Variadic == other.Variadic &&
		slices.EqualFunc(e.Args, other.Args, (*Expr).Equal)
}

// sameDatum compares representations: 1.0 and 1.00 are equal values, but different constants.
func sameDatum(t *value.Type, a, b value.Datum) bool {
	switch {
	case a.Null || b.Null:
		return a.Null == b.Null
	case t.Layout == value.IntLayout:
		return a.Int == b.Int
	case t.Layout == value.BytesLayout:
		return bytes.Equal(a.Bytes, b.Bytes)
	}
	v := value.NewVector(t, 2)
	v.Set(0, a)
	v.Set(1, b)
	columns := []*value.Vector{v}
	return bytes.Equal(value.AppendRow(nil, columns, 0), value.AppendRow(nil, columns, 1))
}

// TypesOf returns the expressions' types.
func TypesOf(exprs []*Expr) []*value.Type {
	return Map(exprs, func(e *Expr) *value.Type { return e.Type })
}

// Plain returns e without the relabelings around it, which change no value.
func (e *Expr) Plain() *Expr {
	for e.Op == Relabel {
		e = e.Args[0]
	}
	return e
}

// Unwidened returns e without the casts that leave a value's key as it was, such as from int4 to int8.
func (e *Expr) Unwidened() *Expr {
	for len(e.Args) == 1 && e.Type.Comparable(e.Args[0].Type) &&
		(e.Op == Relabel || e.Op == Call && e.Func.Cast && e.Type.Size > e.Args[0].Type.Size && e.Args[0].Type.Size > 0) {
		e = e.Args[0]
	}
	return e
}

// Elements returns those of a constant array, or nil for any other expression.
func (e *Expr) Elements() *value.Vector {
	if e.Op != Const || e.Value.Null || !e.Type.IsArray() {
		return nil
	}
	elements := &value.Vector{Type: e.Type.Element.Underlying()}
	value.ReadElements(e.Value.Bytes, elements)
	return elements
}

// Mirrored has, for each comparison operator, the one that says the same of its arguments in the other order.
var Mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
