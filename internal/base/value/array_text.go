package value

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"

	"pgsmj/internal/base/pgerr"
)

func (a arrayCodec) delimiter() byte { return cmp.Or(a.element.Underlying().Delimiter, ',') }

func (a arrayCodec) AppendText(dst []byte, v *Vector, row int, s *Settings) []byte {
	if a.spaced {
		return a.appendSpaced(dst, v.Bytes[row], s)
	}
	data := v.Bytes[row]
	dims := AppendDimensions(make([]Dimension, 0, MaxDimensions), data)
	if len(dims) == 0 {
		return append(dst, "{}"...)
	}
	if slices.ContainsFunc(dims, func(d Dimension) bool { return d.Lower != 1 }) {
		dst = append(AppendBounds(dst, dims), '=')
	}
	c := borrowCell()
	defer c.release()
	dst, _ = a.appendLevel(dst, dims, data[elementsStart(data):], c, s)
	return dst
}

// AppendBounds appends dimensions as in "[1:2][0:3]".
func AppendBounds(dst []byte, dims []Dimension) []byte {
	for _, d := range dims {
		dst = strconv.AppendInt(append(dst, '['), int64(d.Lower), 10)
		dst = append(strconv.AppendInt(append(dst, ':'), int64(d.Upper()), 10), ']')
	}
	return dst
}

// appendLevel appends one pair of braces, and returns the parts that it did not use.
func (a arrayCodec) appendLevel(dst []byte, dims []Dimension, parts []byte, c *cell, s *Settings) (_, rest []byte) {
	before, delimiter := byte('{'), a.delimiter()
	for range dims[0].Length {
		dst, before = append(dst, before), delimiter
		if len(dims) > 1 {
			dst, parts = a.appendLevel(dst, dims[1:], parts, c, s)
			continue
		}
		var part []byte
		part, parts = cutPart(parts)
		if part == nil {
			dst = append(dst, "NULL"...)
		} else {
			dst = appendElementText(dst, c.text(a.element, part, s), delimiter)
		}
	}
	return append(dst, '}'), parts
}

func appendElementText(dst, text []byte, delimiter byte) []byte {
	special := func(c byte) bool {
		return c == '"' || c == '\\' || c == '{' || c == '}' || c == delimiter || isContainerSpace(c)
	}
	if len(text) > 0 && !spellsNull(text) && !slices.ContainsFunc(text, special) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}

func spellsNull(text []byte) bool { return len(text) == 4 && bytes.EqualFold(text, []byte("null")) }

func (a arrayCodec) ParseText(v *Vector, row int, text []byte, s *Settings) error {
	if a.spaced {
		return a.parseSpaced(v, row, text, s)
	}
	p := arrayParser{arrayCodec: a, literal: text, rest: text, settings: s, cell: borrowCell()}
	defer p.cell.release()
	if err := p.bounds(); err != nil {
		return err
	}
	if err := p.level(0); err != nil {
		return err
	}
	if len(trimContainerSpace(p.rest)) > 0 {
		return p.malformed("Junk after closing right brace.")
	}
	array := appendArrayHeader(make([]byte, 0, arrayHeaderSize+8*len(p.dims)+len(p.parts)), p.dims, a.element)
	if p.hasNulls {
		markNulls(array)
	}
	v.Bytes[row] = append(array, p.parts...)
	return nil
}

// arrayParser reads an array's text: optional bounds and "=", then nested braces.
type arrayParser struct {
	arrayCodec
	literal, rest []byte
	settings      *Settings
	cell          *cell

	dims     []Dimension // a Length is -1 until the first closing brace at that depth
	declared bool        // the text gave the bounds
	parts    []byte
	hasNulls bool
}

var errTooManyDimensions = pgerr.New(pgerr.ProgramLimitExceeded,
	"number of array dimensions exceeds the maximum allowed (%d)", MaxDimensions)

func (p *arrayParser) malformed(detail string, args ...any) error {
	return pgerr.New(pgerr.InvalidTextRepresentation, `malformed array literal: "%s"`, p.literal).WithDetail(detail, args...)
}

func (p *arrayParser) ragged() error {
	if p.declared {
		return p.malformed("Specified array dimensions do not match array contents.")
	}
	return p.malformed("Multidimensional arrays must have sub-arrays with matching dimensions.")
}

// peek skips spaces and returns the next byte, or 0 at the end.
func (p *arrayParser) peek() byte {
	p.rest = trimContainerSpace(p.rest)
	if len(p.rest) == 0 {
		return 0
	}
	return p.rest[0]
}

