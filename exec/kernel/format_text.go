package kernel

import (
	"bytes"
	"unicode/utf8"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func init() {
	register(formattingText, "format(text)", "format(text,any)")
	register(appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return append(dst, algebra.QuoteName(string(args[0].Bytes[row]))...), nil
	}), "quote_ident(text)")
}

// maxFormatNumber bounds widths and positions, leaving PostgreSQL to say when they are too large.
const maxFormatNumber = 1 << 20

// textFormatter works through format's string, whose specifiers are %[position$][-][width | * | *position$]type.
type textFormatter struct {
	site *Site
	text []byte // of the argument at hand

	rest []byte
	args []*value.Vector
	row  int
	last int // the argument that was used last
}

func formattingText(site *Site) (Kernel, error) {
	f := &textFormatter{site: site}
	return nullableKernel(site, firstIsNull, f.appendRow), requirePrintable(site)
}

func (f *textFormatter) appendRow(dst []byte, args []*value.Vector, row int32) (_ []byte, err error) {
	f.rest, f.args, f.row, f.last = args[0].Bytes[row], args, int(row), 0
	for len(dst) <= maxStringSize {
		literal, rest, found := bytes.Cut(f.rest, []byte("%"))
		dst, f.rest = append(dst, literal...), rest
		if !found {
			return dst, nil
		}
		if f.accept('%') {
			dst = append(dst, '%')
			continue
		}
		dst, err = f.appendSpecified(dst)
		if err != nil {
			return nil, err
		}
	}
	return nil, errStringBufferFull
}

func (f *textFormatter) accept(c byte) bool {
	found := len(f.rest) > 0 && f.rest[0] == c
	if found {
		f.rest = f.rest[1:]
	}
	return found
}

func (f *textFormatter) number() (n int) {
	for ; len(f.rest) > 0 && f.rest[0] >= '0' && f.rest[0] <= '9'; f.rest = f.rest[1:] {
		n = min(10*n+int(f.rest[0]-'0'), maxFormatNumber)
	}
	return n
}

// position reads "n$". For anything else, it reads nothing and returns 0.
func (f *textFormatter) position() int {
	start := f.rest
	if n := f.number(); n > 0 && n < maxFormatNumber && f.accept('$') {
		return n
	}
	f.rest = start
	return 0
}

// argument returns the one at a position, or for 0 the next.
func (f *textFormatter) argument(position int) (*value.Vector, *value.Type, error) {
	f.last++
	if position > 0 {
		f.last = position
	}
	if f.last >= len(f.args) {
		return nil, nil, pgerr.New(pgerr.InvalidParameterValue, "too few arguments for format()")
	}
	return f.args[f.last], f.site.Args[f.last].Underlying(), nil
}

// appendSpecified handles what follows a percent sign. It delegates a malformed specifier.
func (f *textFormatter) appendSpecified(dst []byte) ([]byte, error) {
	position, left := f.position(), false
	for f.accept('-') {
		left = true
	}
	var width int
	indirect := f.accept('*')
	if indirect {
		width = f.position()
	} else {
		width = f.number()
	}
	if len(f.rest) == 0 || f.rest[0] != 's' && f.rest[0] != 'I' && f.rest[0] != 'L' {
		return nil, ErrDelegate
	}
	if indirect {
		switch v, t, err := f.argument(width); {
		case err != nil:
			return nil, err
		case v.Nulls[f.row]:
			width = 0
		case t != value.Int2 && t != value.Int4:
			return nil, ErrDelegate
		default:
			width = int(v.Ints[f.row])
		}
	}
	left, width = left || width < 0, max(width, -width)
	if width >= maxFormatNumber {
		return nil, ErrDelegate
	}
	start := len(dst)
	dst, err := f.appendArgument(dst, position, f.rest[0])
	f.rest = f.rest[1:]
	if err != nil || width == 0 {
		return dst, err
	}
	return padWithSpaces(f.site, dst, start, width, left)
}

func (f *textFormatter) appendArgument(dst []byte, position int, conversion byte) ([]byte, error) {
	v, t, err := f.argument(position)
	switch {
	case err != nil:
		return nil, err
	case v.Nulls[f.row] && conversion == 'I':
		return nil, pgerr.New(pgerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
	case v.Nulls[f.row] && conversion == 'L':
		return append(dst, "NULL"...), nil
	case v.Nulls[f.row]:
		return dst, nil
	case conversion == 's':
		return t.Codec.AppendText(dst, v, f.row, f.site.Settings), nil
	}
	f.text = t.Codec.AppendText(f.text[:0], v, f.row, f.site.Settings)
	if conversion == 'L' {
		return appendQuotedLiteral(dst, f.text), nil
	}
	return append(dst, algebra.QuoteName(string(f.text))...), nil
}

// padWithSpaces widens text[start:] to so many characters.
func padWithSpaces(site *Site, text []byte, start, width int, alignLeft bool) ([]byte, error) {
	end, missing := len(text), max(0, width-utf8.RuneCount(text[start:]))
	text = memory.Grow(text, missing)[:end+missing]
	spaces := text[end:]
	if !alignLeft {
		copy(text[start+missing:], text[start:end])
		spaces = text[start : start+missing]
	}
	return text, fillRepeating(site, spaces, []byte(" "))
}
