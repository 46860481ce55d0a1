package value

import "encoding/binary"

// This file reads and writes an array a part at a time, so that a long one is never unpacked whole.

// ArrayLength returns how many elements an array has.
func ArrayLength(data []byte) int {
	return ElementCount(AppendDimensions(make([]Dimension, 0, MaxDimensions), data))
}

// ReadElementBatches is ReadElements for BatchRows elements at a time. It calls visit after each, and stops at its first error.
func ReadElementBatches(data []byte, elements *Vector, visit func() error) error {
	left := ArrayLength(data)
	for data = data[elementsStart(data):]; left > 0; left -= elements.Len() {
		elements.Resize(min(left, BatchRows))
		for i := range elements.Nulls {
			var part []byte
			part, data = cutPart(data)
			readPart(elements, i, part)
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return nil
}

// NewList returns an array of one dimension, which is not valid until AppendToList has given it an element.
func NewList(element *Type) []byte {
	list := appendArrayHeader(nil, []Dimension{{Length: 1, Lower: 1}}, element)
	binary.BigEndian.PutUint32(list[arrayHeaderSize:], 0)
	return list
}

// AppendToList adds a row of v to an array that NewList began.
func AppendToList(list []byte, v *Vector, row int) []byte {
	binary.BigEndian.PutUint32(list[arrayHeaderSize:], binary.BigEndian.Uint32(list[arrayHeaderSize:])+1)
	if v.Nulls[row] {
		markNulls(list)
	}
	return appendPart(list, v, row)
}