func (p *arrayParser) accept(c byte) bool {
	found := len(p.rest) > 0 && p.rest[0] == c
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

// bounds reads everything before the first brace.
func (p *arrayParser) bounds() error {
	for p.peek() == '[' {
		if len(p.dims) == MaxDimensions {
			return errTooManyDimensions
		}
		if err := p.dimension(); err != nil {
			return err
		}
	}
	p.declared = len(p.dims) > 0
	switch {
	case p.declared && !p.accept('='):
		return p.malformed(`Missing "=" after array dimensions.`)
	case p.peek() == '{':
		return nil
	case p.declared:
		return p.malformed(`Array contents must start with "{".`)
	}
	return p.malformed(`Array value must start with "{" or dimension information.`)
}

func (p *arrayParser) dimension() error {
	p.accept('[')
	lower := int64(1)
	upper, err := p.bound(`"[" must introduce explicitly-specified array dimensions.`)
	if err == nil && p.accept(':') {
		lower = upper
		upper, err = p.bound("Missing array dimension value.")
	}
	switch {
	case err != nil:
		return err
	case !p.accept(']'):
		return p.malformed(`Missing "]" after array dimensions.`)
	case upper < lower:
		return pgerr.New(pgerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
	case upper == math.MaxInt32:
		return pgerr.New(pgerr.ProgramLimitExceeded, "array upper bound is too large: %d", upper)
	case upper-lower >= math.MaxInt32:
		return ErrArrayTooLarge
	}
	p.dims = append(p.dims, Dimension{int32(upper - lower + 1), int32(lower)})
	return nil
}

func (p *arrayParser) bound(ifMissing string) (int64, error) {
	start := p.rest
	_ = p.accept('-') || p.accept('+')
	digits := p.rest
	p.rest = bytes.TrimLeft(digits, "0123456789")
	if len(p.rest) == len(digits) {
		return 0, p.malformed("%s", ifMissing)
	}
	n, err := strconv.ParseInt(string(start[:len(start)-len(p.rest)]), 10, 32)
	if err != nil {
		return 0, pgerr.New(pgerr.ProgramLimitExceeded, "array bound is out of integer range")
	}
	return n, nil
}

// level reads from an opening brace to its closing one.
func (p *arrayParser) level(depth int) error {
	p.accept('{')
	switch {
	case depth == MaxDimensions:
		return errTooManyDimensions
	case depth < len(p.dims):
	case p.declared || len(p.parts) > 0:
		return p.ragged()
	default:
		p.dims = append(p.dims, Dimension{Length: -1, Lower: 1})
	}
	var count int32
	for more := p.peek() != '}'; more; count++ {
		if err := p.item(depth); err != nil {
			return err
		}
		next := p.peek()
		more = p.accept(p.delimiter())
		if !more && next != '}' {
			return p.unexpected(next)
		}
	}
	p.accept('}')
	if d := &p.dims[depth]; d.Length < 0 {
		d.Length = count
	} else if d.Length != count {
		return p.ragged()
	}
	return nil
}

func (p *arrayParser) unexpected(c byte) error {
	switch c {
	case 0:
		return p.malformed("Unexpected end of input.")
	case '{', '}', p.delimiter():
		return p.malformed(`Unexpected "%c" character.`, c)
	}
	return p.malformed("Unexpected array element.")
}

// item reads an element or an inner level.
func (p *arrayParser) item(depth int) (err error) {
	var text []byte
	null := false
	switch next := p.peek(); next {
	case '{':
		return p.level(depth + 1)
	case 0, '}', p.delimiter():
		return p.unexpected(next)
	case '"':
		text, err = p.quoted()
	default:
		text, null, err = p.bare()
	}
	switch {
	case err != nil:
	case null:
		p.parts, p.hasNulls = appendInt32(p.parts, -1), true
	default:
		p.cell.buffer = text
		p.parts, err = p.cell.appendParsed(p.parts, p.element, text, p.settings)
	}
	if err == nil && depth != len(p.dims)-1 {
		return p.ragged()
	}
	return err
}

const badQuoting = "Incorrectly quoted array element."

func (p *arrayParser) quoted() ([]byte, error) {
	text := p.cell.buffer[:0]
	for p.accept('"'); !p.accept('"'); p.rest = p.rest[1:] {
		p.accept('\\')
		if len(p.rest) == 0 {
			return nil, p.unexpected(0)
		}
		text = append(text, p.rest[0])
	}
	switch p.peek() {
	case 0:
		return nil, p.unexpected(0)
	case '{', '}', p.delimiter():
		return text, nil
	}
	return nil, p.malformed(badQuoting)
}

// bare reads an element without quotes, less any spaces at its end that are not escaped.
func (p *arrayParser) bare() (text []byte, null bool, err error) {
	text = p.cell.buffer[:0]
	end, plain, delimiter := 0, true, p.delimiter()
	for ; ; p.rest = p.rest[1:] {
		escaped := p.accept('\\')
		if len(p.rest) == 0 {
			return nil, false, p.unexpected(0)
		}
		switch c := p.rest[0]; {
		case escaped:
			plain = false
		case c == '{':
			return nil, false, p.unexpected(c)
		case c == '"':
			return nil, false, p.malformed(badQuoting)
		case c == '}' || c == delimiter:
			return text[:end], plain && spellsNull(text[:end]), nil
		}
		text = append(text, p.rest[0])
		if escaped || !isContainerSpace(p.rest[0]) {
			end = len(text)
		}
	}
}
