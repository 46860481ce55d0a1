package kernel

import (
	"bytes"
	bigendian "encoding/binary"
	"math/bits"
	"strconv"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// A bit string is opaque, and so is held as its text: a byte for each bit, either '0' or '1'. Many of bytea's kernels serve it too.

func init() {
	for _, t := range []string{"bit", "varbit"} {
		opaqueForms[t] = opaqueForm{appending(appendReadBits), appendPackedBits}
	}
	register(ternaryAt(fitBit), "bit(bit,int4,bool)")
	register(ternaryAt(fitVarbit), "varbit(varbit,int4,bool)")
	register(binaryAt(bitsOfInteger), "bit(int4,int4)", "bit(int8,int4)")
	register(integerOfBits(32, "integer"), "int4(bit)")
	register(integerOfBits(64, "bigint"), "int8(bit)")

	register(bitwise("AND", func(a, b byte) byte { return a & b }), "&(bit,bit)")
	register(bitwise("OR", func(a, b byte) byte { return a | b }), "|(bit,bit)")
	register(bitwise("XOR", func(a, b byte) byte { return a ^ b | '0' }), "#(bit,bit)")
	register(unaryAt(invertBits), "~(bit)")
	register(binaryAt(shiftBitsLeft), "<<(bit,int4)")
	register(binaryAt(func(site *Site, s []byte, n int64) ([]byte, error) { return shiftBitsLeft(site, s, -n) }), ">>(bit,int4)")
	register(binaryAt(func(site *Site, a, b []byte) ([]byte, error) { return joinStrings(site, a, b) }), "||(varbit,varbit)")

	register(measuring(inBytes.length), "length(bit)", "bit_length(bit)")
	register(measuring(func(s []byte) int64 { return int64(len(s)+7) / 8 }), "octet_length(bit)")
	register(measuring(func(s []byte) int64 { return int64(bytes.Count(s, []byte("1"))) }), "bit_count(bit)")
	register(binary(inBytes.substringFrom), "substring(bit,int4)")
	register(ternaryAt(inBytes.substring), "substring(bit,int4,int4)")
	register(inBytes.overlay, "overlay(bit,bit,int4)", "overlay(bit,bit,int4,int4)")
	register(binary(bitPosition), "position(bit,bit)")
	register(binary(getBit), "get_bit(bit,int4)")
	register(ternaryAt(setBit), "set_bit(bit,int4,int4)")

	register(measuring(countByteaBits), "bit_count(bytea)")
	register(binary(getByte), "get_byte(bytea,int4)")
	register(ternaryAt(setByte), "set_byte(bytea,int4,int4)")
	register(binary(getByteaBit), "get_bit(bytea,int8)")
	register(ternaryAt(setByteaBit), "set_bit(bytea,int8,int4)")
}

// appendReadBits reads binary digits, which may follow a b, or hexadecimal ones after an x.
func appendReadBits(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	text, width, digit := args[0].Bytes[row], 1, "binary"
	if len(text) > 0 && text[0]|0x20 == 'x' {
		text, width, digit = text[1:], 4, "hexadecimal"
	} else if len(text) > 0 && text[0]|0x20 == 'b' {
		text = text[1:]
	}
	for i := range text {
		n, err := strconv.ParseUint(string(text[i:i+1]), 1<<width, 8)
		if err != nil {
			return nil, pgerr.New(pgerr.InvalidTextRepresentation, `"%s" is not a valid %s digit`, inCharacters.first(text[i:]), digit)
		}
		dst = appendBits(dst, int64(n), width)
	}
	return dst, nil
}

// appendBits appends the last bits of n, whose sign extends to the left.
func appendBits(dst []byte, n int64, count int) []byte {
	for place := count - 1; place >= 0; place-- {
		dst = append(dst, '0'+byte(n>>place&1))
	}
	return dst
}

// appendPackedBits appends the binary form: the length, and then eight bits to a byte.
func appendPackedBits(dst, s []byte) []byte {
	dst = bigendian.BigEndian.AppendUint32(dst, uint32(len(s)))
	for i, c := range s {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= (c - '0') << (7 - i%8)
	}
	return dst
}

// maxBits is the greatest length that a type modifier may give.
const maxBits = 8 * 10 << 20

func zeroBits(site *Site, length int) ([]byte, error) {
	zeros := site.Arena.Alloc(length)
	return zeros, fillRepeating(site, zeros, []byte("0"))
}

func fitBit(site *Site, s []byte, length, explicit int64) ([]byte, error) {
	switch {
	case length <= 0 || length == int64(len(s)):
		return s, nil
	case length > maxBits:
		return nil, ErrDelegate
	case explicit == 0:
		return nil, pgerr.New(pgerr.StringDataLengthMismatch, "bit string length %d does not match type bit(%d)", len(s), length)
	}
	fitted, err := zeroBits(site, int(length))
	copy(fitted, s)
	return fitted, err
}

func fitVarbit(_ *Site, s []byte, length, explicit int64) ([]byte, error) {
	switch {
	case length <= 0 || length >= int64(len(s)):
		return s, nil
	case explicit == 0:
		return nil, pgerr.New(pgerr.StringDataRightTruncation, "bit string too long for type bit varying(%d)", length)
	}
	return s[:length], nil
}

func bitsOfInteger(site *Site, n, length int64) ([]byte, error) {
	if length > maxBits {
		return nil, ErrDelegate
	}
	count := int(max(length, 1))
	return appendBits(site.Arena.Alloc(count)[:0], n, count), nil
}

func integerOfBits(width int, typeName string) Factory {
	return unary(func(s []byte) (n int64, _ error) {
		if len(s) > width {
			return 0, pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", typeName)
		}
		for _, c := range s {
			n = n<<1 | int64(c-'0')
		}
		return n << (64 - width) >> (64 - width), nil
	})
}

func bitwise(name string, combine func(a, b byte) byte) Factory {
	return binaryAt(func(site *Site, a, b []byte) ([]byte, error) {
		if len(a) != len(b) {
			return nil, pgerr.New(pgerr.StringDataLengthMismatch, "cannot %s bit strings of different sizes", name)
		}
		combined := site.Arena.Alloc(len(a))
		for i := range combined {
			combined[i] = combine(a[i], b[i])
		}
		return combined, nil
	})
}

func invertBits(site *Site, s []byte) ([]byte, error) {
	inverted := site.Arena.Alloc(len(s))
	for i, c := range s {
		inverted[i] = c ^ 1
	}
	return inverted, nil
}

func shiftBitsLeft(site *Site, s []byte, n int64) ([]byte, error) {
	shifted, err := zeroBits(site, len(s))
	copy(inBytes.drop(shifted, -n), inBytes.drop(s, n))
	return shifted, err
}

func bitPosition(s, sought []byte) (int64, error) {
	if len(s) == 0 {
		return 0, nil
	}
	return int64(bytes.Index(s, sought) + 1), nil
}

func checkIndex(what string, index int64, length int) error {
	if index < 0 || index >= int64(length) {
		return pgerr.New(pgerr.ArraySubscriptError, "%s %d out of valid range, 0..%d", what, index, length-1)
	}
	return nil
}

var errNewBit = pgerr.New(pgerr.InvalidParameterValue, "new bit must be 0 or 1")

func getBit(s []byte, index int64) (int64, error) {
	c, err := byteAt("bit index", s, index)
	return c & 1, err
}

func setBit(site *Site, s []byte, index, bit int64) ([]byte, error) {
	changed, err := setByte(site, s, index, '0'+bit)
	if err == nil && bit&^1 != 0 {
		return nil, errNewBit
	}
	return changed, err
}

func countByteaBits(s []byte) (count int64) {
	for _, b := range s {
		count += int64(bits.OnesCount8(b))
	}
	return count
}

func byteAt(what string, s []byte, index int64) (int64, error) {
	if err := checkIndex(what, index, len(s)); err != nil {
		return 0, err
	}
	return int64(s[index]), nil
}

func getByte(s []byte, index int64) (int64, error) { return byteAt("index", s, index) }

func setByte(site *Site, s []byte, index, b int64) ([]byte, error) {
	if err := checkIndex("index", index, len(s)); err != nil {
		return nil, err
	}
	changed := site.Arena.Copy(s)
	changed[index] = byte(b)
	return changed, nil
}

// getByteaBit counts each byte's bits from the least significant.
func getByteaBit(s []byte, index int64) (int64, error) {
	if err := checkIndex("index", index, 8*len(s)); err != nil {
		return 0, err
	}
	return int64(s[index/8] >> (index % 8) & 1), nil
}

func setByteaBit(site *Site, s []byte, index, bit int64) ([]byte, error) {
	old, err := getByteaBit(s, index)
	switch {
	case err != nil:
		return nil, err
	case bit&^1 != 0:
		return nil, errNewBit
	}
	return setByte(site, s, index/8, int64(s[index/8])^(old^bit)<<(index%8))
}
