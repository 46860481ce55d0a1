package numeric

import "slices"

// The first bytes of sort keys. A negative value's key is its magnitude's with every bit flipped.
const (
	keyZero     = 0x80
	keyTiny     = 0x81 // an exponent below the inline ones follows
	keyInline   = 0x82 // and up to keyHuge: the exponent is in this byte
	keyHuge     = 0xFC // an exponent above the inline ones follows
	keyInfinity = 0xFD
	keyNaN      = 0xFE

	minInlineExponent = -50
	maxInlineExponent = minInlineExponent + keyHuge - keyInline - 1
)

// AppendKey appends bytes that sort as Compare does. No key is a prefix of another, and none starts with 0x00 or 0xFF.
//
// A positive value is written as 0.digits × 10^exponent, with no zero at either end of the digits. The exponent comes
// first. Then each pair of digits takes a byte: twice its value, plus one unless it is the last. So 123.450 is
//
//	exponent 3, 2×12+1, 2×34+1, 2×50
func (n Numeric) AppendKey(dst []byte) []byte {
	start := len(dst)
	switch {
	case n.isZero():
		return append(dst, keyZero)
	case n.IsNaN():
		return append(dst, keyNaN)
	case n.form != finite:
		dst = append(dst, keyInfinity)
	case n.wide == nil && magnitude(n.coef) < 1e18:
		m := magnitude(n.coef)
		count := countDigits(m)
		dst = appendNarrowKeyDigits(appendKeyExponent(dst, int(count-n.scale)), m, count)
	default:
		var buf [narrowDigits]byte
		digits := n.digits(&buf)
		dst = appendKeyExponent(dst, len(digits)-int(n.scale))
		dst = appendKeyDigits(dst, trimZeros(digits))
	}
	if n.Sign() < 0 {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

func appendKeyExponent(dst []byte, exponent int) []byte {
	switch {
	case exponent < minInlineExponent:
		dst = append(dst, keyTiny)
	case exponent > maxInlineExponent:
		dst = append(dst, keyHuge)
	default:
		return append(dst, byte(keyInline+exponent-minInlineExponent))
	}
	// Within one first byte all exponents have one sign, so two's complement keeps their order.
	return append(dst, byte(exponent>>16), byte(exponent>>8), byte(exponent))
}

func appendKeyDigits(dst, digits []byte) []byte {
	for ; len(digits) >= 2; digits = digits[2:] {
		dst = append(dst, 20*(digits[0]-'0')+2*(digits[1]-'0')+1)
	}
	if len(digits) == 1 {
		return append(dst, 20*(digits[0]-'0'))
	}
	dst[len(dst)-1]--
	return dst
}

// appendNarrowKeyDigits does the same for the count digits of m, without going through text.
func appendNarrowKeyDigits(dst []byte, m uint64, count int32) []byte {
	if count%2 != 0 {
		m *= 10
	}
	pairs := int(count+1) / 2
	for ; m%100 == 0; m /= 100 {
		pairs--
	}
	start := len(dst)
	dst = slices.Grow(dst, pairs)[:start+pairs]
	var more byte
	for i := len(dst) - 1; i >= start; i-- {
		dst[i], m, more = 2*byte(m%100)+more, m/100, 1
	}
	return dst
}
