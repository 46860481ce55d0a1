package kernel

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func init() {
	register(appending(appendNormalized), "normalize(text,text)")
	register(isNormalized, "is_normalized(text,text)")
	register(appending(appendUnescapedUnicode), "unistr(text)")
}

var normalForms = map[string]norm.Form{"nfc": norm.NFC, "nfd": norm.NFD, "nfkc": norm.NFKC, "nfkd": norm.NFKD}

func appendNormalized(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	s, name := args[0].Bytes[row], args[1].Bytes[row]
	form, found := normalForms[string(appendASCIILower(nil, name))]
	if !found {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid normalization form: %s", name)
	}
	dst = form.Append(dst, s...)
	// The library breaks a run of more than 30 combining marks with a joiner, and PostgreSQL does not.
	if joiner := []byte(norm.GraphemeJoiner); bytes.Count(dst, joiner) != bytes.Count(s, joiner) {
		return nil, ErrDelegate
	}
	return dst, checkAllocation(int64(len(dst)))
}

func appendASCIILower(dst, s []byte) []byte {
	for _, c := range s {
		if c >= 'A' && c <= 'Z' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

func isNormalized(*Site) (Kernel, error) {
	var normalized []byte
	return eachRow(func(args []*value.Vector, out *value.Vector, row int32) (err error) {
		normalized, err = appendNormalized(normalized[:0], args, row)
		out.Ints[row] = value.Truth(bytes.Equal(normalized, args[0].Bytes[row]))
		return err
	}), nil
}

var errSurrogatePair = pgerr.New(pgerr.SyntaxError, "invalid Unicode surrogate pair")

func appendUnescapedUnicode(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	const firstLowSurrogate = 0xdc00
	var high rune // the first half of a pair, if that came last
	for s := string(args[0].Bytes[row]); s != "" || high != 0; {
		if !strings.HasPrefix(s, `\`) || strings.HasPrefix(s, `\\`) {
			if high != 0 {
				return nil, errSurrogatePair
			}
			s = strings.TrimPrefix(s, `\`)
			dst, s = append(dst, s[0]), s[1:]
			continue
		}
		r, rest, err := cutUnicodeEscape(s[1:])
		switch isLow := utf16.IsSurrogate(r) && r >= firstLowSurrogate; {
		case err != nil:
			return nil, err
		case isLow != (high != 0):
			return nil, errSurrogatePair
		case isLow:
			dst, high = utf8.AppendRune(dst, utf16.DecodeRune(high, r)), 0
		case utf16.IsSurrogate(r):
			high = r
		default:
			dst = utf8.AppendRune(dst, r)
		}
		s = rest
	}
	return dst, nil
}

// unicodeEscapes are the ways to write a code point after a backslash.
var unicodeEscapes = []struct {
	prefix string
	digits int
}{{"", 4}, {"u", 4}, {"+", 6}, {"U", 8}}

func cutUnicodeEscape(s string) (r rune, rest string, err error) {
	for _, escape := range unicodeEscapes {
		digits, found := strings.CutPrefix(s, escape.prefix)
		if !found || len(digits) < escape.digits {
			continue
		}
		code, malformed := strconv.ParseUint(digits[:escape.digits], 16, 32)
		switch {
		case malformed != nil:
		case code == 0 || code > utf8.MaxRune:
			return 0, "", pgerr.New(pgerr.InvalidParameterValue, "invalid Unicode code point: %04X", code)
		default:
			return rune(code), digits[escape.digits:], nil
		}
	}
	return 0, "", pgerr.New(pgerr.SyntaxError, "invalid Unicode escape").
		WithHint(`Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.`)
}
