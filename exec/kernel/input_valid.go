package kernel

import (
	"strings"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

func init() { register(inputIsValid, "pg_input_is_valid(text,text)") }

func inputIsValid(site *Site) (Kernel, error) {
	var reader *inputReader
	return eachRow(func(args []*value.Vector, out *value.Vector, row int32) (err error) {
		if name := args[1].Bytes[row]; reader == nil || reader.name != string(name) {
			reader, err = newInputReader(site, string(name))
			if err != nil {
				return err
			}
		}
		err = reader.read(args[0].Bytes[row])
		out.Ints[row] = value.Truth(err == nil)
		if err != nil && !blamesInput(err) {
			return err
		}
		return nil
	}), nil
}

// blamesInput tells a value that is malformed or out of range from a failure to judge it.
func blamesInput(err error) bool {
	code := pgerr.From(err).Code
	return strings.HasPrefix(string(code), "22") || code == pgerr.ProgramLimitExceeded
}

// inputReader reads text as a column of one type would.
type inputReader struct {
	site            *Site
	name            string
	typmod          int32
	whole, elements *value.Vector // elements is nil unless the type is an array
}

func newInputReader(site *Site, name string) (*inputReader, error) {
	t, typmod, err := site.Catalog.ParseType(name)
	if err != nil {
		return nil, err
	}
	// Only a source can check a domain, and a reference fails in ways of its own.
	if t.Base != nil || !t.ReadsInput() || t.Holds(func(t *value.Type) bool { return t.IsOID() && t != value.ObjectID }) ||
		t.Category == value.PseudoCategory || t == value.NodeTree {
		return nil, pgerr.Unsupported("pg_input_is_valid for the type %s", t).WithHint("Check the text in a view at a PostgreSQL source.")
	}
	r := &inputReader{site: site, name: name, typmod: typmod, whole: value.NewVector(t, 1)}
	if t.IsArray() {
		r.elements = value.NewVector(t.Element, 0)
	}
	return r, nil
}

func (r *inputReader) read(text []byte) error {
	if r.whole.Type == value.Interval { // Its modifier says what a bare number counts.
		iv, err := datetime.ParseInterval(text, r.typmod, &r.site.Settings.Settings)
		if err == nil {
			_, err = iv.WithTypmod(r.typmod)
		}
		return err
	}
	err := r.whole.Type.Codec.ParseText(r.whole, 0, text, r.site.Settings)
	if err != nil || r.typmod == value.NoTypmod {
		return err
	}
	values := r.whole
	if r.elements != nil {
		value.ReadElements(r.whole.Bytes[0], r.elements)
		values = r.elements
	}
	for i := 0; i < values.Len() && err == nil; i++ {
		switch t := values.Type; {
		case values.Nulls[i]:
		case t == value.Numeric:
			_, err = applyNumericTypmod(values.Numerics[i], int64(r.typmod))
		case t == value.Varchar || t == value.Bpchar:
			_, err = cutToLength(values.Bytes[i], int64(r.typmod)-stringHeaderSize, false, t)
		}
	}
	return err
}
