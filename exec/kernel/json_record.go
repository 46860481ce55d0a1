package kernel

import (
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/json"
)

func init() {
	for _, t := range []string{"json", "jsonb"} {
		register(jsonToRecord, t+"_to_record("+t+")")
		registerGenerator(jsonToRecords, t+"_to_recordset("+t+")")
	}
}

// jsonReader stores a JSON value that is not null in a row of a vector.
type jsonReader func(v *value.Vector, row int, item []byte) error

// newJSONReader returns a reader for a type with a modifier, or ErrDelegate.
func newJSONReader(site *Site, t *value.Type, typmod int32) (jsonReader, error) {
	switch {
	case t.Base != nil || !t.ReadsInput() || t.IsRecord() || t.IsVector():
		return nil, ErrDelegate
	case t.IsArray():
		return newJSONArrayReader(site, t.Element, typmod)
	}
	fit, err := newFitter(site, t, typmod)
	return func(v *value.Vector, row int, item []byte) error {
		if json.KindOf(item) == json.String && t != value.JSON && t != value.JSONB {
			item = json.Unquote(nil, item)
		}
		if err := t.Codec.ParseText(v, row, item, site.Settings); err != nil {
			return err
		}
		return fit(v, row)
	}, err
}

// newFitter returns a function that applies a type modifier to a value in place, as an assignment does.
func newFitter(site *Site, t *value.Type, typmod int32) (func(v *value.Vector, row int) error, error) {
	if typmod == value.NoTypmod {
		return func(*value.Vector, int) error { return nil }, nil
	}
	signature := t.Name + "(" + t.Name + ",int4)"
	if t.Category == value.StringCategory {
		signature = t.Name + "(" + t.Name + ",int4,bool)"
	}
	factory := Lookup(signature)
	if factory == nil || t == value.Interval { // An interval's modifier also says how its text is read.
		return nil, ErrDelegate
	}
	args, out := []*value.Vector{value.NewVector(t, 1), value.NewVector(value.Int4, 1), value.NewVector(value.Bool, 1)}, value.NewVector(t, 1)
	args[1].Ints[0] = int64(typmod)
	fit, err := factory(&Site{Env: site.Env, Args: []*value.Type{t, value.Int4, value.Bool}, Result: t, Arena: site.Arena})
	return func(v *value.Vector, row int) error {
		args[0].Set(0, v.Datum(row))
		err := fit(args, out, []int32{0})
		v.Set(row, out.Datum(0))
		return err
	}, err
}

// newJSONArrayReader reads an array of one dimension.
func newJSONArrayReader(site *Site, element *value.Type, typmod int32) (jsonReader, error) {
	read, err := newJSONReader(site, element, typmod)
	elements := value.NewVector(element, 0)
	return func(v *value.Vector, row int, item []byte) error {
		if json.KindOf(item) != json.Array {
			return ErrDelegate
		}
		elements.Resize(json.Len(item))
		for i, items := 0, json.Items(item); items.Next(); i++ {
			if json.KindOf(items.Value) == json.Array {
				return ErrDelegate
			}
			if err := read.orNull(elements, i, items.Value); err != nil {
				return err
			}
		}
		v.Bytes[row] = value.AppendArray(nil, []value.Dimension{{Length: int32(elements.Len()), Lower: 1}}, elements)
		return nil
	}, err
}

// orNull also takes a JSON null, or a missing value.
func (read jsonReader) orNull(v *value.Vector, row int, item []byte) error {
	v.Nulls[row] = item == nil || json.KindOf(item) == json.Null
	if v.Nulls[row] {
		return nil
	}
	return read(v, row, item)
}

// recordFiller makes records of the site's result type from the members of objects.
type recordFiller struct {
	names   [][]byte
	fields  []*value.Vector
	readers []jsonReader
}

func newRecordFiller(site *Site) (*recordFiller, error) {
	if !site.Result.IsRecord() {
		return nil, ErrDelegate
	}
	f := new(recordFiller)
	for _, field := range site.Result.Fields {
		read, err := newJSONReader(site, field.Type, field.Typmod)
		if err != nil {
			return nil, err
		}
		f.names, f.fields, f.readers = append(f.names, []byte(field.Name)), append(f.fields, value.NewVector(field.Type, 1)), append(f.readers, read)
	}
	return f, nil
}

func (f *recordFiller) append(dst, object []byte) ([]byte, error) {
	if json.KindOf(object) != json.Object {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "cannot make a record of a JSON %s", json.KindOf(object))
	}
	for i, read := range f.readers {
		if err := read.orNull(f.fields[i], 0, json.Member(object, f.names[i])); err != nil {
			return nil, err
		}
	}
	return value.AppendRecord(dst, f.fields, 0), nil
}

func jsonToRecord(site *Site) (Kernel, error) {
	filler, err := newRecordFiller(site)
	return appendingKernel(site, func(dst []byte, args []*value.Vector, row int32) ([]byte, error) {
		if err := json.CheckEscapes(args[0].Bytes[row]); err != nil {
			return nil, err
		}
		return filler.append(dst, json.Trim(args[0].Bytes[row]))
	}), err
}

// jsonToRecords makes all the records before it yields any, since a later one may have to be delegated.
func jsonToRecords(site *Site) (Generator, error) {
	filler, err := newRecordFiller(site)
	return func(args []*value.Vector, row int, yield func(value.Datum) error) error {
		if args[0].Nulls[row] {
			return nil
		}
		array := json.Trim(args[0].Bytes[row])
		if json.KindOf(array) != json.Array {
			return pgerr.New(pgerr.InvalidParameterValue, "cannot call %s_to_recordset on a non-array", site.Args[0])
		}
		if err := json.CheckEscapes(array); err != nil {
			return err
		}
		var records [][]byte
		for objects := json.Items(array); objects.Next() && !site.Stopped(); {
			record, err := filler.append(nil, objects.Value)
			if err != nil {
				return err
			}
			records = append(records, record)
		}
		return yieldEach(records, yield)
	}, err
}

func yieldEach(results [][]byte, yield func(value.Datum) error) error {
	for _, result := range results {
		if err := yield(value.Datum{Bytes: result}); err != nil {
			return err
		}
	}
	return nil
}
