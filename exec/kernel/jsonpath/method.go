package jsonpath

import (
	"fmt"
	"math"
	"strconv"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/json"
	"pgsmj/internal/base/value/numeric"
)

// conversion is a method that makes one item of another. It is given its own name, for its errors.
type conversion func(name string, item []byte) ([]byte, error)

var conversions = map[string]conversion{
	"type": func(_ string, item []byte) ([]byte, error) {
		return []byte(`"` + json.KindOf(item).String() + `"`), nil
	},
	"abs":     ofNumber(numeric.Numeric.Abs),
	"floor":   ofNumber(numeric.Numeric.Floor),
	"ceiling": ofNumber(numeric.Numeric.Ceil),
	"double":  toDouble,
	"number":  toNumber,
	"integer": toInteger(value.Int4),
	"bigint":  toInteger(value.Int8),
	"boolean": toBoolean,
	"string":  toString,
}

func isMethod(name string) bool {
	return conversions[name] != nil || name == "size" || name == "keyvalue"
}

func (v *evaluator) method(name string, rest []step, item []byte, found *sequence) (err error) {
	switch {
	case name == "keyvalue":
		return v.keyValues(rest, item, found)
	case name != "size":
		item, err = conversions[name](name, item)
	case isArray(item):
		item = strconv.AppendInt(nil, int64(json.Len(item)), 10)
	case v.lax:
		item = []byte("1")
	default:
		return v.misfit(pgerr.JSONArrayNotFound, "jsonpath item method .size() can only be applied to an array")
	}
	if err != nil {
		return err
	}
	return v.follow(rest, item, found)
}

func (v *evaluator) keyValues(rest []step, object []byte, found *sequence) error {
	if json.KindOf(object) != json.Object {
		return newFault(pgerr.JSONObjectNotFound, "jsonpath item method .keyvalue() can only be applied to an object")
	}
	id := unknownID
	if &object[0] == &v.Document[0] {
		id = "0"
	}
	for members := json.Items(object); members.Next(); {
		pair := fmt.Appendf(nil, `{"id": %s, "key": %s, "value": %s}`, id, members.Key, members.Value)
		if showsUnknownID(members.Value) {
			return ErrUnsupported
		}
		if err := v.follow(rest, pair, found); err != nil {
			return err
		}
	}
	return nil
}

func inapplicable(name, applicable string) error {
	return newFault(pgerr.NonNumericJSONItem, "jsonpath item method .%s() can only be applied to a %s value", name, applicable)
}

func ofNumber(f func(numeric.Numeric) numeric.Numeric) conversion {
	return func(name string, item []byte) ([]byte, error) {
		if json.KindOf(item) != json.Number {
			return nil, inapplicable(name, "numeric")
		}
		return f(json.NumberOf(item)).AppendText(nil), nil
	}
}

// read takes a string, or the digits of a number, for the text of a value of some type.
func read(name string, item []byte, t *value.Type) (value.Datum, error) {
	switch json.KindOf(item) {
	case json.String:
		item = json.Unquote(nil, item)
	case json.Number:
	default:
		return value.Datum{}, inapplicable(name, "string or numeric")
	}
	v := value.NewVector(t, 1)
	if t.Codec.ParseText(v, 0, item, nil) != nil {
		return value.Datum{}, newFault(pgerr.NonNumericJSONItem,
			`argument "%s" of jsonpath item method .%s() is invalid for type %s`, item, name, t)
	}
	return v.Datum(0), nil
}

func notFinite(name string) error {
	return newFault(pgerr.NonNumericJSONItem, "NaN or Infinity is not allowed for jsonpath item method .%s()", name)
}

// toDouble only checks a number, but rounds a string as a cast from double precision would.
func toDouble(name string, item []byte) ([]byte, error) {
	const doubleDigits = 15
	d, err := read(name, item, value.Float8)
	switch {
	case err != nil || json.KindOf(item) == json.Number:
		return item, err
	case math.IsNaN(d.Float) || math.IsInf(d.Float, 0):
		return nil, notFinite(name)
	}
	n, err := numeric.FromFloat(d.Float, doubleDigits)
	return n.AppendText(nil), err
}

func toNumber(name string, item []byte) ([]byte, error) {
	d, err := read(name, item, value.Numeric)
	if err == nil && !d.Numeric.IsFinite() {
		err = notFinite(name)
	}
	return d.Numeric.AppendText(nil), err
}

func toInteger(t *value.Type) conversion {
	return func(name string, item []byte) ([]byte, error) {
		if json.KindOf(item) == json.Number {
			item = json.NumberOf(item).Round(0).AppendText(nil)
		}
		d, err := read(name, item, t)
		return strconv.AppendInt(nil, d.Int, 10), err
	}
}

func toBoolean(name string, item []byte) ([]byte, error) {
	t := value.Bool
	switch json.KindOf(item) {
	case json.Boolean:
		return item, nil
	case json.Number:
		t = value.Int4
	case json.String:
		if text := json.Unquote(nil, item); len(text) > 0 && min(text[0], text[len(text)-1]) <= ' ' {
			return nil, newFault(pgerr.NonNumericJSONItem,
				`argument "%s" of jsonpath item method .%s() is invalid for type boolean`, text, name)
		}
	default:
		return nil, inapplicable(name, "boolean, string, or numeric")
	}
	d, err := read(name, item, t)
	return strconv.AppendBool(nil, d.Int != 0), err
}

func toString(name string, item []byte) ([]byte, error) {
	switch json.KindOf(item) {
	case json.String:
		return item, nil
	case json.Number, json.Boolean:
		return json.AppendString(nil, item), nil
	}
	return nil, inapplicable(name, "boolean, string, numeric, or datetime")
}
