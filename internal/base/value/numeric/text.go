package numeric

import (
	"bytes"
	"math"
	"math/big"
	"slices"

	"pgsmj/internal/base/pgerr"
)

var formNames = [...]string{negativeInfinity: "-Infinity", positiveInfinity: "Infinity", notANumber: "NaN"}

func (n Numeric) String() string { return string(n.AppendText(nil)) }

// AppendText appends n as PostgreSQL prints it: every digit of its scale, and never an exponent.
func (n Numeric) AppendText(dst []byte) []byte {
	if n.narrow() && n.scale < narrowDigits {
		return n.appendNarrowText(dst)
	}
	if n.form != finite {
		return append(dst, formNames[n.form]...)
	}
	if n.Sign() < 0 {
		dst = append(dst, '-')
	}
	var buf [narrowDigits]byte
	digits := n.digits(&buf)
	point := len(digits) - int(n.scale)
	switch {
	case n.scale == 0:
	case point > 0:
		dst = append(append(dst, digits[:point]...), '.')
		digits = digits[point:]
	default:
		dst = append(dst, "0."...)
		for range -point {
			dst = append(dst, '0')
		}
	}
	return append(dst, digits...)
}

// appendNarrowText writes backwards, straight into dst.
func (n Numeric) appendNarrowText(dst []byte) []byte {
	if n.coef < 0 {
		dst = append(dst, '-')
	}
	m, start := magnitude(n.coef), len(dst)
	point := start + int(max(countDigits(m)-n.scale, 1))
	end := point
	if n.scale > 0 {
		end += 1 + int(n.scale)
	}
	dst = slices.Grow(dst, end-start)[:end]
	if n.scale > 0 {
		dst[point] = '.'
		m = putDigits(dst[point+1:], m)
	}
	putDigits(dst[start:point], m)
	return dst
}

var digitPairs = func() (pairs [100][2]byte) {
	for n := range byte(100) {
		pairs[n] = [2]byte{'0' + n/10, '0' + n%10}
	}
	return pairs
}()

// putDigits fills text with the last digits of m, and returns the others.
func putDigits(text []byte, m uint64) uint64 {
	i := len(text)
	for ; i >= 2; i -= 2 {
		*(*[2]byte)(text[i-2 : i : i]), m = digitPairs[m%100], m/100
	}
	if i == 1 {
		text[0], m = '0'+byte(m%10), m/10
	}
	return m
}

const whitespace = " \t\n\v\f\r"

// Parse reads PostgreSQL's input syntax: a decimal with an optional exponent, an integer in base 16, 8 or 2, NaN or an
// infinity. Underscores may separate digits.
func Parse(text []byte) (Numeric, error) {
	trimmed := bytes.Trim(text, whitespace)
	body, negative := cutSign(trimmed)
	var n Numeric
	var ok bool
	var err error
	switch {
	case spells(trimmed, "nan"):
		return NaN(), nil
	case spells(body, "inf") || spells(body, "infinity"):
		n, ok = infinity(1), true
	case prefixBase(body) != 10:
		n, ok, err = parseInteger(body[2:], prefixBase(body))
	default:
		n, ok, err = parseDecimal(body)
	}
	switch {
	case err != nil:
		return Numeric{}, err
	case !ok:
		return Numeric{}, pgerr.New(pgerr.InvalidTextRepresentation,
			`invalid input syntax for type numeric: "%s"`, string(text))
	case negative:
		return n.Neg(), nil
	}
	return n, nil
}

// spells reports whether text is word in any case. Equal lengths keep the folding to ASCII.
func spells(text []byte, word string) bool {
	return len(text) == len(word) && bytes.EqualFold(text, []byte(word))
}

func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func prefixBase(text []byte) int {
	if len(text) >= 2 && text[0] == '0' {
		switch text[1] {
		case 'x', 'X':
			return 16
		case 'o', 'O':
			return 8
		case 'b', 'B':
			return 2
		}
	}
	return 10
}

func isDigit(c byte, base int) bool {
	lower := c | 0x20
	return c >= '0' && c <= '9' && int(c-'0') < base || base == 16 && lower >= 'a' && lower <= 'f'
}

// scanDigits moves the digits at the start of text to dst, passing over an underscore that has a digit on each side.
func scanDigits(dst, text []byte, base int) (digits, rest []byte) {
	for len(text) > 0 && isDigit(text[0], base) {
		dst, text = append(dst, text[0]), text[1:]
		if len(text) > 1 && text[0] == '_' && isDigit(text[1], base) {
			text = text[1:]
		}
	}
	return dst, text
}

// parseInteger reads what follows a base's prefix.
func parseInteger(text []byte, base int) (n Numeric, ok bool, err error) {
	digits, rest := scanDigits(nil, bytes.TrimPrefix(text, []byte("_")), base)
	if len(digits) == 0 || len(rest) > 0 {
		return n, false, nil
	}
	if len(bytes.TrimLeft(digits, "0")) > 4*maxIntegerDigits { // too long even in base 2, and slow to convert
		return n, false, errOverflow
	}
	coef, ok := new(big.Int).SetString(string(digits), base)
	n, err = fromWide(coef, 0).Checked()
	return n, ok, err
}

func parseDecimal(text []byte) (n Numeric, ok bool, err error) {
	var buf [2 * narrowDigits]byte
	digits, text := scanDigits(buf[:0], text, 10)
	point := len(digits)
	if len(text) > 0 && text[0] == '.' {
		digits, text = scanDigits(digits, text[1:], 10)
	}
	if len(digits) == 0 {
		return n, false, nil
	}
	scale := len(digits) - point
	if len(text) > 0 && (text[0] == 'e' || text[0] == 'E') {
		var exponent int
		exponent, text, ok = scanExponent(text[1:])
		if !ok {
			return n, false, nil
		}
		if max(exponent, -exponent) > maxExponent {
			return n, false, errOverflow
		}
		scale -= exponent
	}
	if len(text) > 0 {
		return n, false, nil
	}
	digits = bytes.TrimLeft(digits, "0")
	if scale > maxScale || len(digits) > 0 && len(digits)-scale > maxIntegerDigits {
		return n, false, errOverflow
	}
	return fromDigits(digits, int32(scale)), true, nil
}

// maxExponent is the greatest that PostgreSQL reads, even after a zero.
const maxExponent = math.MaxInt32 / 2

func scanExponent(text []byte) (exponent int, rest []byte, ok bool) {
	var buf [narrowDigits]byte
	text, negative := cutSign(text)
	digits, rest := scanDigits(buf[:0], text, 10)
	for _, digit := range digits {
		exponent = min(exponent*10+int(digit-'0'), maxExponent+1)
	}
	if negative {
		exponent = -exponent
	}
	return exponent, rest, len(digits) > 0
}

// fromDigits returns the decimal digits × 10^-scale.
func fromDigits(digits []byte, scale int32) Numeric {
	if len(digits) >= narrowDigits {
		coef, _ := new(big.Int).SetString(string(digits), 10)
		return fromWide(shiftWide(coef, max(-scale, 0)), max(scale, 0))
	}
	var coef int64
	for _, digit := range digits {
		coef = coef*10 + int64(digit-'0')
	}
	return FromScaled(coef, scale)
}
