package value

import (
	"cmp"

	"pgsmj/internal/base/value/collate"
)

// partComparer compares parts. NULL equals NULL, and is greater than any value.
type partComparer struct{ a, b *cell }

func borrowComparer() partComparer { return partComparer{borrowCell(), borrowCell()} }

func (p partComparer) release() {
	p.a.release()
	p.b.release()
}

func (p partComparer) compare(t *Type, a, b []byte, c *collate.Collator) int {
	if a == nil || b == nil {
		return int(Truth(a == nil) - Truth(b == nil))
	}
	return t.Underlying().compare(p.a.load(t, a), 0, p.b.load(t, b), 0, c)
}

// appendKey appends a part's key, which never starts with 0x00.
func (c *cell) appendKey(dst []byte, t *Type, part []byte, collator *collate.Collator) []byte {
	field := KeyField{Collator: collator}
	return field.append(dst, c.load(t, part), 0)
}

// Compare orders arrays by their elements, and only then by their shapes.
func (a arrayCodec) Compare(x, y []byte, c *collate.Collator) int {
	parts := borrowComparer()
	defer parts.release()
	xs, ys := x[elementsStart(x):], y[elementsStart(y):]
	for len(xs) > 0 && len(ys) > 0 {
		var p, q []byte
		p, xs = cutPart(xs)
		q, ys = cutPart(ys)
		if order := parts.compare(a.element, p, q, c); order != 0 {
			return order
		}
	}
	if len(xs) != len(ys) {
		return cmp.Compare(len(xs), len(ys))
	}
	parts.a.buffer, parts.b.buffer = appendShapeKey(parts.a.buffer[:0], x), appendShapeKey(parts.b.buffer[:0], y)
	return Bytea.CompareBytes(parts.a.buffer, parts.b.buffer, nil)
}

// AppendKey appends each element's key, 0x00, and the shape's key.
func (a arrayCodec) AppendKey(dst, data []byte, collator *collate.Collator) []byte {
	c := borrowCell()
	defer c.release()
	for rest := data[elementsStart(data):]; len(rest) > 0; {
		var part []byte
		part, rest = cutPart(rest)
		dst = c.appendKey(dst, a.element, part, collator)
	}
	return appendShapeKey(append(dst, 0), data)
}

// appendShapeKey appends the number of dimensions, their lengths, and then their lower bounds.
func appendShapeKey(dst, array []byte) []byte {
	dims := AppendDimensions(make([]Dimension, 0, MaxDimensions), array)
	dst = append(dst, byte(len(dims)))
	for _, d := range dims {
		dst = appendIntKey(dst, int64(d.Length))
	}
	for _, d := range dims {
		dst = appendIntKey(dst, int64(d.Lower))
	}
	return dst
}

// Compare orders records field by field.
func (r recordCodec) Compare(x, y []byte, c *collate.Collator) int {
	parts := borrowComparer()
	defer parts.release()
	x, y = x[4:], y[4:]
	for _, f := range r.of.Fields {
		var p, q []byte
		p, x = cutField(x)
		q, y = cutField(y)
		if order := parts.compare(f.Type, p, q, f.collator(c)); order != 0 {
			return order
		}
	}
	return 0
}

// AppendKey appends each field's key.
func (r recordCodec) AppendKey(dst, data []byte, collator *collate.Collator) []byte {
	c := borrowCell()
	defer c.release()
	data = data[4:]
	for _, f := range r.of.Fields {
		var part []byte
		part, data = cutField(data)
		dst = c.appendKey(dst, f.Type, part, f.collator(collator))
	}
	return dst
}

func (f Field) sharesCollation(other Field) bool {
	byDefault := func(f Field) bool { return f.Collation == nil || f.Collation.IsDefault() }
	return f.Collation == other.Collation || byDefault(f) && byDefault(other)
}

// collator returns what orders a field of a record that is ordered under c. A nil c asks only for some order in which
// equal values meet, and bytes give one unless the collation is nondeterministic.
func (f Field) collator(c *collate.Collator) *collate.Collator {
	if f.Collation == nil || c == nil && !f.Collation.Nondeterministic {
		return c
	}
	own, _ := f.Collation.Collator() // OrderCollator or EqualityCollator has loaded it.
	return own
}
