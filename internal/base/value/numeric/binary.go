package numeric

import (
	"encoding/binary"
	"math"
	"math/big"

	"pgsmj/internal/base/pgerr"
)

// PostgreSQL's binary form is a list of big-endian 16-bit words: the number of groups, the first group's weight, the
// sign, the scale, and then the groups without zeros at either end. So -12345.60 is
//
//	3, 1, 0x4000, 2, 1, 2345, 6000
const binaryHeaderSize = 8

// The values of the sign word.
const (
	signPositive         = 0x0000
	signNegative         = 0x4000
	signNaN              = 0xC000
	signPositiveInfinity = 0xD000
	signNegativeInfinity = 0xF000
)

// infinityScale is the scale that PostgreSQL sends with an infinity. It means nothing.
const infinityScale = 32

var (
	errShortBinary = pgerr.New(pgerr.ProtocolViolation, "insufficient data left in message")
	errLongBinary  = pgerr.New(pgerr.InvalidBinaryRepresentation, "incorrect binary data format")
)

func invalidBinary(part string) error {
	return pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, part)
}

// ParseBinary reads PostgreSQL's binary form. Digits beyond the stated scale are dropped.
func ParseBinary(data []byte) (Numeric, error) {
	if len(data) < binaryHeaderSize {
		return Numeric{}, errShortBinary
	}
	header, groups := binary.BigEndian.Uint64(data), data[binaryHeaderSize:]
	count, weight, sign, scale := int32(header>>48), int32(int16(header>>32)), uint16(header>>16), int32(uint16(header))
	// The groups, read as one integer, become the coefficient when multiplied by 10^places.
	places := (weight+1-count)*groupDigits + scale
	if sign&^signNegative == 0 && scale <= maxScale && len(groups) == 2*int(count) {
		if coef, ok := narrowFromGroups(groups, places); ok {
			if sign == signNegative {
				coef = -coef
			}
			return Numeric{coef: coef, scale: scale}, nil
		}
	}
	form, err := checkBinary(groups, count, sign, scale)
	if err != nil || form != finite {
		return Numeric{form: form}, err
	}
	coef := wideFromGroups(groups, places)
	if sign == signNegative {
		coef.Neg(coef)
	}
	return fromWide(coef, scale), nil
}

// ReadShort is ParseBinary for the usual value, of at most four groups that end within a few digits of its scale. It reports
// false for any other. With so few digits nothing overflows, and there is no branch on their number.
func (n *Numeric) ReadShort(data []byte) bool {
	const size = binaryHeaderSize + 4*2
	if len(data) < binaryHeaderSize || len(data) > size || cap(data) < size {
		return false
	}
	whole := (*[size]byte)(data[:size])
	header := binary.BigEndian.Uint64(whole[:])
	count, weight, scale := int(header>>48), int(int16(header>>32)), int(uint16(header))
	groups := binary.BigEndian.Uint64(whole[binaryHeaderSize:]) >> uint(64-16*count)
	places := (weight+1-count)*groupDigits + scale
	const highBits, toHighBit = 0x8000_8000_8000_8000, (0x8000 - groupBase) * 0x0001_0001_0001_0001
	unsound := (groups|(groups+toHighBit))&highBits | header>>16&(0xFFFF&^signNegative)
	if unsound != 0 || len(data) != binaryHeaderSize+2*count || uint(places+3) > 3+2 || scale > maxScale {
		return false
	}
	halves := groups>>16&0xFFFF_0000_FFFF*groupBase + groups&0xFFFF_0000_FFFF
	coef := halves>>32*(groupBase*groupBase) + halves&0xFFFF_FFFF
	switch places {
	case -3:
		coef /= 1000
	case -2:
		coef /= 100
	case -1:
		coef /= 10
	case 1:
		coef *= 10
	case 2:
		coef *= 100
	}
	sign := -int64(header >> 16 & signNegative / signNegative)
	*n = Numeric{coef: int64(coef) ^ sign - sign, scale: int32(scale)}
	return true
}

