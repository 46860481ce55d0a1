package kernel

import (
	"strings"
	"unicode/utf8"

	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/numeric"
)

func init() { register(parsingNumber, "to_number(text,text)") }

func parsingNumber(*Site) (Kernel, error) {
	templates := lastTemplate[numberTemplate]{parse: parseNumberTemplate}
	return eachRow(func(args []*value.Vector, out *value.Vector, row int32) (err error) {
		t := templates.get(args[1].Bytes[row])
		switch {
		case len(args[1].Bytes[row]) == 0:
			out.Nulls[row] = true
		case t.err != nil:
			err = t.err
		case t.notation != positional || t.whole+t.fraction > maxTemplateDigits:
			err = ErrDelegate
		default:
			out.Numerics[row], err = t.scan(args[0].Bytes[row])
		}
		return err
	}), nil
}

// numberScanner is to_number at work. Each slot of the template takes about one character of the text, and a digit's slot passes
// over what is no digit. So "$1,2x3" is 123 under L9,999.
type numberScanner struct {
	*numberTemplate
	rest     []byte
	sign     byte   // 0 until one is read
	digits   []byte // with the point
	sawDigit bool
	sawPoint bool
	decimals int
}

func (t *numberTemplate) scan(text []byte) (numeric.Numeric, error) {
	s := numberScanner{numberTemplate: t, rest: text}
	for i := 0; i < len(t.slots) && len(s.rest) > 0; i++ {
		s.take(t.slots[i])
	}
	number := []byte{max(s.sign, ' ')}
	if s.sawDigit {
		number = append(number, s.digits...)
	}
	n, err := numeric.Parse(number)
	if err != nil {
		return n, err
	}
	return n.Fit(int32(t.whole+s.decimals), int32(s.decimals))
}

// accept takes the next byte if it is one of some, and returns it or 0.
func (s *numberScanner) accept(some string) byte {
	if len(s.rest) == 0 || strings.IndexByte(some, s.rest[0]) < 0 {
		return 0
	}
	c := s.rest[0]
	s.rest = s.rest[1:]
	return c
}

// acceptSign takes the next byte if it is one of some signs.
func (s *numberScanner) acceptSign(some string) bool {
	switch s.accept(some) {
	case 0:
		return false
	case '+':
		s.sign = '+'
	default:
		s.sign = '-'
	}
	return true
}

func (s *numberScanner) skipCharacter() {
	_, size := utf8.DecodeRune(s.rest)
	s.rest = s.rest[size:]
}

// skipDecoration takes a character, unless it could be part of the number.
func (s *numberScanner) skipDecoration() {
	if len(s.rest) > 0 && strings.IndexByte("0123456789.,+-", s.rest[0]) < 0 {
		s.skipCharacter()
	}
}

func (s *numberScanner) take(slot numberSlot) {
	switch slot.pattern {
	case "":
		s.skipCharacter()
	case ",":
		if !s.fill {
			s.accept(",")
		}
	case "L":
		s.skipDecoration()
	case "TH":
		if !s.hasPoint {
			s.skipDecoration()
			s.skipDecoration()
		}
	case "MI", "PL", "SG":
		if !s.acceptSign(strings.TrimSpace(string(signsInPlace[slot.pattern]))) {
			s.skipDecoration()
		}
	default:
		s.takeDigit(slot)
	}
}

// takeDigit serves a digit's slot and the point's alike, and takes a sign that is next to the digits.
func (s *numberScanner) takeDigit(slot numberSlot) {
	s.accept(" ")
	if s.sign == 0 && !s.sawDigit && slot.isDigit() {
		s.acceptSign("+-<"[:2+value.Truth(s.bracketed)])
	}
	if len(s.rest) == 0 {
		return
	}
	c := s.rest[0]
	isDigit, isPoint := '0' <= c && c <= '9', c == '.' && s.hasPoint && !s.sawPoint
	s.rest = s.rest[1:]
	switch {
	case isDigit && s.sawPoint && s.decimals == s.fraction:
	case isDigit || isPoint:
		s.digits, s.decimals = append(s.digits, c), s.decimals+int(value.Truth(s.sawPoint))
		s.sawDigit, s.sawPoint = s.sawDigit || isDigit, s.sawPoint || isPoint
		if s.anchored && s.sign == 0 && s.sawDigit {
			s.acceptSign("+-")
		}
	case s.inPlace && s.sign == 0 && s.sawDigit && (c == '+' || c == '-'):
		s.sign = c
	}
}
