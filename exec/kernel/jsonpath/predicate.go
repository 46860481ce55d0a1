package jsonpath

import (
	"bytes"
	"cmp"

	"pgsmj/internal/base/value/json"
)

// Truth is the value of a predicate.
type Truth uint8

// The values, in the order that makes AND the lesser and OR the greater of two.
const (
	False Truth = iota
	Unknown
	True
)

// truthTexts has the item that each Truth is.
var truthTexts = [...]string{"false", "null", "true"}

func truthOf(holds bool) Truth {
	if holds {
		return True
	}
	return False
}

// test evaluates a predicate's operation, within which every fault is hidden.
func (v *evaluator) test(e *expr) (Truth, error) {
	outer := v.Silent
	v.Silent = true
	truth, err := v.truth(e)
	v.Silent = outer
	if isFault(err) {
		return Unknown, nil
	}
	return truth, err
}

func (v *evaluator) truth(e *expr) (Truth, error) {
	switch e.op {
	case exists:
		return v.exists(e.left)
	case and, or, not, isUnknown:
		return v.connect(e)
	}
	left, err := v.operands(e.left)
	if err != nil {
		return Unknown, err
	}
	var right sequence
	switch e.op {
	case likeRegex:
		right.items = [][]byte{e.text}
	case startsWith:
		err = v.evaluate(e.right, &right)
	default:
		right.items, err = v.operands(e.right)
	}
	if err != nil {
		return Unknown, err
	}
	return v.anyPair(e, left, right.items)
}

func (v *evaluator) connect(e *expr) (Truth, error) {
	left, err := v.test(e.left)
	switch {
	case e.op == not:
		return True - left, err
	case e.op == isUnknown:
		return truthOf(left == Unknown), err
	case err != nil || left == truthOf(e.op == or):
		return left, err
	}
	right, err := v.test(e.right)
	if e.op == or {
		return max(left, right), err
	}
	return min(left, right), err
}

// anyPair tests each item on the left with each on the right. In lax mode one true pair decides, and in strict mode one unknown pair.
func (v *evaluator) anyPair(e *expr, left, right [][]byte) (Truth, error) {
	decisive, result := Unknown, False
	if v.lax {
		decisive = True
	}
	for _, a := range left {
		for _, b := range right {
			truth, err := v.testPair(e, a, b)
			err = cmp.Or(err, v.pace(a))
			if err != nil || truth == decisive {
				return truth, err
			}
			result = max(result, truth)
		}
	}
	return result, nil
}

func (v *evaluator) testPair(e *expr, a, b []byte) (Truth, error) {
	switch {
	case e.op != likeRegex && e.op != startsWith:
		return compare(e.op, a, b), nil
	case json.KindOf(a) != json.String || e.op == startsWith && json.KindOf(b) != json.String:
		return Unknown, nil
	case e.op == startsWith:
		return truthOf(bytes.HasPrefix(json.Unquote(nil, a), json.Unquote(nil, b))), nil
	}
	text := json.Unquote(nil, a)
	if !e.pattern.Answers(text) {
		return Unknown, ErrUnsupported
	}
	e.pattern.Stopped = func() bool { return v.Err() != nil }
	return truthOf(e.pattern.Matches(text)), v.Err()
}

// compare orders strings by their code points. A null differs from all else, but is neither less nor greater.
func compare(op operation, a, b []byte) Truth {
	switch kind, other := json.KindOf(a), json.KindOf(b); {
	case kind != other && (kind == json.Null || other == json.Null):
		return truthOf(op == "!=")
	case kind != other || !kind.Scalar():
		return Unknown
	}
	switch order := json.Compare(a, b, nil); {
	case order < 0:
		return truthOf(op == "<" || op == "<=" || op == "!=")
	case order > 0:
		return truthOf(op == ">" || op == ">=" || op == "!=")
	}
	return truthOf(op == "==" || op == "<=" || op == ">=")
}