// narrowFromGroups reports false for whatever is too large, malformed or unusual.
func narrowFromGroups(groups []byte, places int32) (coef int64, ok bool) {
	for ; len(groups) >= 2; groups = groups[2:] {
		group, base := int64(binary.BigEndian.Uint16(groups)), int64(groupBase)
		if group >= groupBase {
			return 0, false
		}
		if len(groups) == 2 {
			// The last group may be padded beyond the scale. Constant divisors compile to multiplications.
			switch places {
			case -1:
				group, base, places = group/10, 1000, 0
			case -2:
				group, base, places = group/100, 100, 0
			case -3:
				group, base, places = group/1000, 10, 0
			}
		}
		if coef >= math.MaxInt64/groupBase && coef >= math.MaxInt64/base {
			return 0, false
		}
		coef = coef*base + group
	}
	if places == 0 {
		return coef, true
	}
	return shiftNarrow(coef, places)
}

func wideFromGroups(groups []byte, places int32) *big.Int {
	coef, word := new(big.Int), new(big.Int)
	for len(groups) > 0 {
		var chunk uint64
		digits := 0
		for ; len(groups) > 0 && digits+groupDigits <= narrowDigits; groups = groups[2:] {
			chunk = chunk*groupBase + uint64(binary.BigEndian.Uint16(groups))
			digits += groupDigits
		}
		coef.Mul(coef, widePowersOfTen[digits]).Add(coef, word.SetUint64(chunk))
	}
	if places < 0 {
		return coef.Quo(coef, widePowerOfTen(-places))
	}
	return shiftWide(coef, places)
}

// checkBinary finds the first fault in the order that PostgreSQL would.
func checkBinary(groups []byte, count int32, sign uint16, scale int32) (form, error) {
	var f form
	switch sign {
	case signPositive, signNegative:
	case signNaN:
		f = notANumber
	case signPositiveInfinity:
		f = positiveInfinity
	case signNegativeInfinity:
		f = negativeInfinity
	default:
		return f, invalidBinary("sign")
	}
	if scale > maxScale {
		return f, invalidBinary("scale")
	}
	for range count {
		if len(groups) < 2 {
			return f, errShortBinary
		}
		if binary.BigEndian.Uint16(groups) >= groupBase {
			return f, invalidBinary("digit")
		}
		groups = groups[2:]
	}
	if len(groups) > 0 {
		return f, errLongBinary
	}
	return f, nil
}

// AppendBinary appends PostgreSQL's binary form.
func (n Numeric) AppendBinary(dst []byte) []byte {
	switch {
	case n.form == notANumber:
		return appendBinaryHeader(dst, 0, 0, signNaN, 0)
	case n.form == positiveInfinity:
		return appendBinaryHeader(dst, 0, 0, signPositiveInfinity, infinityScale)
	case n.form == negativeInfinity:
		return appendBinaryHeader(dst, 0, 0, signNegativeInfinity, infinityScale)
	case n.isZero():
		return appendBinaryHeader(dst, 0, 0, signPositive, n.scale)
	}
	sign := uint16(signPositive)
	if n.Sign() < 0 {
		sign = signNegative
	}
	var buf [narrowDigits]byte
	digits, weight := n.digits(&buf), n.weight()
	padding := int((weight+1)*groupDigits+n.scale) - len(digits) // zeros that the first group starts with
	digits = trimZeros(digits)
	count := (padding + len(digits) + groupDigits - 1) / groupDigits
	dst = appendBinaryHeader(dst, count, weight, sign, n.scale)
	for start := -padding; start < len(digits); start += groupDigits {
		var group uint16
		for i := start; i < start+groupDigits; i++ {
			group *= 10
			if i >= 0 && i < len(digits) {
				group += uint16(digits[i] - '0')
			}
		}
		dst = binary.BigEndian.AppendUint16(dst, group)
	}
	return dst
}

func appendBinaryHeader(dst []byte, count int, weight int32, sign uint16, scale int32) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(count)<<48|uint64(uint16(weight))<<32|uint64(sign)<<16|uint64(scale))
}
