package kernel

import (
	"bytes"
	"math"
	"strings"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// The functions here measure a string, or take part of it. Positions start at 1.

func init() {
	register(measuring(inCharacters.length), "length(text)", "char_length(text)", "character_length(text)")
	register(measuring(func(s []byte) int64 { return inCharacters.length(value.TrimPadding(s)) }),
		"length(bpchar)", "char_length(bpchar)", "character_length(bpchar)")
	register(measuring(inBytes.length), "length(bytea)", "octet_length(text)", "octet_length(bpchar)", "octet_length(bytea)")
	register(unary(stringBitLength), "bit_length(text)", "bit_length(bytea)")
	register(binary(leftCharacters), "left(text,int4)")
	register(binary(rightCharacters), "right(text,int4)")
	register(reslicing(func(s []byte) []byte { return bytes.Trim(s, " ") }), "btrim(text)")
	register(reslicing(func(s []byte) []byte { return bytes.TrimLeft(s, " ") }), "ltrim(text)")
	register(reslicing(value.TrimPadding), "rtrim(text)")

	for typeName, u := range stringUnits {
		of := strings.NewReplacer("T", typeName).Replace
		register(binary(u.substringFrom), of("substr(T,int4)"), of("substring(T,int4)"))
		register(ternaryAt(u.substring), of("substr(T,int4,int4)"), of("substring(T,int4,int4)"))
		register(u.overlay, of("overlay(T,T,int4)"), of("overlay(T,T,int4,int4)"))
		register(binaryAt(u.trimLeft), of("ltrim(T,T)"))
		register(binaryAt(u.trimRight), of("rtrim(T,T)"))
		register(binaryAt(u.trim), of("btrim(T,T)"))
	}
}

var errNegativeSubstring = pgerr.New(pgerr.SubstringError, "negative substring length not allowed")

func measuring(measure func([]byte) int64) Factory {
	return unary(func(s []byte) (int64, error) { return measure(s), nil })
}

func stringBitLength(s []byte) (int64, error) { return int4Type.fromInteger(8 * int64(len(s))) }

// leftCharacters returns the first n characters, or all but the last -n.
func leftCharacters(s []byte, n int64) ([]byte, error) {
	if n < 0 {
		n += inCharacters.length(s)
	}
	return inCharacters.take(s, n), nil
}

// rightCharacters returns the last n characters, or all but the first -n.
func rightCharacters(s []byte, n int64) ([]byte, error) {
	if n < 0 {
		// PostgreSQL negates in 32 bits, so the lowest int4 drops nothing.
		return inCharacters.drop(s, int64(-int32(n))), nil
	}
	return inCharacters.drop(s, inCharacters.length(s)-n), nil
}

func (u stringUnit) substringFrom(s []byte, start int64) ([]byte, error) {
	return u.drop(s, start-1), nil
}

// substring counts the positions before the first towards the length.
func (u stringUnit) substring(_ *Site, s []byte, start, length int64) ([]byte, error) {
	if length < 0 {
		return nil, errNegativeSubstring
	}
	return u.take(u.drop(s, start-1), length+min(start-1, 0)), nil
}

// overlay replaces part of a string. With no fourth argument, the part is as long as its replacement.
func (u stringUnit) overlay(site *Site) (Kernel, error) {
	return eachRow(func(args []*value.Vector, out *value.Vector, row int32) (err error) {
		s, replacement, start := args[0].Bytes[row], args[1].Bytes[row], args[2].Ints[row]
		end := start
		if len(args) > 3 {
			end += args[3].Ints[row]
		} else {
			end += u.length(replacement)
		}
		if start < 1 {
			return errNegativeSubstring
		}
		if end > math.MaxInt32 {
			return int4Type.outOfRange
		}
		out.Bytes[row], err = joinStrings(site, u.take(s, start-1), replacement, u.drop(s, end-1))
		return err
	}), nil
}

func (u stringUnit) trimLeft(site *Site, s, set []byte) (_ []byte, err error) {
	for pace := (pace{env: site.Env}); err == nil && len(s) > 0 && bytes.Contains(set, u.first(s)); err = pace.after(len(set)) {
		s = s[len(u.first(s)):]
	}
	return s, err
}

func (u stringUnit) trimRight(site *Site, s, set []byte) (_ []byte, err error) {
	for pace := (pace{env: site.Env}); err == nil && len(s) > 0 && bytes.Contains(set, u.last(s)); err = pace.after(len(set)) {
		s = s[:len(s)-len(u.last(s))]
	}
	return s, err
}

func (u stringUnit) trim(site *Site, s, set []byte) ([]byte, error) {
	s, err := u.trimLeft(site, s, set)
	if err != nil {
		return nil, err
	}
	return u.trimRight(site, s, set)
}
