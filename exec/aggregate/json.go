package aggregate

import (
	"slices"
	"strings"

	"pgsmj/exec/kernel"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/json"
)

// jsonForm is what a JSON aggregate's name says about it.
type jsonForm struct {
	binary     bool // jsonb
	skipsNulls bool
	unique     bool
}

func jsonFormOf(name string) jsonForm {
	return jsonForm{strings.HasPrefix(name, "jsonb"), strings.HasSuffix(name, "_strict"), strings.Contains(name, "_unique")}
}

func isContainer(t *value.Type) bool {
	t = t.Underlying()
	return t.Category == value.ArrayCategory || t.Category == value.CompositeCategory || t.Name == "record"
}

// array is json_agg and its relatives.
func (form jsonForm) array(element *value.Type, settings *value.Settings) *collector {
	write, breaksLines := kernel.NewJSONWriter(element, settings), isContainer(element)
	return &collector{finish: form.enclose("[", "]"), step: func(c *collection, args []*value.Vector, row int) error {
		null := args[0].Nulls[row]
		if null && form.skipsNulls {
			return nil
		}
		if len(c.data) > 0 {
			c.data = append(c.data, ", "...)
			if breaksLines && !null {
				c.data = append(c.data, "\n "...)
			}
		}
		c.data = write(c.data, args[0], row)
		return nil
	}}
}

// object is json_object_agg and its relatives.
func (form jsonForm) object(keyType, valueType *value.Type, settings *value.Settings) *collector {
	writeKey, writeValue := kernel.NewJSONWriter(keyType, settings), kernel.NewJSONWriter(valueType, settings)
	scalarKey := !isContainer(keyType) && keyType.Underlying() != value.JSON && keyType.Underlying() != value.JSONB
	var key, text []byte
	return &collector{finish: form.enclose("{ ", " }"), step: func(c *collection, args []*value.Vector, row int) error {
		skip := form.skipsNulls && args[1].Nulls[row]
		switch {
		case args[0].Nulls[row] && form.binary:
			return pgerr.New(pgerr.InvalidParameterValue, "field name must not be null")
		case args[0].Nulls[row]:
			return pgerr.New(pgerr.NullValueNotAllowed, "null value not allowed for object key")
		case skip && !form.unique:
			return nil
		case !scalarKey:
			return pgerr.New(pgerr.InvalidParameterValue, "key value must be scalar, not array, composite, or json")
		}
		key = writeKey(key[:0], args[0], row)
		if key[0] != '"' {
			key = append(slices.Insert(key, 0, '"'), '"')
		}
		if err := form.claim(c, key); err != nil || skip {
			return err
		}
		text = writeValue(text[:0], args[1], row)
		if form.binary && form.skipsNulls && json.KindOf(json.Trim(text)) == json.Null {
			return nil
		}
		if len(c.data) > 0 {
			c.data = append(c.data, ", "...)
		}
		c.data = append(append(append(c.data, key...), " : "...), text...)
		return nil
	}}
}

// claim fails if keys must be unique and the object has had this one.
func (form jsonForm) claim(c *collection, key []byte) error {
	switch {
	case !form.unique:
		return nil
	case c.keys == nil:
		c.keys = map[string]bool{}
	case c.keys[string(key)] && form.binary:
		return pgerr.New(pgerr.DuplicateJSONObjectKeyValue, "duplicate JSON object key value")
	case c.keys[string(key)]:
		return pgerr.New(pgerr.DuplicateJSONObjectKeyValue, "duplicate JSON object key value: %s", key)
	}
	c.keys[string(key)] = true
	c.items += 2 + len(key)/itemCost
	return nil
}

func (form jsonForm) enclose(opening, closing string) func([]byte, *collection) ([]byte, error) {
	return func(dst []byte, c *collection) ([]byte, error) {
		if !form.binary {
			return append(append(append(dst, opening...), c.data...), closing...), nil
		}
		return new(json.Normalizer).Append(dst, slices.Concat([]byte(opening), c.data, []byte(closing)))
	}
}
