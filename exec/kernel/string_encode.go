package kernel

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func init() {
	register(appending(appendEncoded), "encode(bytea,text)")
	register(appending(appendDecoded), "decode(text,text)")
	for name, base := range map[string]int{"to_bin": 2, "to_oct": 8, "to_hex": 16} {
		register(printingInBase(base, math.MaxUint32), name+"(int4)")
		register(printingInBase(base, math.MaxUint64), name+"(int8)")
	}
}

// printingInBase writes an integer in two's complement, of the width that mask has.
func printingInBase(base int, mask uint64) Factory {
	return appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return strconv.AppendUint(dst, uint64(args[0].Ints[row])&mask, base), nil
	})
}

// byteaFormat is a way of writing bytes as text.
type byteaFormat struct {
	name        string
	encodedSize func(data []byte) int
	encode      func(dst, data []byte) []byte
	decode      func(dst, text []byte) ([]byte, error)
}

var byteaFormats = [...]byteaFormat{
	{"hex", func(data []byte) int { return hex.EncodedLen(len(data)) }, hex.AppendEncode, value.AppendFromHex},
	{"base64", base64Size, appendBase64, appendFromBase64},
	{"escape", escapedSize, appendEscaped, value.AppendUnescaped},
}

func byteaFormatNamed(name []byte) (*byteaFormat, error) {
	for i := range byteaFormats {
		// With equal lengths in bytes, no letter outside ASCII can fold to a match.
		if f := &byteaFormats[i]; len(name) == len(f.name) && bytes.EqualFold(name, []byte(f.name)) {
			return f, nil
		}
	}
	return nil, pgerr.New(pgerr.InvalidParameterValue, `unrecognized encoding: "%s"`, name)
}

func appendEncoded(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	format, err := byteaFormatNamed(args[1].Bytes[row])
	if err != nil {
		return nil, err
	}
	data := args[0].Bytes[row]
	if format.encodedSize(data) > maxStringSize {
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "result of encoding conversion is too large")
	}
	return format.encode(dst, data), nil
}

func appendDecoded(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	format, err := byteaFormatNamed(args[1].Bytes[row])
	if err != nil {
		return nil, err
	}
	return format.decode(dst, args[0].Bytes[row])
}

func escapedSize(data []byte) int {
	size := 0
	var room [len(`\ooo`)]byte
	for i := range data {
		size += len(appendEscaped(room[:0], data[i:i+1]))
	}
	return size
}

// appendEscaped, unlike bytea's output in the format of the same name, leaves control characters as they are.
func appendEscaped(dst, data []byte) []byte {
	for _, b := range data {
		switch {
		case b == '\\':
			dst = append(dst, `\\`...)
		case b == 0 || b >= utf8.RuneSelf:
			dst = value.AppendOctalEscape(dst, b)
		default:
			dst = append(dst, b)
		}
	}
	return dst
}

// base64LineBytes encode to a line of 76 characters. Every full line ends with a newline, even the last.
const base64LineBytes = 57

func base64Size(data []byte) int {
	return base64.StdEncoding.EncodedLen(len(data)) + len(data)/base64LineBytes
}

func appendBase64(dst, data []byte) []byte {
	for ; len(data) >= base64LineBytes; data = data[base64LineBytes:] {
		dst = append(base64.StdEncoding.AppendEncode(dst, data[:base64LineBytes]), '\n')
	}
	return base64.StdEncoding.AppendEncode(dst, data)
}

// appendFromBase64 is more lenient than the standard library, as PostgreSQL is: the text may go on after its padding,
// and each later group then yields as few bytes as the padded one.
func appendFromBase64(dst, text []byte) ([]byte, error) {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	group, symbols, yield := 0, 0, 3
	for i, c := range text {
		digit := strings.IndexByte(alphabet, c)
		switch {
		case digit >= 0:
		case c == ' ' || c == '\t' || c == '\n' || c == '\r':
			continue
		case c != '=':
			return nil, pgerr.New(pgerr.InvalidParameterValue,
				`invalid symbol "%s" found while decoding base64 sequence`, inCharacters.first(text[i:]))
		case yield == 3 && symbols < 2:
			return nil, pgerr.New(pgerr.InvalidParameterValue, `unexpected "=" while decoding base64 sequence`)
		case yield == 3:
			yield = symbols - 1
		}
		group = group<<6 | max(digit, 0)
		symbols++
		if symbols == 4 {
			dst = append(dst, []byte{byte(group >> 16), byte(group >> 8), byte(group)}[:yield]...)
			group, symbols = 0, 0
		}
	}
	if symbols != 0 {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid base64 end sequence").
			WithHint("Input data is missing padding, is truncated, or is otherwise corrupted.")
	}
	return dst, nil
}
