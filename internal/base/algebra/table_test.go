package algebra

import (
	"reflect"
	"testing"
)

func TestIndexOn(t *testing.T) {
	first := &Attribute{Number: 1}
	for name, c := range map[string]struct {
		change func(*Index)
		want   bool
	}{
		"plain":             {func(*Index) {}, true},
		"hash":              {func(i *Index) { i.Method = "hash" }, false},
		"invalid":           {func(i *Index) { i.Valid = false }, false},
		"partial":           {func(i *Index) { i.Predicate = "b > 0" }, false},
		"second column":     {func(i *Index) { i.Columns = []int16{2, 1} }, false},
		"another collation": {func(i *Index) { i.Definition = `USING btree (a COLLATE "C", b)` }, false},
		"another class":     {func(i *Index) { i.Definition = "USING btree (a text_pattern_ops, b)" }, false},
	} {
		index := &Index{Method: "btree", Columns: []int16{1, 2}, Keys: 2, Valid: true}
		c.change(index)
		if got := (&Table{Indexes: []*Index{index}}).IndexOn(first); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}

func TestRangesFollowTheQuantiles(t *testing.T) {
	run := &Run{Quantiles: [][]byte{{0}, {1}, {2}, {3}, {4}, {5}}}
	if got, want := run.Ranges(3).Bounds, [][]byte{{2}, {4}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := new(Run).Ranges(3).Bounds; len(got) != 2 {
		t.Errorf("an empty run has %d bounds for three streams", len(got))
	}
}
