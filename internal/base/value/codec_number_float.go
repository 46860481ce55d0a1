package value

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"regexp"
	"strconv"

	"pgsmj/internal/base/pgerr"
)

// CompareFloats returns -1, 0 or 1 in SQL's order: NaN equals itself and is greater than all else, and -0 equals 0.
func CompareFloats(a, b float64) int {
	return cmp.Compare(-b, -a) // Go puts NaN first; mirroring the rest puts it last
}

// floatCodec is for float4 or float8.
type floatCodec struct {
	name         string
	bitSize      int
	mantissaBits int
	digits       int     // how many decimal digits always survive a round trip
	minPlain     float64 // the least magnitude that prints without an exponent
}

const float8MantissaBits = 53

var (
	float4Codec = &floatCodec{name: "real", bitSize: 32, mantissaBits: 24, digits: 6, minPlain: float64(float32(1e-4))}
	float8Codec = &floatCodec{name: "double precision", bitSize: 64, mantissaBits: float8MantissaBits, digits: 15, minPlain: 1e-4}
)

// quietNaN is C's NaN. Go's has another bit set, which would show in the binary form.
var quietNaN = math.Float64frombits(0x7FF8 << 48)

// floatWords matches the spellings of infinity and NaN that C's strtod reads.
var floatWords = regexp.MustCompile(`^(?:[iI][nN][fF](?:[iI][nN][iI][tT][yY])?|[nN][aA][nN](?:\(\w*\))?)`)

// ParseText follows C's strtod, as PostgreSQL does, so it reads hexadecimal but not underscores.
func (c *floatCodec) ParseText(v *Vector, row int, text []byte, _ *Settings) error {
	signless, negative := cutNumberSign(text)
	f, size, inRange := c.scan(signless)
	rest := signless[size:]
	switch {
	case !inRange:
		number := bytes.TrimLeft(text[:len(text)-len(rest)], numberSpace)
		return pgerr.New(pgerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, number, c.name)
	case size == 0 || !onlyNumberSpace(rest):
		return syntaxError(c.name, text)
	case negative:
		f = math.Copysign(f, -1)
	}
	v.Floats[row] = f
	return nil
}

// scan reads the unsigned number at the start of text. Its size is 0 if there is none.
func (c *floatCodec) scan(text []byte) (f float64, size int, inRange bool) {
	rest, base := cutBasePrefix(text)
	marker := byte('p')
	if base != 16 {
		rest, base, marker = text, 10, 'e'
	}
	rest, whole := cutNumberDigits(rest, base)
	var fraction []byte
	if len(rest) > 0 && rest[0] == '.' {
		rest, fraction = cutNumberDigits(rest[1:], base)
	}
	if len(whole)+len(fraction) == 0 {
		word := floatWords.Find(text)
		if len(word) > 0 && word[0]|0x20 == 'i' {
			return math.Inf(1), len(word), true
		}
		f, inRange = c.nan(word)
		return f, len(word), inRange
	}
	rest, hasExponent := cutFloatExponent(rest, marker)
	size = len(text) - len(rest)
	number := string(text[:size])
	if base == 16 && !hasExponent {
		number += "p0" // which Go insists on
	}
	f, err := strconv.ParseFloat(number, c.bitSize)
	underflow := f == 0 && len(bytes.Trim(whole, "0"))+len(bytes.Trim(fraction, "0")) > 0
	return f, size, err == nil && !underflow
}

// nan reads "nan" or "nan(123)". As in glibc, a number in the parentheses, written as in C, becomes the payload.
func (c *floatCodec) nan(word []byte) (f float64, inRange bool) {
	_, written, _ := bytes.Cut(bytes.TrimSuffix(word, []byte(")")), []byte("("))
	if !cInteger.Match(written) {
		return quietNaN, true
	}
	payload, err := strconv.ParseUint(string(written), 0, 64)
	payload &= 1<<(c.mantissaBits-2) - 1
	return math.Float64frombits(math.Float64bits(quietNaN) | payload<<(float8MantissaBits-c.mantissaBits)), err == nil
}

