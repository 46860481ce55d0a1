package exectest

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"pgsmj/exec"
	"pgsmj/internal/base/value"
)

// recorder notes a helper's failure, and does not fail the test.
type recorder struct {
	testing.TB
	failed bool
}

func (r *recorder) Errorf(string, ...any) { r.failed = true }
func (r *recorder) Fatalf(string, ...any) { r.failed = true }

func TestCheckSameRows(t *testing.T) {
	a, b := Row{Int(1), Text("a")}, Row{Int(1), Null}
	for _, c := range []struct {
		got  []Row
		same bool
	}{{[]Row{b, a, a}, true}, {[]Row{a, b}, false}, {[]Row{a, b, b}, false}, {[]Row{a, a, b, b}, false}, {nil, false}} {
		r := &recorder{TB: t}
		CheckSameRows(r, c.got, []Row{a, a, b})
		if r.failed == c.same {
			t.Errorf("%v: failed: %t", c.got, r.failed)
		}
	}
}

func TestRigNoticesLeakedMemory(t *testing.T) {
	for _, leaked := range []int64{0, 1} {
		r := new(recorder)
		t.Run(fmt.Sprint(leaked), func(t *testing.T) {
			r.TB = t
			NewRig(r, Setup{}).Grant.Account(0).Overdraw(leaked)
		})
		if r.failed != (leaked > 0) {
			t.Errorf("with %d bytes leaked, failed: %t", leaked, r.failed)
		}
	}
}

func TestInputIsAwkwardButWhole(t *testing.T) {
	var rows []Row
	for i := range 20_000 {
		rows = append(rows, Row{Int(i), Null})
	}
	input := &Input{Types: []*value.Type{value.Int4, value.Text}, Streams: Deal(rows, 1)}
	var got []Row
	sizes := map[int]bool{}
	err := NewRig(t, Setup{}).Scope.Run(input, func(*exec.Scope) {}, func(b *value.Batch) error {
		sizes[b.Rows] = true
		got = appendBatch(got, b)
		if len(b.Columns[1].Bytes[0]) == 0 {
			t.Error("a NULL has no rubbish under it")
		}
		return nil
	})
	if err != nil || !sizes[1] || !sizes[value.BatchRows] || len(sizes) < 5 {
		t.Errorf("the batches' sizes are %v; error: %v", sizes, err)
	}
	CheckSameRows(t, got, rows)
}

func TestTableKeysOrderAsTheirNumbers(t *testing.T) {
	for _, keyType := range KeyTypes {
		table := NewTable(keyType, value.BatchRows, func(row int) uint32 { return uint32(row * row) })
		if keys := (value.Key{{}}).Encoder().Encode(table.Batches[0]); !slices.IsSortedFunc(keys, bytes.Compare) {
			t.Errorf("the keys of type %s are out of order", keyType)
		}
	}
}
