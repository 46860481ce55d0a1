package value

import (
	"bytes"
	"cmp"

	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/numeric"
)

// Order is implemented by the Codec of a BytesLayout type whose values can be sorted. A nil collator orders any text in
// them by its bytes.
type Order interface {
	// Compare returns -1, 0 or 1.
	Compare(a, b []byte, c *collate.Collator) int
	// AppendKey appends bytes that are in Compare's order, equal for equal values, and a prefix of no other value's. It is
	// used only if c is nil or has keys.
	AppendKey(dst, b []byte, c *collate.Collator) []byte
}

// order returns nil for a type that has no Order. Text has none: it is too hot to go through an interface.
func (t *Type) order() Order {
	if t.Opaque() {
		if order, has := opaqueOrders[t.OID]; has {
			return order
		}
	}
	order, _ := t.Codec.(Order)
	return order
}

// compareKeys is Compare for an Order that has no text to collate, and no quicker way.
func compareKeys[O Order](order O, a, b []byte) int {
	keys := borrowComparer()
	defer keys.release()
	keys.a.buffer, keys.b.buffer = order.AppendKey(keys.a.buffer[:0], a, nil), order.AppendKey(keys.b.buffer[:0], b, nil)
	return bytes.Compare(keys.a.buffer, keys.b.buffer)
}

func (t *Type) isText() bool {
	return t == Text || t == Varchar || t == Bpchar || t == Name || t == Unknown
}

// Orderable reports whether a Key can hold t's values, and NewComparer compare them.
func (t *Type) Orderable() bool {
	return !t.Holds(func(t *Type) bool {
		return t.Layout == BytesLayout && t.order() == nil && !t.isText() && t != Bytea && t != UUID
	})
}

// NewComparer returns a function that yields -1, 0 or 1 for two values of an Orderable type, neither of them NULL.
func NewComparer(t *Type, c *collate.Collator) func(a *Vector, i int, b *Vector, j int) int {
	t = t.Underlying()
	switch t.Layout {
	case IntLayout:
		return func(a *Vector, i int, b *Vector, j int) int { return cmp.Compare(a.Ints[i], b.Ints[j]) }
	case NumericLayout:
		return func(a *Vector, i int, b *Vector, j int) int { return numeric.Compare(a.Numerics[i], b.Numerics[j]) }
	}
	return func(a *Vector, i int, b *Vector, j int) int { return t.compare(a, i, b, j, c) }
}

func (t *Type) compare(a *Vector, i int, b *Vector, j int, c *collate.Collator) int {
	switch t.Layout {
	case IntLayout:
		return cmp.Compare(a.Ints[i], b.Ints[j])
	case FloatLayout:
		return CompareFloats(a.Floats[i], b.Floats[j])
	case NumericLayout:
		return numeric.Compare(a.Numerics[i], b.Numerics[j])
	case IntervalLayout:
		return datetime.CompareIntervals(a.Intervals[i], b.Intervals[j])
	}
	return t.CompareBytes(a.Bytes[i], b.Bytes[j], c)
}

// CompareBytes returns -1, 0 or 1 for two values of an Orderable type with BytesLayout.
func (t *Type) CompareBytes(a, b []byte, c *collate.Collator) int {
	if t == Bpchar {
		a, b = TrimPadding(a), TrimPadding(b)
	}
	if t.isText() && c != nil {
		return c.Compare(a, b)
	}
	if order := t.order(); order != nil {
		return order.Compare(a, b, c)
	}
	return bytes.Compare(a, b)
}

// BytesComparer returns CompareBytes for one collator, with the choices made once.
func (t *Type) BytesComparer(c *collate.Collator) func(a, b []byte) int {
	if c == nil && t != Bpchar && t.order() == nil {
		return bytes.Compare
	}
	return func(a, b []byte) int { return t.CompareBytes(a, b, c) }
}
