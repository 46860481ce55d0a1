package jsonpath

import (
	"math"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/json"
)

// follow takes an item through some steps. In lax mode, most steps take an array for its elements, one level deep.
func (v *evaluator) follow(steps []step, item []byte, found *sequence) error {
	if len(steps) > 0 && v.lax && steps[0].unwraps() {
		return v.followElements(steps, item, found)
	}
	return v.apply(steps, item, found)
}

func (s *step) unwraps() bool {
	if s.kind == methodStep {
		return string(s.name) != "type" && string(s.name) != "size"
	}
	return s.kind == memberStep || s.kind == allMembersStep || s.kind == filterStep
}

// followElements applies some steps to each element of an array, or to any other item itself.
func (v *evaluator) followElements(steps []step, item []byte, found *sequence) error {
	if !isArray(item) {
		return v.apply(steps, item, found)
	}
	for elements := json.Items(item); elements.Next(); {
		if err := v.apply(steps, elements.Value, found); err != nil {
			return err
		}
	}
	return nil
}

// followItems takes each element or member of a container through some steps.
func (v *evaluator) followItems(steps []step, container []byte, found *sequence) error {
	for items := json.Items(container); items.Next(); {
		if err := v.follow(steps, items.Value, found); err != nil {
			return err
		}
	}
	return nil
}

// apply is follow for an item that the first step is to take as it is.
func (v *evaluator) apply(steps []step, item []byte, found *sequence) error {
	if err := v.pace(item); err != nil {
		return err
	}
	if string(item) == unknownID {
		return ErrUnsupported
	}
	if len(steps) == 0 {
		return found.add(item)
	}
	s, rest, kind := &steps[0], steps[1:], json.KindOf(item)
	switch s.kind {
	case memberStep:
		if member := json.Member(item, s.name); member != nil {
			return v.follow(rest, member, found)
		}
		if kind == json.Object {
			return v.misfit(pgerr.JSONMemberNotFound, `JSON object does not contain key "%s"`, s.name)
		}
		return v.misfit(pgerr.JSONMemberNotFound, "jsonpath member accessor can only be applied to an object")
	case allMembersStep:
		if kind == json.Object {
			return v.followItems(rest, item, found)
		}
		return v.misfit(pgerr.JSONObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
	case allElementsStep:
		if kind == json.Array {
			return v.followItems(rest, item, found)
		}
		if v.lax {
			return v.follow(rest, item, found)
		}
		return v.misfit(pgerr.JSONArrayNotFound, "jsonpath wildcard array accessor can only be applied to an array")
	case subscriptsStep:
		return v.subscripted(s.subscripts, rest, item, found)
	case descendantsStep:
		return v.descend(s.levels, 0, rest, item, found)
	case filterStep:
		return v.filter(s.condition, rest, item, found)
	}
	return v.method(string(s.name), rest, item, found)
}

// misfit returns the fault for an item that lacks the shape which a step needs, unless that is forgiven.
func (v *evaluator) misfit(code pgerr.Code, format string, args ...any) error {
	if v.forgiving {
		return nil
	}
	return newFault(code, format, args...)
}

func (v *evaluator) filter(condition *expr, rest []step, item []byte, found *sequence) error {
	outer := v.current
	v.current = item
	truth, err := v.test(condition)
	v.current = outer
	if err != nil || truth != True {
		return err
	}
	return v.follow(rest, item, found)
}

func (v *evaluator) subscripted(subscripts []subscript, rest []step, item []byte, found *sequence) error {
	var elements sequence
	if !isArray(item) && !v.lax {
		return v.misfit(pgerr.JSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
	}
	if err := v.followElements(nil, item, &elements); err != nil {
		return err
	}
	outer, size := v.size, len(elements.items)
	v.size = size
	for _, indexes := range subscripts {
		from, err := v.index(indexes.from)
		to := from
		if err == nil && indexes.to != nil {
			to, err = v.index(indexes.to)
		}
		if err == nil && !v.forgiving && (from < 0 || from > to || to >= size) {
			// After this fault alone, PostgreSQL goes on taking "last" to mean this array's.
			return newFault(pgerr.InvalidJSONSubscript, "jsonpath array subscript is out of bounds")
		}
		for i := max(from, 0); err == nil && i <= min(to, size-1); i++ {
			err = v.follow(rest, elements.items[i], found)
		}
		if err != nil {
			v.size = outer
			return err
		}
	}
	v.size = outer
	return nil
}

func (v *evaluator) index(e *expr) (int, error) {
	var found sequence
	if err := v.evaluate(e, &found); err != nil {
		return 0, err
	}
	if !isLoneNumber(found.items) {
		return 0, newFault(pgerr.InvalidJSONSubscript, "jsonpath array subscript is not a single numeric value")
	}
	index, fits := json.NumberOf(found.items[0]).Trunc(0).Int64()
	if !fits || index < math.MinInt32 || index > math.MaxInt32 {
		return 0, newFault(pgerr.InvalidJSONSubscript, "jsonpath array subscript is out of integer range")
	}
	return int(index), nil
}

// descend takes an item at some level, and all that is within it, through the rest of the steps. The level "last" alone means the scalars.
func (v *evaluator) descend(wanted levels, level int, rest []step, item []byte, found *sequence) error {
	isScalar := json.KindOf(item).Scalar()
	err := v.pace(item)
	if err == nil && (level >= wanted.from || level > 0 && isScalar && wanted == levels{lastLevel, lastLevel}) {
		outer := v.forgiving
		v.forgiving = true
		err = v.follow(rest, item, found)
		v.forgiving = outer
	}
	// PostgreSQL loses a hidden fault of the outermost container.
	if level == 0 && !isScalar && v.Silent && isFault(err) {
		err = nil
	}
	if err != nil || isScalar || level >= wanted.to {
		return err
	}
	for items := json.Items(item); items.Next(); {
		if err := v.descend(wanted, level+1, rest, items.Value, found); err != nil {
			return err
		}
	}
	return nil
}
