package engine

import (
	"slices"
	"testing"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
)

func TestTemporaryTablesAreLimited(t *testing.T) {
	for _, c := range []struct {
		tables, columns int
		refused         bool
	}{{9999, 20, false}, {10_000, 1, true}, {199, 1000, false}, {200, 1000, true}} {
		table := &algebra.Table{Attributes: make([]*algebra.Attribute, c.columns)}
		err := Tables{slices.Repeat([]*algebra.Table{table}, c.tables)}.checkRoom(c.columns)
		if (err != nil) != c.refused || c.refused && !pgerr.Is(err, pgerr.ProgramLimitExceeded) {
			t.Errorf("after %d tables of %d columns: got %v", c.tables, c.columns, err)
		}
	}
}
