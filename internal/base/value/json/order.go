package json

import (
	"bytes"
	"cmp"

	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/base/value/numeric"
)

// Compare orders two jsonb values, and returns -1, 0 or 1: by kind, then containers by their length, then item by
// item. Strings and keys follow c, which in PostgreSQL is the database's default; nil stands for their bytes.
func Compare(a, b []byte, c *collate.Collator) int {
	if bytes.Equal(a, b) {
		return 0
	}
	switch {
	case sortsFirst(a):
		return -1
	case sortsFirst(b):
		return 1
	}
	return compareNested(a, b, c)
}

// sortsFirst singles out the empty array, which PostgreSQL puts before the scalars unless it is nested.
func sortsFirst(v []byte) bool { return string(v) == "[]" }

func compareNested(a, b []byte, c *collate.Collator) int {
	kind := KindOf(a)
	switch {
	case kind != KindOf(b):
		return cmp.Compare(kind, KindOf(b))
	case bytes.Equal(a, b):
		return 0
	case kind == Boolean:
		return cmp.Compare(a[0], b[0])
	case kind == Number:
		return numeric.Compare(NumberOf(a), NumberOf(b))
	case kind == String && c == nil:
		return bytes.Compare(Unquote(nil, a), Unquote(nil, b))
	case kind == String:
		return c.Compare(Unquote(nil, a), Unquote(nil, b))
	}
	order := cmp.Compare(Len(a), Len(b))
	for x, y := Items(a), Items(b); order == 0 && x.Next() && y.Next(); {
		if kind == Object {
			order = compareNested(x.Key, y.Key, c)
		}
		if order == 0 {
			order = compareNested(x.Value, y.Value, c)
		}
	}
	return order
}

// NumberOf returns the value of a jsonb number.
func NumberOf(v []byte) numeric.Numeric {
	n, _ := numeric.Parse(v) // canonical text is what a numeric printed
	return n
}
