package stored

import (
	"encoding/binary"
	"runtime"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
	"pgsmj/spillstore"
)

// A block's checksum finds damage on the disk. A block that passes it and is still malformed must not reach the operators either,
// which trust the sizes inside a value.

// maxScale is the most decimals that a numeric has.
const maxScale = 16383

// splitBlock sets each of columns to its part of a block, and returns the number of rows, of which the whole run has maxRows.
func splitBlock(data []byte, columns [][]byte, maxRows int64) (rows int, err error) {
	count, size := binary.Uvarint(data)
	if size <= 0 || count == 0 || count > uint64(maxRows) {
		return 0, spillstore.ErrDamaged
	}
	rest := data[size:]
	for i := range columns {
		var ok bool
		columns[i], rest, ok = cut(rest)
		if !ok || uint64(len(columns[i])) < count { // Each value takes a byte at least.
			return 0, spillstore.ErrDamaged
		}
	}
	if len(rest) > 0 {
		return 0, spillstore.ErrDamaged
	}
	return int(count), nil
}

// readColumn is value.ReadColumn for bytes that may be malformed.
func readColumn(src []byte, v *value.Vector) (rest []byte, err error) {
	// Go checks each index anyway. Checking them beforehand as well would slow every scan.
	defer func() {
		failure := recover()
		if _, outOfRange := failure.(runtime.Error); outOfRange {
			err = spillstore.ErrDamaged
		} else if failure != nil {
			panic(failure)
		}
	}()
	rest = value.ReadColumn(src, v)
	if !isWellFormed(v) {
		return nil, spillstore.ErrDamaged
	}
	return rest, nil
}

// isWellFormed checks the values that have a structure of their own. It may index out of range.
func isWellFormed(v *value.Vector) bool {
	t := v.Type.Underlying()
	hasParts := t.IsArray() || t.Category == value.RangeCategory && !t.Opaque()
	if t.Layout != value.NumericLayout && t != value.UUID && !hasParts {
		return true
	}
	for row, null := range v.Nulls {
		switch {
		case null:
		case t.Layout == value.NumericLayout:
			if !isWellFormedNumeric(v.Numerics[row]) {
				return false
			}
		case !isFramed(t, v.Bytes[row]):
			return false
		}
	}
	return true
}

func isWellFormedNumeric(n numeric.Numeric) bool {
	if n.IsFinite() {
		return 0 <= n.Scale() && n.Scale() <= maxScale
	}
	return n.IsNaN() || numeric.Compare(n, numeric.Numeric{}) != 0
}

// The flags that start a range, and say which bounds follow.
const emptyRange, noLowerBound, noUpperBound = 0x01, 0x08, 0x10

// isFramed reports whether the counts and lengths in a value's binary form add up to its size.
func isFramed(t *value.Type, data []byte) bool {
	var parts int
	switch {
	case t.IsArray():
		const headerSize, dimensionSize = 12, 8
		count := binary.BigEndian.Uint32(data)
		if count > value.MaxDimensions {
			return false
		}
		dimensions := value.AppendDimensions(make([]value.Dimension, 0, value.MaxDimensions), data)
		if value.CheckDimensions(dimensions) != nil {
			return false
		}
		parts, data = value.ElementCount(dimensions), data[headerSize+dimensionSize*count:]
	case t.Category != value.RangeCategory:
		return t != value.UUID || len(data) == value.UUIDLength
	case t.Element.Category == value.RangeCategory: // a multirange
		parts, data = int(binary.BigEndian.Uint32(data)), data[4:]
	default:
		for _, absent := range []byte{noLowerBound, noUpperBound} {
			parts += int(value.Truth(data[0]&(emptyRange|absent) == 0))
		}
		data = data[1:]
	}
	for range parts {
		length := int32(binary.BigEndian.Uint32(data))
		data = data[4:]
		if length == -1 && t.IsArray() {
			continue
		}
		if !isFramed(t.Element.Underlying(), data[:length:length]) {
			return false
		}
		data = data[length:]
	}
	return len(data) == 0
}
