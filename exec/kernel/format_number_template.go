package kernel

import (
	"cmp"
	"regexp"
	"strings"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/datetime"
)

// numberTemplate is a parsed format of to_char or to_number, under the C locale.
type numberTemplate struct {
	slots             []numberSlot // FM, S, PR and the like have none, since they only set a field below
	whole, fraction   int          // digits before and after the point
	zerosFrom         int          // the first whole digit that shows a leading zero; whole if none does
	zerosTo           int          // how many digits of the fraction show even under FM
	leading, trailing signs        // right before the first digit, and after the last
	notation          notation

	hasPoint, hasZero, fill, blank bool
	anchored, bracketed, inPlace   bool // which kinds of sign there are: S; PR; MI, PL or SG
	// isRegular says that the patterns are in a sensible order. For any other, what to_char writes is an accident of its code.
	isRegular bool
	err       error
}

// signs is what stands for a positive number and for a negative one, or is empty.
type signs string

var signsInPlace = map[string]signs{"MI": " -", "PL": "+ ", "SG": "+-"}

type notation uint8

const (
	positional notation = iota
	shifted             // V
	roman               // RN
	scientific          // EEEE
)

// numberSlot is a pattern, or else one literal character.
type numberSlot struct {
	pattern string // in upper case, with a point for D and a comma for G
	text    string // what it prints if that is fixed, and otherwise as it was written
}

func (s numberSlot) isDigit() bool { return s.pattern == "9" || s.pattern == "0" }

func (s numberSlot) isSign() bool { return s.pattern == "MI" || s.pattern == "PL" || s.pattern == "SG" }

// inItsCase returns an upper-case word in the letter case of the pattern.
func (s numberSlot) inItsCase(word string) string {
	if s.text != s.pattern {
		return strings.ToLower(word)
	}
	return word
}

// maxTemplateDigits is below every limit that PostgreSQL has on a scale.
const maxTemplateDigits = 200

var (
	// Of two patterns that start alike the longer comes first. Each may also be written in lower case.
	numberPatterns = strings.Fields(", . 0 9 B C D EEEE FM G L MI PL PR RN SG SP S TH V")
	localeSlots    = map[string]numberSlot{"D": {".", "."}, "G": {",", ","}, "L": {"L", " "}}
	// regularOrder matches a template's patterns, less those in looseNumberPatterns.
	regularOrder        = regexp.MustCompile(`^(RN|S?,*[90]([90,]*[90])?(,*|\.[90]+)(S|PR)?)$`)
	looseNumberPatterns = map[string]bool{"B": true, "C": true, "SP": true, "FM": true, "L": true, "TH": true, "MI": true, "PL": true, "SG": true}
)

func parseNumberTemplate(format string) *numberTemplate {
	t := &numberTemplate{leading: " -"}
	var order strings.Builder
	for format != "" {
		slot, found := numberPatternAt(format)
		if !found {
			var literal string
			literal, format = datetime.CutLiteral(format)
			for _, c := range literal {
				t.slots = append(t.slots, numberSlot{text: string(c)})
			}
			continue
		}
		format = format[len(slot.pattern):]
		slot = cmp.Or(localeSlots[slot.pattern], slot)
		if conflict := t.conflictWith(slot.pattern); conflict != "" {
			t.err = pgerr.New(pgerr.SyntaxError, "%s", conflict)
			return t
		}
		t.add(slot)
		if !looseNumberPatterns[slot.pattern] {
			order.WriteString(slot.pattern)
		}
	}
	t.isRegular = regularOrder.MatchString(order.String()) && t.whole+t.fraction <= maxTemplateDigits && (!t.bracketed || !t.inPlace)
	for _, slot := range t.slots {
		t.isRegular = t.isRegular && (t.notation != roman || slot.pattern == "RN" || slot.pattern == "")
	}
	return t
}

func numberPatternAt(format string) (_ numberSlot, found bool) {
	for _, pattern := range numberPatterns {
		if start := format[:min(len(pattern), len(format))]; start == pattern || start == strings.ToLower(pattern) {
			return numberSlot{pattern, start}, true
		}
	}
	return numberSlot{}, false
}

// conflictWith returns why a pattern may not come next, or "".
func (t *numberTemplate) conflictWith(pattern string) string {
	slot := numberSlot{pattern: pattern}
	switch {
	case t.notation == scientific:
		return `"EEEE" must be the last pattern used`
	case slot.isDigit() && t.bracketed:
		return `"` + pattern + `" must be ahead of "PR"`
	case pattern == "." && t.hasPoint:
		return "multiple decimal points"
	case pattern == "." && t.notation == shifted, pattern == "V" && t.hasPoint:
		return `cannot use "V" and decimal point together`
	case pattern == "S" && t.anchored:
		return `cannot use "S" twice`
	case pattern == "S" && (t.inPlace || t.bracketed):
		return `cannot use "S" and "PL"/"MI"/"SG"/"PR" together`
	case slot.isSign() && t.anchored:
		return `cannot use "S" and "` + pattern + `" together`
	case pattern == "PR" && (t.anchored || t.inPlace):
		return `cannot use "PR" and "S"/"PL"/"MI"/"SG" together`
	case pattern == "EEEE" && (t.blank || t.fill || t.anchored || t.bracketed || t.inPlace || t.notation != positional):
		return `"EEEE" is incompatible with other formats`
	}
	return ""
}

func (t *numberTemplate) add(slot numberSlot) {
	switch slot.pattern {
	case "C", "SP":
	case "B":
		t.blank = t.blank || t.whole+t.fraction == 0
	case "FM":
		t.fill = true
	case "V":
		t.notation = shifted
	case "EEEE":
		t.notation = scientific
	case "PR":
		t.bracketed, t.leading, t.trailing = true, " <", " >"
	case "S":
		t.anchored, t.leading = true, "+-"
		if t.whole > 0 {
			t.leading, t.trailing = "", "+-"
		}
	default:
		t.addSlot(slot)
	}
}

func (t *numberTemplate) addSlot(slot numberSlot) {
	t.slots = append(t.slots, slot)
	switch {
	case slot.pattern == ".":
		t.hasPoint = true
	case slot.pattern == "RN" && t.notation == positional:
		t.notation = roman
	case slot.pattern == "PL":
		t.inPlace = true
	case slot.isSign():
		t.inPlace, t.leading = true, ""
	case slot.isDigit() && t.hasPoint:
		t.fraction++
		if slot.pattern == "0" {
			t.zerosTo = t.fraction
		}
	case slot.isDigit():
		t.whole, t.hasZero = t.whole+1, t.hasZero || slot.pattern == "0"
		if !t.hasZero {
			t.zerosFrom = t.whole
		}
	}
}
