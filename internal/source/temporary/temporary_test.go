package temporary

import (
	"slices"
	"testing"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/sink"
	"pgsmj/spillstore"
)

func TestVersionsKeepTheirRows(t *testing.T) {
	dir, err := spillstore.OpenDir(t.TempDir(), 0)
	if err != nil {
		t.Fatal(err)
	}
	table := &algebra.Table{Name: "t", Attributes: []*algebra.Attribute{{Name: "n", Number: 1, Type: value.Int4, NotNull: true}}}
	latest := Version{Types: []*value.Type{value.Int4}, Log: dir.NewLog(memory.NewBudget(16*memory.MB), spillstore.LogBlockSize)}
	defer latest.Log.Close()
	insert := func(values ...value.Datum) error {
		to := &Sink{
			Open: func() (*algebra.Table, Version, error) { return table, latest, nil },
			Keep: func(_ *algebra.Table, v Version) { latest = v },
		}
		return sink.Fill(to, sink.Shape{Settings: new(value.Settings)}, func() error {
			b := value.NewBatch(latest.Types)
			for _, d := range values {
				b.Columns[0].Set(b.Extend(), d)
			}
			b.Trim()
			return to.Writer(t.Context())(b)
		})
	}
	read := func(v Version) (got []int64) {
		err := v.Read(t.Context(), table.Attributes, func(b *value.Batch) error {
			got = append(got, b.Columns[0].Ints...)
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		return got
	}

	if err := insert(value.Datum{Int: 1}); err != nil {
		t.Fatal(err)
	}
	first := latest
	if err := insert(value.Datum{Int: 2}, value.Datum{Null: true}); !pgerr.Is(err, pgerr.NotNullViolation) {
		t.Errorf("a NULL gave %v", err)
	}
	if err := insert(value.Datum{Int: 3}); err != nil {
		t.Fatal(err)
	}
	if old, now := read(first), read(latest); !slices.Equal(old, []int64{1}) || !slices.Equal(now, []int64{1, 3}) {
		t.Errorf("the first version has %v, and the latest %v", old, now)
	}
}
