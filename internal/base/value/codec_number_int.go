package value

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"pgsmj/internal/base/pgerr"
)

// numberSpace is what may surround a number's text.
const numberSpace = " \t\n\v\f\r"

func syntaxError(typeName string, text []byte) error {
	return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, typeName, text)
}

func integerRangeError(typeName string, text []byte) error {
	return pgerr.New(pgerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, typeName)
}

// cutNumberSign returns text without leading space and sign.
func cutNumberSign(text []byte) (rest []byte, negative bool) {
	text = bytes.TrimLeft(text, numberSpace)
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

// cutBasePrefix returns text without its 0x, 0o or 0b.
func cutBasePrefix(text []byte) (rest []byte, base uint64) {
	if len(text) >= 2 && text[0] == '0' {
		switch text[1] {
		case 'x', 'X':
			return text[2:], 16
		case 'o', 'O':
			return text[2:], 8
		case 'b', 'B':
			return text[2:], 2
		}
	}
	return text, 10
}

// firstDigitValue returns the value of text's first byte, if that is a digit in the base.
func firstDigitValue(text []byte, base uint64) (digit uint64, ok bool) {
	if len(text) == 0 {
		return 0, false
	}
	value, ok := hexDigitValue(text[0])
	return uint64(value), ok && uint64(value) < base
}

func onlyNumberSpace(text []byte) bool { return len(bytes.TrimLeft(text, numberSpace)) == 0 }

// integerCodec is for the signed integer of size bytes.
type integerCodec struct {
	name string
	size int
}

func (c *integerCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) error {
	rest, negative := cutNumberSign(text)
	rest, base := cutBasePrefix(rest)
	limit := uint64(1) << (8*c.size - 1)
	var magnitude uint64
	digits := 0
	for ; ; digits++ {
		next := rest
		if digits > 0 || base != 10 {
			next = bytes.TrimPrefix(rest, []byte("_"))
		}
		digit, ok := firstDigitValue(next, base)
		if !ok {
			break
		}
		if magnitude > limit/base {
			return integerRangeError(c.name, text)
		}
		magnitude, rest = magnitude*base+digit, next[1:]
	}
	switch {
	case digits == 0 || !onlyNumberSpace(rest):
		return syntaxError(c.name, text)
	case magnitude > limit || magnitude == limit && !negative:
		return integerRangeError(c.name, text)
	case negative:
		magnitude = -magnitude
	}
	v.Ints[row] = int64(magnitude)
	return nil
}

func (c *integerCodec) ParseBinary(v *Vector, row int, data []byte) error {
	switch {
	case len(data) != c.size:
		return wrongByteCount(len(data), c.size)
	case len(data) == 8:
		v.Ints[row] = int64(binary.BigEndian.Uint64(data))
	case len(data) == 4:
		v.Ints[row] = int64(int32(binary.BigEndian.Uint32(data)))
	default:
		v.Ints[row] = int64(int16(binary.BigEndian.Uint16(data)))
	}
	return nil
}

func (*integerCodec) AppendText(dst []byte, v *Vector, row int, _ *Settings) []byte {
	return strconv.AppendInt(dst, v.Ints[row], 10)
}

func (c *integerCodec) AppendBinary(dst []byte, v *Vector, row int) []byte {
	switch c.size {
	case 8:
		return binary.BigEndian.AppendUint64(dst, uint64(v.Ints[row]))
	case 4:
		return binary.BigEndian.AppendUint32(dst, uint32(v.Ints[row]))
	}
	return binary.BigEndian.AppendUint16(dst, uint16(v.Ints[row]))
}

// oidCodec is for an unsigned 32-bit integer.
type oidCodec struct{}

// ParseText follows C's strtoul, as PostgreSQL does: a leading 0 means octal, and a negative number wraps round.
func (oidCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) error {
	signless, negative := cutNumberSign(text)
	rest, base := cutBasePrefix(signless)
	if base != 16 && bytes.HasPrefix(signless, []byte("0")) {
		rest, base = signless, 8
	}
	rest, digits := cutNumberDigits(rest, base)
	if len(digits) == 0 {
		return syntaxError("oid", text)
	}
	magnitude, err := strconv.ParseUint(string(digits), int(base), 64)
	if err == nil && !onlyNumberSpace(rest) {
		return syntaxError("oid", text)
	}
	if negative {
		magnitude = -magnitude
	}
	if signed := int64(magnitude); err != nil || signed < math.MinInt32 || signed > math.MaxUint32 {
		return integerRangeError("oid", text)
	}
	v.Ints[row] = int64(uint32(magnitude))
	return nil
}

// cutNumberDigits returns text without the digits that it starts with, and those.
func cutNumberDigits(text []byte, base uint64) (rest, digits []byte) {
	for n := 0; ; n++ {
		if _, ok := firstDigitValue(text[n:], base); !ok {
			return text[n:], text[:n]
		}
	}
}

func (oidCodec) ParseBinary(v *Vector, row int, data []byte) error {
	if len(data) != 4 {
		return wrongByteCount(len(data), 4)
	}
	v.Ints[row] = int64(binary.BigEndian.Uint32(data))
	return nil
}

func (oidCodec) AppendText(dst []byte, v *Vector, row int, _ *Settings) []byte {
	return strconv.AppendInt(dst, v.Ints[row], 10)
}

func (oidCodec) AppendBinary(dst []byte, v *Vector, row int) []byte {
	return binary.BigEndian.AppendUint32(dst, uint32(v.Ints[row]))
}
