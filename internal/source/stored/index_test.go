package stored

import (
	"slices"
	"testing"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/spillstore"
)

func TestLongIndexIsReadInPages(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	vault, err := spillstore.OpenVault(t.TempDir(), nil, 0, must)
	must(err)
	volume, err := vault.Create()
	must(err)
	defer volume.Release()
	v := value.NewVector(value.Int8, 2000)
	for row := range v.Ints {
		v.Ints[row] = 1<<60 + int64(row)
	}
	w := NewWriter(volume, []*value.Type{v.Type}, []int{0})
	w.BlockRows = 1
	must(w.Add(&value.Batch{Rows: v.Len(), Columns: []*value.Vector{v}}))
	run, err := w.Finish()
	must(err)

	attribute := &algebra.Attribute{Number: 1, Type: v.Type}
	r, err := Open(&algebra.Table{Name: "v", Attributes: []*algebra.Attribute{attribute}}, run, volume)
	must(err)
	if r.index.pages < 2 || len(r.index.spans) > pageBytes {
		t.Errorf("the index has %d pages, and %d bytes in memory", r.index.pages, len(r.index.spans))
	}
	bounds := newKeys().of(v)
	for _, ranges := range []*algebra.Ranges{nil, {Bounds: [][]byte{bounds[900], bounds[1999]}}} {
		scan := r.Scan(&source.Query{Streams: 3, Ranges: ranges, Columns: []*algebra.Column{{Type: v.Type, Attribute: attribute}}}, nil)
		var got []int64
		for part := range 3 {
			must(scan.ReadPart(t.Context(), part, func(b *value.Batch) error {
				got = append(got, b.Columns[0].Ints...)
				return nil
			}))
		}
		if !slices.Equal(got, v.Ints) {
			t.Errorf("with ranges %v, got %d rows or another order", ranges, len(got))
		}
	}
}
