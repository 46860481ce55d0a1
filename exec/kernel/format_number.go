package kernel

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

func init() {
	register(appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return appendSize(dst, args[0].Ints[row]), nil
	}), "pg_size_pretty(int8)")
	register(formattingNumber, "to_char(numeric,text)", "to_char(int4,text)", "to_char(int8,text)",
		"to_char(float4,text)", "to_char(float8,text)")
}

// numberTemplate is a format of to_char made of 9, 0, a point, commas, FM, one of S and MI, and literal punctuation.
type numberTemplate struct {
	slots           []byte // one per pattern or literal byte, with M for MI; FM and S have none
	whole, fraction int    // digits before and after the point
	zerosFrom       int    // the first whole digit that shows a leading zero; whole if none does
	zerosTo         int    // how many digits of the fraction show even under FM
	fill            bool
	sign            signStyle
}

type signStyle uint8

const (
	signMinusOrSpace signStyle = iota // right before the first digit
	signLeading                       // S: the same, but with a plus
	signTrailing                      // S after the last digit
	signInPlace                       // MI
)

// maxTemplateDigits is below every limit that PostgreSQL has on a scale.
const maxTemplateDigits = 200

func parseNumberTemplate(format string) (*numberTemplate, bool) {
	t, point, zeros := new(numberTemplate), false, false
	for ; format != ""; format = format[1:] {
		switch c, pair := format[0], format[:min(2, len(format))]; {
		case pair == "FM" || pair == "fm":
			t.fill, format = true, format[1:]
			continue
		case (pair == "MI" || pair == "mi") && t.sign == signMinusOrSpace:
			t.sign, t.slots, format = signInPlace, append(t.slots, 'M'), format[1:]
			continue
		case (c == 'S' || c == 's') && t.sign == signMinusOrSpace:
			t.sign = signTrailing
			if t.whole == 0 && !point {
				t.sign = signLeading
			}
			continue
		case c|0x20 >= 'a' && c|0x20 <= 'z' || c == '"' || c == '\\':
			return nil, false
		case strings.IndexByte("90.,", c) < 0:
		case t.sign == signTrailing || point && (c == '.' || c == ','):
			return nil, false
		case c == '.':
			point = true
			if bytes.LastIndexByte(t.slots, ',') > bytes.LastIndexAny(t.slots, "90") {
				return nil, false
			}
		case c != ',' && point:
			t.fraction++
			if c == '0' {
				t.zerosTo = t.fraction
			}
		case c != ',':
			t.whole, zeros = t.whole+1, zeros || c == '0'
			if !zeros {
				t.zerosFrom = t.whole
			}
		}
		t.slots = append(t.slots, format[0])
	}
	if t.whole == 0 || point && t.fraction == 0 || t.whole+t.fraction > maxTemplateDigits {
		return nil, false
	}
	return t, true
}

func formattingNumber(site *Site) (Kernel, error) {
	templates := lastTemplate[numberTemplate]{parse: parseNumberTemplate}
	var rounded []byte
	return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		t, err := templates.get(args[1].Bytes[row])
		if err != nil {
			return nil, err
		}
		rounded, err = appendRounded(rounded[:0], site.Args[0].Underlying(), args[0], row, t.fraction)
		if err != nil {
			return nil, err
		}
		return t.appendNumber(dst, rounded), nil
	}), nil
}

// appendRounded appends a number with scale digits after the point. It delegates what is not finite, and a float that
// has fewer reliable digits than that takes.
func appendRounded(dst []byte, t *value.Type, v *value.Vector, row int32, scale int) ([]byte, error) {
	switch t.Layout {
	case value.IntLayout:
		return numeric.FromInt(v.Ints[row]).Round(int32(scale)).AppendText(dst), nil
	case value.NumericLayout:
		n, err := v.Numerics[row].Round(int32(scale)).Checked()
		if err != nil || !n.IsFinite() {
			return nil, ErrDelegate
		}
		return n.AppendText(dst), nil
	}
	f, reliable := v.Floats[row], 15
	if t == value.Float4 {
		reliable = 6
	}
	if math.IsNaN(f) || math.IsInf(f, 0) || scale > 0 && len(strconv.AppendFloat(dst, math.Abs(f), 'f', 0, 64))+scale > reliable {
		return nil, ErrDelegate
	}
	return strconv.AppendFloat(dst, f, 'f', scale, 64), nil
}

// appendNumber lays out a number that has the template's scale.
func (t *numberTemplate) appendNumber(dst, number []byte) []byte {
	number, negative := bytes.CutPrefix(number, []byte("-"))
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	overflows := len(whole) > t.whole
	if t.fill && !overflows {
		fraction = fraction[:max(t.zerosTo, len(bytes.TrimRight(fraction, "0")))]
	}
	if string(whole) == "0" && len(fraction) > 0 {
		whole = nil
	}
	blanks := max(0, min(t.zerosFrom, t.whole-len(whole)))
	digit := 0 // counts through the whole digits, and on into the fraction
	for _, slot := range t.slots {
		isDigit := slot == '9' || slot == '0'
		if digit == blanks && (isDigit && digit < t.whole || slot == '.') && t.sign <= signLeading {
			dst = t.appendSign(dst, negative)
		}
		switch {
		case slot == 'M':
			dst = t.appendSign(dst, negative)
		case slot == ',' && digit <= blanks || isDigit && digit < blanks:
			if !t.fill {
				dst = append(dst, ' ')
			}
		case !isDigit:
			dst = append(dst, slot)
		case overflows:
			dst = append(dst, '#')
		case digit < t.whole-len(whole):
			dst = append(dst, '0')
		case digit < t.whole:
			dst = append(dst, whole[digit-t.whole+len(whole)])
		case digit-t.whole < len(fraction):
			dst = append(dst, fraction[digit-t.whole])
		}
		if !isDigit {
			continue
		}
		digit++
		if digit == t.whole+t.fraction && t.sign == signTrailing {
			dst = t.appendSign(dst, negative)
		}
	}
	return dst
}

func (t *numberTemplate) appendSign(dst []byte, negative bool) []byte {
	switch {
	case negative:
		return append(dst, '-')
	case t.sign == signLeading || t.sign == signTrailing:
		return append(dst, '+')
	case t.fill:
		return dst
	}
	return append(dst, ' ')
}

// appendSize writes a number of bytes in the first unit that makes it less than 10,240. psql's listings need it.
func appendSize(dst []byte, bytes int64) []byte {
	const limit = 10 << 10
	if -limit < bytes && bytes < limit {
		return fmt.Appendf(dst, "%d bytes", bytes)
	}
	units, halves := []string{"kB", "MB", "GB", "TB", "PB"}, bytes/512
	for len(units) > 1 && max(halves, -halves) >= 2*limit-1 {
		units, halves = units[1:], halves/1024
	}
	return fmt.Appendf(dst, "%d %s", (halves+int64(cmp.Compare(halves, 0)))/2, units[0])
}
