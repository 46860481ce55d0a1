package kernel

import (
	"bytes"
	"cmp"
	"slices"

	"pgsmj/internal/base/value"
)

func init() {
	register(binaryAt(func(site *Site, a, b []byte) ([]byte, error) { return joinStrings(site, a, b) }),
		"||(text,text)", "||(bytea,bytea)", "textcat(text,text)")
	register(printing(appendCastPair), "||(text,anynonarray)", "||(anynonarray,text)")
	register(printing(func(site *Site, dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return appendSeparated(site, dst, nil, args, row)
	}), "concat(any)")
	register(concatWithSeparator, "concat_ws(text,any)")
	register(quoting, "quote_literal(text)", "quote_literal(anyelement)",
		"quote_nullable(text)", "quote_nullable(anyelement)")
}

// printing lifts a function that needs the text of arguments of any type.
func printing(appendResult func(site *Site, dst []byte, args []*value.Vector, row int32) ([]byte, error)) Factory {
	return func(site *Site) (Kernel, error) {
		kernel, err := appendingAt(appendResult)(site)
		return kernel, cmp.Or(err, requirePrintable(site))
	}
}

// requirePrintable delegates a call with an argument of a type that only a source knows.
func requirePrintable(site *Site) error {
	if slices.ContainsFunc(site.Args, func(t *value.Type) bool { return t.Underlying().Opaque() }) {
		return ErrDelegate
	}
	return nil
}

// appendCastToText appends what argument i gives when cast to text, which for two types is not its output form.
func appendCastToText(site *Site, dst []byte, args []*value.Vector, i int, row int32) []byte {
	switch t := site.Args[i].Underlying(); t {
	case value.Bool:
		return append(dst, boolAsText[args[i].Ints[row]]...)
	case value.Bpchar:
		return append(dst, value.TrimPadding(args[i].Bytes[row])...)
	default:
		return t.Codec.AppendText(dst, args[i], int(row), site.Settings)
	}
}

func appendCastPair(site *Site, dst []byte, args []*value.Vector, row int32) ([]byte, error) {
	dst = appendCastToText(site, appendCastToText(site, dst, args, 0, row), args, 1, row)
	return dst, checkAllocation(int64(len(dst)))
}

// appendSeparated appends the output forms of values, which are the site's last arguments, leaving out nulls.
func appendSeparated(site *Site, dst, separator []byte, values []*value.Vector, row int32) ([]byte, error) {
	types := site.Args[len(site.Args)-len(values):]
	var before []byte
	for i, v := range values {
		if v.Nulls[row] {
			continue
		}
		t, knownSize := types[i].Underlying(), len(dst)+len(before)
		if t.Layout == value.BytesLayout {
			knownSize += len(v.Bytes[row]) // its text is no shorter
		}
		if knownSize > maxStringSize {
			return nil, errStringBufferFull
		}
		dst, before = t.Codec.AppendText(append(dst, before...), v, int(row), site.Settings), separator
	}
	if len(dst) > maxStringSize {
		return nil, errStringBufferFull
	}
	return dst, nil
}

func concatWithSeparator(site *Site) (Kernel, error) {
	return nullableKernel(site, firstIsNull, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return appendSeparated(site, dst, args[0].Bytes[row], args[1:], row)
	}), requirePrintable(site)
}

// quoting serves both quote_nullable and quote_literal, which is strict and so never meets a null.
func quoting(site *Site) (Kernel, error) {
	var text []byte
	return printing(func(site *Site, dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		if args[0].Nulls[row] {
			return append(dst, "NULL"...), nil
		}
		text = appendCastToText(site, text[:0], args, 0, row)
		// PostgreSQL allocates for the worst case: every byte doubled, within E''.
		if err := checkAllocation(2*int64(len(text)) + int64(len("E''"))); err != nil {
			return nil, err
		}
		return appendQuotedLiteral(dst, text), nil
	})(site)
}

func appendQuotedLiteral(dst, text []byte) []byte {
	if bytes.IndexByte(text, '\\') >= 0 {
		dst = append(dst, 'E')
	}
	dst = append(dst, '\'')
	for _, c := range text {
		if c == '\'' || c == '\\' {
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(dst, '\'')
}
