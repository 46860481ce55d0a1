package json

import (
	"bytes"

	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/base/value/numeric"
)

// A key has a byte for each value's kind, and then a scalar's own key, or a container's length and the keys of its items.
//
// A collator that has no keys gets an uncollated key, in which the strings are still text. Comparing the values themselves
// would take a pass over both, just to count their items. Two keys are read only as far as they agree. If they first differ
// within a string, the collator decides, and otherwise their bytes do. Marks that occur nowhere else show where the strings are:
//
//	["ab", 7]    Array 2    String textStart a b scalarEnd    Number 7 scalarEnd
//
// UTF-8 has no such bytes, a length has seven bits to a byte, and in a number's key they are escaped.
const (
	escape    = 0xFD
	textStart = 0xFE
	scalarEnd = 0xFF

	lengthSize = 5
)

// AppendKey appends bytes that sort as Compare does, and are a prefix of no other key. c must be nil or have keys.
func AppendKey(dst, v []byte, c *collate.Collator) []byte {
	w := keyWriter{key: dst, collator: c}
	return w.document(v)
}

// AppendUncollatedKey appends a key for CompareUncollatedKeys.
func AppendUncollatedKey(dst, v []byte) []byte {
	w := keyWriter{key: dst, uncollated: true}
	return w.document(v)
}

// keyWriter makes a key in one pass over a value, however deep that is.
type keyWriter struct {
	key        []byte
	collator   *collate.Collator
	uncollated bool
}

func (w *keyWriter) document(v []byte) []byte {
	if sortsFirst(v) {
		return append(w.key, 0)
	}
	w.value(v)
	return w.key
}

// value writes the value that starts text, and returns what follows it.
func (w *keyWriter) value(text []byte) []byte {
	kind := KindOf(text)
	w.key = append(w.key, 1+byte(kind))
	if !kind.Scalar() {
		return w.container(text[1:], kind)
	}
	size := valueSize(text)
	switch kind {
	case String:
		w.text(Unquote(nil, text[:size]))
	case Number:
		w.number(NumberOf(text[:size]))
	default:
		w.key = append(w.key, text[0])
	}
	return text[size:]
}

func (w *keyWriter) container(text []byte, kind Kind) []byte {
	at, length := len(w.key), 0
	w.key = append(w.key, make([]byte, lengthSize)...)
	for text = skipSeparators(text); text[0] != ']' && text[0] != '}'; length++ {
		if kind == Object {
			text = skipSeparators(w.value(text))
		}
		text = skipSeparators(w.value(text))
	}
	for i := range lengthSize {
		w.key[at+lengthSize-1-i] = byte(length >> (7 * i) & 0x7F)
	}
	return text[1:]
}

func (w *keyWriter) text(text []byte) {
	switch {
	case w.uncollated:
		w.key = append(append(append(w.key, textStart), text...), scalarEnd)
	case w.collator == nil:
		w.key = append(append(w.key, text...), 0)
	default:
		w.key = w.collator.AppendKey(w.key, text)
	}
}

func (w *keyWriter) number(n numeric.Numeric) {
	if !w.uncollated {
		w.key = n.AppendKey(w.key)
		return
	}
	var room [32]byte
	for _, b := range n.AppendKey(room[:0]) {
		if b >= escape {
			w.key = append(w.key, escape)
			b -= escape
		}
		w.key = append(w.key, b)
	}
	w.key = append(w.key, scalarEnd)
}

// CompareUncollatedKeys orders two keys as Compare does their values. c must be deterministic.
func CompareUncollatedKeys(a, b []byte, c *collate.Collator) int {
	shared := sharedLength(a, b)
	start := shared
	for start > 0 && a[start-1] < textStart {
		start--
	}
	if start == 0 || a[start-1] == scalarEnd {
		return bytes.Compare(a[shared:], b[shared:])
	}
	a, b = a[start:], b[start:]
	return c.Compare(a[:bytes.IndexByte(a, scalarEnd)], b[:bytes.IndexByte(b, scalarEnd)])
}

// sharedLength returns how many bytes a and b begin with alike.
func sharedLength(a, b []byte) (n int) {
	const stride = 256
	size := min(len(a), len(b))
	for n+stride <= size && bytes.Equal(a[n:n+stride], b[n:n+stride]) {
		n += stride
	}
	for n < size && a[n] == b[n] {
		n++
	}
	return n
}
