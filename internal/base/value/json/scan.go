// Package json works on the text of json and jsonb values, without building a tree.
//
// A json value is any text that Validate accepts. A jsonb value is canonical text, as a Normalizer writes it and
// PostgreSQL prints it: keys are unique and ordered by length and then bytes, strings have the fewest escapes, numbers
// have no exponent, and one space follows each colon and comma. Every part of canonical text is canonical too.
//
// Only Validate and Normalizer check their input. The rest trust that it is valid, and has no space around it.
package json

import "bytes"

// Kind is the type of a JSON value. The constants are in jsonb's order.
type Kind uint8

const (
	Null Kind = iota
	String
	Number
	Boolean
	Array
	Object
)

// String returns the name that json_typeof gives k.
func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "array", "object"}[k]
}

// Scalar reports whether k is neither an array nor an object.
func (k Kind) Scalar() bool { return k < Array }

// KindOf returns the kind of the value that starts v.
func KindOf(v []byte) Kind {
	switch v[0] {
	case 'n':
		return Null
	case '"':
		return String
	case 't', 'f':
		return Boolean
	case '[':
		return Array
	case '{':
		return Object
	}
	return Number
}

// Trim returns a json value without the space around it.
func Trim(text []byte) []byte { return bytes.Trim(text, " \t\r\n") }

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// stringSize returns the size of the string that starts text, with its quotes.
func stringSize(text []byte) int {
	for i := 1; ; i++ {
		switch text[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
}

// valueSize returns the size of the value that starts text.
func valueSize(text []byte) int {
	switch KindOf(text) {
	case String:
		return stringSize(text)
	case Array, Object:
		return containerSize(text)
	}
	for i, c := range text {
		if c == ',' || c == ']' || c == '}' || isSpace(c) {
			return i
		}
	}
	return len(text)
}

func containerSize(text []byte) int {
	for i, depth := 0, 0; ; i++ {
		switch text[i] {
		case '"':
			i += stringSize(text[i:]) - 1
		case '[', '{':
			depth++
		case ']', '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
}

// Cursor steps through the elements of an array or the members of an object. Its fields alias the container.
type Cursor struct {
	Key   []byte // as written, in quotes; nil in an array
	Value []byte

	rest   []byte
	object bool
}

// Items returns a cursor before the first item of an array or an object.
func Items(container []byte) Cursor {
	return Cursor{rest: container[1:], object: container[0] == '{'}
}

// Next moves to the next item, and reports whether there is one.
func (c *Cursor) Next() bool {
	rest := skipSeparators(c.rest)
	if rest[0] == ']' || rest[0] == '}' {
		return false
	}
	if c.object {
		size := stringSize(rest)
		c.Key, rest = rest[:size:size], skipSeparators(rest[size:])
	}
	size := valueSize(rest)
	c.Value, c.rest = rest[:size:size], rest[size:]
	return true
}

func skipSeparators(text []byte) []byte {
	for text[0] == ',' || text[0] == ':' || isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

// Len returns the number of items in an array or an object.
func Len(container []byte) (n int) {
	for items := Items(container); items.Next(); {
		n++
	}
	return n
}

// Member returns the value of the last member called name, or nil if there is none or v is not an object.
func Member(v, name []byte) (found []byte) {
	if KindOf(v) != Object {
		return nil
	}
	for members := Items(v); members.Next(); {
		if Spells(members.Key, name) {
			found = members.Value
		}
	}
	return found
}

// Element returns an element, counting from the end if index is negative, or nil if there is none or v is not an array.
func Element(v []byte, index int) []byte {
	if KindOf(v) != Array {
		return nil
	}
	if index < 0 {
		index += Len(v)
	}
	for elements := Items(v); index >= 0 && elements.Next(); index-- {
		if index == 0 {
			return elements.Value
		}
	}
	return nil
}
