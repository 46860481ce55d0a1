package json

import (
	"bytes"
	"strconv"

	"pgsmj/internal/base/pgerr"
)

// appendItem continues the container that is open at the end of dst. An element has no key.
func appendItem(dst, key, v []byte) []byte {
	if last := dst[len(dst)-1]; last != '[' && last != '{' {
		dst = append(dst, ", "...)
	}
	if key != nil {
		dst = append(append(dst, key...), ": "...)
	}
	return append(dst, v...)
}

func appendClosing(dst, container []byte) []byte { return append(dst, container[len(container)-1]) }

// AppendWithout appends a jsonb container less the items that drop picks.
func AppendWithout(dst, container []byte, drop func(index int, item Cursor) bool) []byte {
	dst = append(dst, container[0])
	for i, items := 0, Items(container); items.Next(); i++ {
		if !drop(i, items) {
			dst = appendItem(dst, items.Key, items.Value)
		}
	}
	return appendClosing(dst, container)
}

// AppendWithoutNulls appends a jsonb value less the members, at any depth, that are null.
func AppendWithoutNulls(dst, v []byte) []byte {
	if KindOf(v).Scalar() {
		return append(dst, v...)
	}
	dst = append(dst, v[0])
	for items := Items(v); items.Next(); {
		if items.Key == nil || KindOf(items.Value) != Null {
			dst = AppendWithoutNulls(appendItem(dst, items.Key, nil), items.Value)
		}
	}
	return appendClosing(dst, v)
}

// AppendJoined appends a || b, which has yet to be normalized: the members of two objects, or else an array in which
// what is not an array counts as one element.
func AppendJoined(dst, a, b []byte) []byte {
	kind, brackets := Array, "[]"
	if KindOf(a) == Object && KindOf(b) == Object {
		kind, brackets = Object, "{}"
	}
	dst = append(dst, brackets[0])
	for _, v := range [...][]byte{a, b} {
		if KindOf(v) == kind {
			v = v[1 : len(v)-1]
		}
		if len(v) > 0 {
			dst = appendItem(dst, nil, v)
		}
	}
	return append(dst, brackets[1])
}

// ParseIndex reads a step of a path as an array's index.
func ParseIndex(step []byte) (index int, ok bool) {
	n, err := strconv.ParseInt(string(bytes.TrimLeft(step, " \t\n\v\f\r")), 10, 32)
	return int(n), err == nil
}

// Edit replaces, adds or removes the item at the end of a path.
type Edit struct {
	Path   [][]byte
	Nulls  []bool // which steps are NULL; that is an error only for a step that is reached
	Value  []byte // nil removes the item
	Create bool   // the item is added if only the last step is missing
	// Insert keeps the element that is there, and puts the new one before it, or else After it. It refuses to replace a member.
	Insert, After bool
}

// Append appends the edited jsonb value, which has yet to be normalized. The path must not be empty.
func (e *Edit) Append(dst, v []byte) ([]byte, error) { return e.appendFrom(dst, v, 0) }

func (e *Edit) appendFrom(dst, v []byte, level int) (_ []byte, err error) {
	if e.Nulls[level] {
		return nil, pgerr.New(pgerr.NullValueNotAllowed, "path element at position %d is null", level+1)
	}
	if KindOf(v).Scalar() {
		return append(dst, v...), nil
	}
	step, last, inArray := e.Path[level], level == len(e.Path)-1, KindOf(v) == Array
	index, toCreate := 0, last && e.Create
	dst = append(dst, v[0])
	if inArray {
		var ok bool
		index, ok = ParseIndex(step)
		if !ok {
			return nil, pgerr.New(pgerr.InvalidTextRepresentation,
				`path element at position %d is not an integer: "%s"`, level+1, step)
		}
		if index < 0 {
			index += Len(v)
		}
		if index < 0 && toCreate {
			dst, toCreate = appendItem(dst, nil, e.Value), false
		}
	}
	for i, items := 0, Items(v); items.Next(); i++ {
		switch {
		case inArray && i != index || !inArray && !items.Called(step):
			dst = appendItem(dst, items.Key, items.Value)
		case !last:
			dst, err = e.appendFrom(appendItem(dst, items.Key, nil), items.Value, level+1)
			if err != nil {
				return nil, err
			}
		case e.Insert && !inArray:
			return nil, pgerr.New(pgerr.InvalidParameterValue, "cannot replace existing key").
				WithHint("Try using the function jsonb_set to replace key value.")
		case e.Insert && e.After:
			dst, toCreate = appendItem(appendItem(dst, nil, items.Value), nil, e.Value), false
		case e.Insert:
			dst, toCreate = appendItem(appendItem(dst, nil, e.Value), nil, items.Value), false
		case e.Value != nil:
			dst, toCreate = appendItem(dst, items.Key, e.Value), false
		}
	}
	if toCreate {
		dst = appendItem(dst, nil, nil)
		if !inArray {
			dst = append(AppendString(dst, step), ':')
		}
		dst = append(dst, e.Value...)
	}
	return appendClosing(dst, v), nil
}
