package eval

import (
	"slices"
	"testing"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// skewedCounts returns a column whose last rows are far larger than the first give any sign of.
func skewedCounts() (*algebra.Column, *value.Batch) {
	counts := value.NewVector(value.Int4, value.BatchRows)
	for row := range counts.Ints {
		counts.Ints[row] = int64(row + row/1000*300_000)
	}
	return &algebra.Column{Name: "n", Type: value.Int4}, &value.Batch{Rows: value.BatchRows, Columns: []*value.Vector{counts}}
}

func text(s string) *algebra.Expr { return algebra.NewConst(value.Text, value.Datum{Bytes: []byte(s)}) }

func TestLargeResultsComeInPiecesAndVolatileCallsOnce(t *testing.T) {
	column, b := skewedCounts()
	env, calls := &Env{Settings: new(value.Settings)}, 0
	env.Session.SetConfig = func(string, []string, bool) (string, error) {
		calls++
		return "x", nil
	}
	volatile := builtin.Call("set_config", text("a.b"), text("x"), algebra.NewConst(value.Bool, value.Datum{}))
	p, err := Compile(env, []*algebra.Column{column}, builtin.Call("repeat", volatile, column.Ref()))
	if err != nil {
		t.Fatal(err)
	}
	var lengths []int64
	err = p.Each(b, func(out *value.Batch) error {
		if size, _ := out.Columns[0].Size(); size > 2*value.MaxBatchBytes {
			t.Errorf("a piece of %d bytes", size)
		}
		for _, result := range out.Columns[0].Bytes {
			lengths = append(lengths, int64(len(result)))
		}
		return nil
	})
	if err != nil || calls != b.Rows || !slices.Equal(lengths, b.Columns[0].Ints) {
		t.Errorf("got %d results from %d calls, and %v", len(lengths), calls, err)
	}
}

func TestSelectInPieces(t *testing.T) {
	column, b := skewedCounts()
	length := builtin.Call("octet_length", builtin.Call("repeat", text("x"), column.Ref()))
	isEven := builtin.Call("=", builtin.Call("%", length, algebra.NewInt(value.Int4, 2)), algebra.NewInt(value.Int4, 0))
	p, err := Compile(&Env{Settings: new(value.Settings)}, []*algebra.Column{column}, isEven)
	if err != nil {
		t.Fatal(err)
	}
	got, err := p.Select(b, []int32{1, 2, 500, 1000, 1001, 1002, 1003, 1004, 1005, 1006, 1022, 1023})
	if want := []int32{2, 500, 1000, 1002, 1004, 1006, 1022}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}
