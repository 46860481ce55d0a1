package value

import (
	"bytes"
	"cmp"
	"math"
	"net/netip"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/numeric"
)

// naiveOrder compares two rows of a column as ORDER BY does.
func naiveOrder(f KeyField, v *Vector, i, j int) (order int) {
	a, b := v.Datum(i), v.Datum(j)
	switch {
	case a.Null || b.Null:
		order = int(Truth(a.Null) - Truth(b.Null))
		if f.NullsFirst {
			return -order
		}
		return order
	case v.Type.Layout == IntLayout:
		order = cmp.Compare(a.Int, b.Int)
	case v.Type.Layout == FloatLayout:
		order = cmp.Or(cmp.Compare(Truth(math.IsNaN(a.Float)), Truth(math.IsNaN(b.Float))), cmp.Compare(a.Float, b.Float))
	case v.Type.Layout == NumericLayout:
		order = numeric.Compare(a.Numeric, b.Numeric)
	case v.Type.Layout == IntervalLayout:
		order = datetime.CompareIntervals(a.Interval, b.Interval)
	case v.Type == Inet || v.Type == CIDR:
		p, q := ReadNetwork(a.Bytes), ReadNetwork(b.Bytes)
		shared := min(p.Bits(), q.Bits())
		network := func(p netip.Prefix) netip.Addr { return netip.PrefixFrom(p.Addr(), shared).Masked().Addr() }
		order = cmp.Or(network(p).Compare(network(q)), cmp.Compare(p.Bits(), q.Bits()), p.Addr().Compare(q.Addr()))
	case v.Type == JSONB:
		order = cmp.Compare(slices.Index(documents, string(a.Bytes)), slices.Index(documents, string(b.Bytes)))
	default:
		if v.Type == Bpchar {
			a.Bytes, b.Bytes = bytes.TrimRight(a.Bytes, " "), bytes.TrimRight(b.Bytes, " ")
		}
		order = bytes.Compare(a.Bytes, b.Bytes)
		if f.Collator != nil {
			order = f.Collator.Compare(a.Bytes, b.Bytes)
		}
	}
	if f.Descending {
		return -order
	}
	return order
}

// checkKeys draws rows and directions, and compares every pair of rows by their keys and by their values.
func checkKeys(t *rapid.T, types []*Type, collator *collate.Collator) {
	b, key := drawBatch(t, types), make(Key, len(types))
	for i := range key {
		column := len(types) - 1 - i
		key[i] = KeyField{Column: column, Descending: rapid.Bool().Draw(t, "desc"), NullsFirst: rapid.Bool().Draw(t, "first")}
		if typ := types[column]; typ == Text || typ == Bpchar {
			key[i].Collator = collator
		}
	}
	compare := key.Comparator()
	if compare == nil {
		compare = bytes.Compare
	}
	keys := key.Encoder().Encode(b)
	for i, x := range keys {
		for j, y := range keys {
			want := 0
			for _, f := range key {
				want = cmp.Or(want, naiveOrder(f, b.Columns[f.Column], i, j))
			}
			// Equal values need equal bytes even under a comparator, as bytes choose a row's partition and group.
			if got := compare(x, y); got != want || bytes.HasPrefix(x, y) != (want == 0) {
				t.Fatalf("rows %d and %d have the keys %x and %x, which compare as %d; want %d", i, j, x, y, got, want)
			}
		}
	}
}

func orderableTypes() []*Type {
	return slices.DeleteFunc(NativeTypes(), func(t *Type) bool { return !t.Orderable() })
}

func TestKeysOrderEveryType(t *testing.T) {
	for _, typ := range orderableTypes() {
		t.Run(typ.Name, rapid.MakeCheck(func(t *rapid.T) { checkKeys(t, []*Type{typ}, nil) }))
	}
}

func TestCompositeKeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkKeys(t, drawTypes(t, orderableTypes()), nil) })
}

func TestCollatedKeys(t *testing.T) {
	for name, spec := range map[string]collate.Spec{
		"C":                collate.C.Spec,
		"libc":             {Provider: collate.Libc, Locale: "en_US.UTF-8", Ctype: "en_US.UTF-8"},
		"ICU":              {Provider: collate.ICU, Locale: "en"},
		"nondeterministic": {Provider: collate.ICU, Locale: "und-u-ks-level2", Nondeterministic: true},
	} {
		collator, err := collate.NewDefault(spec).Collator()
		if err != nil {
			t.Fatal(err)
		}
		if needed := (Key{{Collator: collator}}).Comparator() != nil; needed != (name == "libc") {
			t.Errorf("%s: a comparator is needed: %t", name, needed)
		}
		types := rapid.SliceOfN(rapid.SampledFrom([]*Type{Text, Bpchar, Int4, Bytea, Numeric}), 1, 3)
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) { checkKeys(t, types.Draw(t, "types"), collator) }))
	}
}

func TestComparableTypesHaveTheSameKeys(t *testing.T) {
	for _, a := range NativeTypes() {
		for _, b := range NativeTypes() {
			if a == b || !a.Comparable(b) {
				continue
			}
			rapid.Check(t, func(t *rapid.T) {
				batch, d := NewBatch([]*Type{a, b}), drawDatum(t, a)
				batch.Resize(1)
				batch.Columns[0].Set(0, d)
				batch.Columns[1].Set(0, d)
				x, y := Key{{Column: 0}}.Encoder().Append(nil, batch, 0), Key{{Column: 1}}.Encoder().Append(nil, batch, 0)
				if !bytes.Equal(x, y) {
					t.Fatalf("%s has the key %x, and %s has %x", a, x, b, y)
				}
			})
		}
	}
}

func TestAKeyRestoresItsColumn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		types := []*Type{Numeric, rapid.SampledFrom([]*Type{Int2, Int8, Bool, Text, UUID}).Draw(t, "type"), Text}
		b := drawBatch(t, types)
		key := Key{{Column: 1, NullsFirst: rapid.Bool().Draw(t, "first")}}
		out := NewKeyedUnpacker(types, key)
		for row, encoded := range key.Encoder().Encode(b) {
			if alone := key.Encoder().Append(nil, b, row); !bytes.Equal(alone, encoded) {
				t.Fatalf("row %d has the key %x in a batch, and %x alone", row, encoded, alone)
			}
			out.Add(encoded, AppendRow(nil, key.Packed(nil, b), row))
			if got, want := AppendRow(nil, out.Batch.Columns, row), AppendRow(nil, b.Columns, row); !bytes.Equal(got, want) {
				t.Fatalf("the key %x gives the row %x, want %x", encoded, got, want)
			}
		}
	})
}
