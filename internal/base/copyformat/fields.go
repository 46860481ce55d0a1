package copyformat

import (
	"strings"
	"unicode/utf8"

	"pgsmj/internal/base/value"
)

// split cuts a row's text into fields, and counts them. Those beyond the last column are only counted.
func (r *Reader) split(row *Row) (count int, err error) {
	if len(r.Columns) == 0 && len(row.text) == 0 {
		return 0, nil
	}
	for rest := row.text; ; rest = rest[1:] {
		written := rest
		if r.Format == CSV {
			rest, err = r.cutCSV(rest)
		} else {
			rest, err = r.cutText(rest)
		}
		written = written[:len(written)-len(rest)]
		switch {
		case string(written) == r.Null:
			if count < len(r.Columns) {
				r.add(row, Field{})
			}
		case count < len(r.Columns) && r.Default != nil && string(written) == *r.Default:
			if c := r.Columns[count]; !c.HasDefault {
				return 0, badFormat("unexpected default marker in COPY data").WithDetail(`Column "%s" has no default value.`, c.Name)
			}
			r.add(row, Field{Default: true})
		case err != nil:
			return 0, err
		case count < len(r.Columns):
			r.add(row, Field{Data: r.keep(r.data)})
		}
		count++
		if len(rest) == 0 {
			return count, nil
		}
	}
}

// cutText puts in r.data the field that text starts with, and returns the rest from its delimiter on.
func (r *Reader) cutText(text []byte) (rest []byte, err error) {
	data, unchecked, i := r.data[:0], false, 0
	for ; i < len(text) && text[i] != r.Delimiter; i++ {
		b := text[i]
		if b == '\\' {
			i++
			if i == len(text) {
				break
			}
			var length int
			b, length = unescape(text[i:])
			i += length - 1
			unchecked = unchecked || b == 0 || b >= utf8.RuneSelf
		}
		data = append(data, b)
	}
	r.data = data
	if unchecked {
		err = value.CheckUTF8(data)
	}
	return text[i:], err
}

// unescape reads what follows a backslash: up to three octal digits, x and up to two hex digits, or one character.
func unescape(text []byte) (b byte, length int) {
	b, length = number(text, 8, 3)
	if length > 0 {
		return b, length
	}
	b, length = number(text[1:], 16, 2)
	if text[0] == 'x' && length > 0 {
		return b, length + 1
	}
	if letter := strings.IndexByte(controlLetters, text[0]); letter >= 0 {
		return controls[letter], 1
	}
	return text[0], 1
}

func number(text []byte, base byte, most int) (n byte, length int) {
	for _, b := range text[:min(most, len(text))] {
		if 'A' <= b && b <= 'F' {
			b += 'a' - 'A'
		}
		digit := strings.IndexByte("0123456789abcdef"[:base], b)
		if digit < 0 {
			break
		}
		n, length = n*base+byte(digit), length+1
	}
	return n, length
}

// cutCSV is cutText for CSV. Quotes may open and close anywhere in a field.
func (r *Reader) cutCSV(text []byte) (rest []byte, err error) {
	data, quoted, i := r.data[:0], false, 0
	for ; i < len(text) && (quoted || text[i] != r.Delimiter); i++ {
		switch b := text[i]; {
		case quoted && b == r.Escape && i+1 < len(text) && (text[i+1] == r.Escape || text[i+1] == r.Quote):
			i++
			data = append(data, text[i])
		case b == r.Quote:
			quoted = !quoted
		default:
			data = append(data, b)
		}
	}
	r.data = data
	if quoted {
		err = badFormat("unterminated CSV quoted field")
	}
	return text[i:], err
}
