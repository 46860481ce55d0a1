package kernel

import (
	"math"
	"unicode/utf8"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func init() {
	register(reslicing(func(s []byte) []byte { return s }), "text(name)", "varchar(name)", "bpchar(name)")
	register(reslicing(value.TrimPadding), "text(bpchar)")
	register(reslicing(value.TruncateName), "name(text)", "name(varchar)")
	register(reslicing(func(s []byte) []byte { return value.TrimPadding(value.TruncateName(s)) }), "name(bpchar)")
	register(ternaryAt(fitBpchar), "bpchar(bpchar,int4,bool)")
	register(ternaryAt(fitVarchar), "varchar(varchar,int4,bool)")

	register(unary(func(s []byte) (int64, error) { return int64(value.CharFromText(s)), nil }), "char(text)")
	register(appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return value.Char.Codec.AppendText(dst, args[0], int(row), nil), nil
	}), "text(char)")
	register(unaryAt(charToBpchar), "bpchar(char)")
	// A "char" is ordered as unsigned, but converts as signed.
	register(unary(func(c int64) (int64, error) { return int64(int8(c)), nil }), "int4(char)")
	register(unary(int4ToChar), "char(int4)")
}

// reslicing lifts a function that returns part of its argument.
func reslicing(part func([]byte) []byte) Factory {
	return unary(func(s []byte) ([]byte, error) { return part(s), nil })
}

// A string type's modifier is its length in characters plus the size of the header. Anything less means no limit.

func fitVarchar(_ *Site, s []byte, typmod, explicit int64) ([]byte, error) {
	return cutToLength(s, typmod-stringHeaderSize, explicit != 0, value.Varchar)
}

func fitBpchar(site *Site, s []byte, typmod, explicit int64) ([]byte, error) {
	length := typmod - stringHeaderSize
	padding := length - inCharacters.length(s)
	if padding <= 0 {
		return cutToLength(s, length, explicit != 0, value.Bpchar)
	}
	padded, err := allocString(site, int64(len(s))+padding)
	if err != nil {
		return nil, err
	}
	copy(padded, s)
	return padded, fillRepeating(site, padded[len(s):], []byte(" "))
}

// cutToLength shortens s. Only an explicit cast may lose anything but spaces.
func cutToLength(s []byte, length int64, explicit bool, t *value.Type) ([]byte, error) {
	if length < 0 {
		return s, nil
	}
	kept := inCharacters.take(s, length)
	if !explicit && len(value.TrimPadding(s)) > len(kept) {
		return nil, pgerr.New(pgerr.StringDataRightTruncation, "value too long for type %s(%d)", t, length)
	}
	return kept, nil
}

// charToBpchar refuses the bytes that PostgreSQL would copy into a string that is not valid text.
func charToBpchar(site *Site, c int64) ([]byte, error) {
	if c == 0 || c >= utf8.RuneSelf {
		return nil, pgerr.Unsupported(`casting the "char" with code %d to character`, c).WithHint("Cast it to text.")
	}
	return site.Arena.Copy([]byte{byte(c)}), nil
}

func int4ToChar(n int64) (int64, error) {
	if n < math.MinInt8 || n > math.MaxInt8 {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, `"char" out of range`)
	}
	return int64(byte(n)), nil
}
