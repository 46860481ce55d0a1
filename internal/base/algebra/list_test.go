package algebra

import (
	"testing"

	"pgsmj/internal/base/value"
)

func TestKeySetHasOnlyItsElements(t *testing.T) {
	const length = 3*value.BatchRows + 1
	one, list := value.NewVector(value.Int8, 1), value.NewList(value.Int8)
	for i := range int64(length) {
		one.Ints[0] = i / 2 * 3 // Each comes twice.
		list = value.AppendToList(list, one, 0)
	}
	set := NewKeySet(value.Int8, list)
	batch, encoder := &value.Batch{Columns: []*value.Vector{one}}, value.Key{{}}.Encoder()
	for n := int64(-5); n < 2*length; n++ {
		one.Ints[0] = n
		if got, want := set.Has(encoder.Append(nil, batch, 0)), n >= 0 && n%3 == 0 && n <= length/2*3; got != want {
			t.Fatalf("has %d: got %t", n, got)
		}
	}
	one.Nulls[0] = true
	if set.HasNull || set.IsEmpty || !NewKeySet(value.Int8, value.AppendToList(list, one, 0)).HasNull {
		t.Error("it is wrong about NULLs or about being empty")
	}
}
