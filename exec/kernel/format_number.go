package kernel

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/numeric"
)

func init() {
	register(appending(func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		return appendSize(dst, args[0].Ints[row]), nil
	}), "pg_size_pretty(int8)")
	register(formattingNumber, "to_char(numeric,text)", "to_char(int4,text)", "to_char(int8,text)",
		"to_char(float4,text)", "to_char(float8,text)")
}

func formattingNumber(site *Site) (Kernel, error) {
	templates, argType := lastTemplate[numberTemplate]{parse: parseNumberTemplate}, site.Args[0].Underlying()
	var rounded []byte
	return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) (_ []byte, err error) {
		t := templates.get(args[1].Bytes[row])
		switch {
		case t.err != nil:
			return nil, t.err
		case t.notation == scientific && t.fraction <= maxTemplateDigits:
			return appendScientific(dst, argType, args[0], row, t.fraction)
		case !t.isRegular:
			return nil, ErrDelegate
		}
		rounded, err = appendRounded(rounded[:0], argType, args[0], row, t.fraction)
		switch {
		case err != nil:
			return nil, err
		case t.notation == roman:
			return t.appendRoman(dst, rounded)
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

// appendScientific appends a number as " 1.23e+04". It delegates what is not finite.
func appendScientific(dst []byte, t *value.Type, v *value.Vector, row int32, scale int) ([]byte, error) {
	d := v.Datum(int(row))
	switch {
	case t == value.Int4: // PostgreSQL rounds it as a float, and a bigint as a numeric.
		d.Float = float64(d.Int)
	case t == value.Int8:
		d.Numeric = numeric.FromInt(d.Int)
	case math.IsNaN(d.Float) || isInfinite(d.Float) || !d.Numeric.IsFinite():
		return nil, ErrDelegate
	}
	if t == value.Int4 || t.Layout == value.FloatLayout {
		return fmt.Appendf(dst, "% .*e", scale, d.Float), nil
	}
	significand, exponent := d.Numeric.Scientific(int32(scale))
	if significand.Sign() >= 0 {
		dst = append(dst, ' ')
	}
	return fmt.Appendf(significand.AppendText(dst), "e%+03d", exponent), nil
}

// appendRoman lays out a whole number in Roman numerals, which reach from 1 to 3999.
func (t *numberTemplate) appendRoman(dst, number []byte) ([]byte, error) {
	const width = len("MMMDCCCLXXXVIII")
	n, err := strconv.ParseInt(string(number), 10, 32)
	if err != nil { // Whether that is an error depends on the type, and on the version.
		return nil, ErrDelegate
	}
	numeral := strings.Repeat("#", width)
	if 1 <= n && n <= 3999 {
		numeral = ""
		for _, letters := range []string{"IVX", "XLC", "CDM", "M"} {
			digit := [...]string{"", "a", "aa", "aaa", "ab", "b", "ba", "baa", "baaa", "ac"}[n%10]
			numeral, n = strings.Map(func(r rune) rune { return rune(letters[r-'a']) }, digit)+numeral, n/10
		}
	}
	if !t.fill {
		numeral = fmt.Sprintf("%*s", width, numeral)
	}
	for _, slot := range t.slots {
		switch slot.pattern {
		case "RN":
			dst = append(dst, slot.inItsCase(numeral)...)
		case "":
			dst = append(dst, slot.text...)
		}
	}
	return dst, nil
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
		isDigit := slot.isDigit()
		if digit == blanks && (isDigit && digit < t.whole || slot.pattern == ".") {
			dst = t.appendSign(dst, t.leading, negative)
		}
		switch {
		case slot.isSign():
			dst = t.appendSign(dst, signsInPlace[slot.pattern], negative)
		case slot.pattern == "TH":
			if !negative && !overflows && !t.hasPoint {
				dst = append(dst, slot.inItsCase(datetime.OrdinalSuffix(whole))...)
			}
		case slot.pattern == "," && digit <= blanks || isDigit && digit < blanks:
			if !t.fill {
				dst = append(dst, ' ')
			}
		case !isDigit:
			dst = append(dst, slot.text...)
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
		if digit == t.whole+t.fraction {
			dst = t.appendSign(dst, t.trailing, negative)
		}
	}
	return dst
}

func (t *numberTemplate) appendSign(dst []byte, s signs, negative bool) []byte {
	if s == "" {
		return dst
	}
	sign := s[value.Truth(negative)]
	if sign == ' ' && t.fill {
		return dst
	}
	return append(dst, sign)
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
