package json

import "bytes"

// Contains reports whether a jsonb value has all that part has, as the operator @> does. That can take the product of their
// sizes, so it gives up, with any answer, once stopped says so.
func Contains(v, part []byte, stopped func() bool) bool {
	stop := stopper(stopped)
	if KindOf(v) == Array && KindOf(part).Scalar() { // only at the top level
		return stop.someElementContains(v, part)
	}
	return stop.containsNested(v, part)
}

// stopper says whether a search is to give up.
type stopper func() bool

func (stop stopper) containsNested(v, part []byte) bool {
	kind := KindOf(v)
	switch {
	case kind != KindOf(part):
		return false
	case kind == Number:
		return compareNested(v, part, nil) == 0
	case kind.Scalar():
		return bytes.Equal(v, part)
	case kind == Object:
		return stop.containsMembers(v, part)
	}
	for wanted := Items(part); wanted.Next(); {
		if stop() || !stop.someElementContains(v, wanted.Value) {
			return false
		}
	}
	return true
}

func (stop stopper) someElementContains(array, part []byte) bool {
	for elements := Items(array); elements.Next(); {
		if stop.containsNested(elements.Value, part) {
			return true
		}
	}
	return false
}

// containsMembers needs one pass, since both objects have their keys in the same order.
func (stop stopper) containsMembers(object, part []byte) bool {
	members := Items(object)
	for wanted := Items(part); wanted.Next(); {
		for !bytes.Equal(members.Key, wanted.Key) {
			if !members.Next() {
				return false
			}
		}
		if !stop.containsNested(members.Value, wanted.Value) {
			return false
		}
	}
	return true
}

// Has reports whether name is a key of an object, a string in an array, or the string v itself, as the operator ? does.
func Has(v, name []byte) bool {
	if KindOf(v).Scalar() {
		return KindOf(v) == String && Spells(v, name)
	}
	for items := Items(v); items.Next(); {
		if items.Called(name) {
			return true
		}
	}
	return false
}

// Called reports whether the item is a member with name as its key, or an element that is that string.
func (c *Cursor) Called(name []byte) bool {
	if c.object {
		return Spells(c.Key, name)
	}
	return KindOf(c.Value) == String && Spells(c.Value, name)
}
