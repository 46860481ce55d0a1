package kernel

import (
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/json"
)

// jsonExpansion describes a function that yields a row for each item of an array or an object.
type jsonExpansion struct {
	of           json.Kind
	keys, values bool // which it yields; both make a record
	asText       bool
	// The errors for a scalar and for the other kind of container.
	onScalar, onContainer string
}

func init() {
	for suffix, asText := range map[string]bool{"": false, "_text": true} {
		elements, each := "json_array_elements"+suffix, "jsonb_each"+suffix
		registerGenerator(jsonExpansion{
			of: json.Array, values: true, asText: asText,
			onScalar: "cannot call " + elements + " on a scalar", onContainer: "cannot call " + elements + " on a non-array",
		}.generator, elements+"(json)")
		registerGenerator(jsonExpansion{
			of: json.Array, values: true, asText: asText,
			onScalar: "cannot extract elements from a scalar", onContainer: "cannot extract elements from an object",
		}.generator, "jsonb_array_elements"+suffix+"(jsonb)")
		registerGenerator(jsonExpansion{
			of: json.Object, keys: true, values: true, asText: asText,
			onScalar: "cannot deconstruct a scalar", onContainer: "cannot deconstruct an array as an object",
		}.generator, "json_each"+suffix+"(json)")
		registerGenerator(jsonExpansion{
			of: json.Object, keys: true, values: true, asText: asText,
			onScalar: "cannot call " + each + " on a non-object", onContainer: "cannot call " + each + " on a non-object",
		}.generator, each+"(jsonb)")
	}
	for _, t := range []string{"json", "jsonb"} {
		name := t + "_object_keys"
		registerGenerator(jsonExpansion{
			of: json.Object, keys: true,
			onScalar: "cannot call " + name + " on a scalar", onContainer: "cannot call " + name + " on an array",
		}.generator, name+"("+t+")")
	}
}

// check finds the fault that PostgreSQL meets first: it reads a scalar before it minds its kind.
func (e jsonExpansion) check(site *Site, doc []byte) error {
	kind := json.KindOf(doc)
	if !kind.Scalar() && kind != e.of {
		return pgerr.New(pgerr.InvalidParameterValue, "%s", e.onContainer)
	}
	if !takesJSONB(site) && (e.keys || e.asText) {
		if err := json.CheckEscapes(doc); err != nil {
			return err
		}
	}
	if kind.Scalar() {
		return pgerr.New(pgerr.InvalidParameterValue, "%s", e.onScalar)
	}
	return nil
}

func (e jsonExpansion) generator(site *Site) (Generator, error) {
	key, item := value.NewVector(value.Text, 1), value.NewVector(site.Args[0].Underlying(), 1)
	if e.asText {
		item.Type = value.Text
	}
	fields := []*value.Vector{key, item}
	var room value.Arena
	var record []byte
	result := func(c json.Cursor) value.Datum {
		room.Reset()
		if e.keys {
			key.Bytes[0] = json.Unquote(room.Alloc(len(c.Key)), c.Key)
		}
		item.Bytes[0], item.Nulls[0] = c.Value, e.asText && json.KindOf(c.Value) == json.Null
		if e.asText && json.KindOf(c.Value) == json.String {
			item.Bytes[0] = json.Unquote(room.Alloc(len(c.Value)), c.Value)
		}
		switch {
		case !e.keys:
			return item.Datum(0)
		case !e.values:
			return key.Datum(0)
		}
		record = value.AppendRecord(record[:0], fields, 0)
		return value.Datum{Bytes: record}
	}
	return func(args []*value.Vector, row int, yield func(value.Datum) error) error {
		doc := json.Trim(args[0].Bytes[row])
		if err := e.check(site, doc); err != nil {
			return err
		}
		for items := json.Items(doc); items.Next(); {
			if err := yield(result(items)); err != nil {
				return err
			}
		}
		return nil
	}, nil
}