var cInteger = regexp.MustCompile(`^(?:0[xX][[:xdigit:]]+|0[0-7]*|[1-9][0-9]*)$`)

func cutFloatExponent(text []byte, marker byte) (rest []byte, found bool) {
	if len(text) < 2 || text[0]|0x20 != marker {
		return text, false
	}
	rest = text[1:]
	if rest[0] == '+' || rest[0] == '-' {
		rest = rest[1:]
	}
	if rest, digits := cutNumberDigits(rest, 10); len(digits) > 0 {
		return rest, true
	}
	return text, false
}

func (c *floatCodec) ParseBinary(v *Vector, row int, data []byte) error {
	switch {
	case 8*len(data) != c.bitSize:
		return wrongByteCount(len(data), c.bitSize/8)
	case len(data) == 8:
		v.Floats[row] = math.Float64frombits(binary.BigEndian.Uint64(data))
	default:
		v.Floats[row] = float64(math.Float32frombits(binary.BigEndian.Uint32(data)))
	}
	return nil
}

func (c *floatCodec) AppendBinary(dst []byte, v *Vector, row int) []byte {
	if c.bitSize == 64 {
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Floats[row]))
	}
	return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[row])))
}

func (c *floatCodec) AppendText(dst []byte, v *Vector, row int, s *Settings) []byte {
	f := v.Floats[row]
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case s.ExtraFloatDigits <= 0:
		return strconv.AppendFloat(dst, f, 'g', max(c.digits+s.ExtraFloatDigits, 1), 64)
	case size == 0x1p-12 && c.bitSize == 32:
		// 0.000244140625 is one digit too long. It is the only power of two at which Go breaks such a tie upwards.
		return strconv.AppendFloat(dst, f, 'f', 11, 32)
	case f == 0 || size >= c.minPlain && size < math.Pow10(c.digits):
		return strconv.AppendFloat(dst, f, 'f', -1, c.bitSize)
	case f < 0:
		return c.appendScientific(append(dst, '-'), size)
	}
	return c.appendScientific(dst, f)
}

// appendScientific appends the shortest decimal that is strictly nearer to a positive f than to any other float.
//
// Go also accepts one that lies exactly halfway to a neighbour, if a reader would break the tie towards f. So it prints
// 1e+23 where PostgreSQL prints 9.999999999999999e+22.
func (c *floatCodec) appendScientific(dst []byte, f float64) []byte {
	start := len(dst)
	for precision := -1; ; {
		dst = strconv.AppendFloat(dst[:start], f, 'e', precision, c.bitSize)
		if f < 1 {
			return dst // a midpoint down here has far more digits than the shortest decimal
		}
		digits, count, exponent := splitScientific(dst[start:])
		if !c.isMidpoint(f, digits, exponent-count+1) {
			return dst
		}
		precision = count // counts digits after the point, so this is one more
	}
}

// splitScientific takes apart text such as 1.25e+20.
func splitScientific(text []byte) (digits uint64, count, exponent int) {
	mantissa, power, _ := bytes.Cut(text, []byte("e+"))
	for _, c := range mantissa {
		if c != '.' {
			digits, count = digits*10+uint64(c-'0'), count+1
		}
	}
	for _, c := range power {
		exponent = exponent*10 + int(c-'0')
	}
	return digits, count, exponent
}

// isMidpoint reports whether digits × 10^exponent, which is close to f, is halfway to one of its neighbours.
//
// With f = m × 2^e the midpoints are (2m ± 1) × 2^(e-1), so it is enough to compare odd factors.
func (c *floatCodec) isMidpoint(f float64, digits uint64, exponent int) bool {
	if exponent < 0 {
		return false
	}
	fraction, _ := math.Frexp(f)
	m := uint64(math.Ldexp(fraction, c.mantissaBits))
	odd := digits >> bits.TrailingZeros64(digits)
	for ; exponent > 0 && odd <= 2*m; exponent-- {
		odd *= 5
	}
	return exponent == 0 && (odd == 2*m-1 || odd == 2*m+1)
}
