package sorter

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgsmj/exec/exectest"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

var rowTypes = []*value.Type{value.Text, value.Int4, value.Text}

// sampleRows are a name that may be NULL, a serial number, and padding of up to the given width.
func sampleRows(count, width int) []exectest.Row {
	random, rows := rand.New(rand.NewPCG(1, 0)), make([]exectest.Row, count)
	for i := range rows {
		name := exectest.Text(fmt.Sprintf("%c%d", "aAbB"[random.IntN(4)], random.IntN(500)))
		if random.IntN(1000) == 0 {
			name = exectest.Null
		}
		rows[i] = exectest.Row{name, exectest.Int(i), exectest.Text(strings.Repeat("p", 1+random.IntN(width)))}
	}
	return rows
}

// byName is ORDER BY name DESC NULLS FIRST, serial: an operator that does it, and the rows that it must return.
func byName(rows []exectest.Row, streams int, collator *collate.Collator) (*Sort, []exectest.Row) {
	compare := bytes.Compare
	if collator != nil {
		compare = collator.Compare
	}
	return &Sort{
			Input: &exectest.Input{Types: rowTypes, Streams: exectest.Deal(rows, streams)}, Types: rowTypes, Partitions: 1,
			Key: value.Key{{Column: 0, Descending: true, NullsFirst: true, Collator: collator}, {Column: 1}},
		}, slices.SortedStableFunc(slices.Values(rows), func(a, b exectest.Row) int {
			return cmp.Or(int(value.Truth(b[0].Null)-value.Truth(a[0].Null)), compare(b[0].Bytes, a[0].Bytes))
		})
}

func TestSortAndTopN(t *testing.T) {
	libc, err := collate.NewDefault(collate.Spec{Provider: collate.Libc, Locale: "en_US.UTF-8"}).Collator()
	if err != nil {
		t.Fatal(err)
	}
	const streams = 2
	least := Config{Writers: streams, Partitions: 1}.Minimum() + streams*TopNMinimum
	tight := exectest.Setup{Budget: least, Minimum: least}
	for name, c := range map[string]struct {
		setup       exectest.Setup
		width, best int
		collator    *collate.Collator
		spills      bool
	}{
		"all":                    {width: 10},
		"all, spilled":           {setup: tight, width: 200, spills: true},
		"all, by comparator":     {setup: tight, width: 200, collator: libc, spills: true},
		"the first":              {setup: tight, width: 200, best: 1},
		"a few":                  {setup: tight, width: 200, best: 50},
		"a few, by comparator":   {setup: tight, width: 200, best: 50, collator: libc},
		"more than there are":    {width: 10, best: 100_000},
		"more than memory holds": {setup: tight, width: 200, best: 3000, spills: true},
		"a heap that outgrows":   {setup: tight, width: 2000, best: 55},
		"forced":                 {setup: exectest.Spilling, width: 10, best: 5, spills: true},
	} {
		t.Run(name, func(t *testing.T) {
			op, want := byName(sampleRows(8000, c.width), streams, c.collator)
			op.Best = c.best
			if c.best > 0 {
				want = want[:min(c.best, len(want))]
			}
			rig := exectest.NewRig(t, c.setup)
			got, err := rig.Run(op)
			if err != nil || len(got[0]) < len(want) || c.best == 0 && len(got[0]) > len(want) {
				t.Fatalf("got %d rows, want %d: %v", len(got[0]), len(want), err)
			}
			for i, row := range want {
				if got[0][i].String() != row.String() {
					t.Fatalf("row %d is %.40s, want %.40s", i, got[0][i], row)
				}
			}
			if c.width <= 200 && rig.Spilled() != c.spills {
				t.Errorf("spilled: %t", rig.Spilled())
			}
		})
	}
}

func TestEqualKeysShareAPartition(t *testing.T) {
	rows := sampleRows(5000, 1)
	op, _ := byName(rows, 3, nil)
	op.Key, op.Partitions = op.Key[:1], 4
	homes := map[string]int{}
	for range 2 { // Two sorts must agree, to be joined.
		got, err := exectest.NewRig(t, exectest.Setup{}).Run(op)
		if err != nil {
			t.Fatal(err)
		}
		exectest.CheckSameRows(t, slices.Concat(got...), rows)
		for partition, rows := range got {
			if len(rows) < 500 {
				t.Errorf("partition %d has only %d rows", partition, len(rows))
			}
			for _, row := range rows {
				if home, seen := homes[row[:1].String()]; seen && home != partition {
					t.Fatalf("%s is in partitions %d and %d", row[:1], home, partition)
				}
				homes[row[:1].String()] = partition
			}
		}
	}
}

func TestFailedInputGivesNoRows(t *testing.T) {
	op, _ := byName(sampleRows(8000, 200), 2, nil)
	op.Input.(*exectest.Input).Err = errInterrupted
	got, err := exectest.NewRig(t, exectest.Setup{Budget: memory.MB}).Run(op)
	if !errors.Is(err, errInterrupted) || len(got[0]) > 0 {
		t.Errorf("got %d rows and %v", len(got[0]), err)
	}
}

func TestCancellationDuringTheFinalMerge(t *testing.T) {
	op, _ := byName(sampleRows(8000, 200), 2, nil)
	rig, batches := exectest.NewRig(t, exectest.Setup{Budget: memory.MB}), 0
	streams, err := rig.Open(op)
	if err == nil {
		err = streams[0](func(*value.Batch) error {
			batches++
			rig.Fail(errInterrupted)
			return nil
		})
	}
	if !errors.Is(err, errInterrupted) || batches != 1 {
		t.Errorf("got %d batches and %v", batches, err)
	}
}

func TestGatherMergesOrderedStreams(t *testing.T) {
	for _, count := range []int{0, 2, 8000} {
		sort, want := byName(sampleRows(count, 100), 1, nil)
		input := &exectest.Input{Types: rowTypes, Streams: exectest.Deal(want, 3)}
		op := &Gather{Input: input, Types: rowTypes, Key: sort.Key}
		got, err := exectest.NewRig(t, exectest.Setup{}).Run(op)
		if err != nil || !slices.EqualFunc(got[0], want, func(a, b exectest.Row) bool { return a.String() == b.String() }) {
			t.Errorf("of %d rows, got %d or the wrong order: %v", count, len(got[0]), err)
		}
		input.Err = errInterrupted
		if _, err := exectest.NewRig(t, exectest.Setup{}).Run(op); !errors.Is(err, errInterrupted) {
			t.Errorf("with %d rows and a failing input: got %v", count, err)
		}
	}
}
