package sorter

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgsmj/exec"
	"pgsmj/exec/exectest"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

func hashSort(rows []exectest.Row, key value.Key, streams, partitions int) *HashSort {
	input := &exectest.Input{Types: rowTypes, Streams: exectest.Deal(rows, streams)}
	return &HashSort{Input: input, Types: rowTypes, Key: key.Hashed(), Partitions: partitions}
}

func batchOf(rows []exectest.Row) *value.Batch {
	b := value.NewBatch(rowTypes)
	b.Resize(len(rows))
	for i, row := range rows {
		for column, d := range row {
			b.Columns[column].Set(i, d)
		}
	}
	return b
}

// checkHashOrder fails unless each partition is in order, and no key is in two.
func checkHashOrder(t *testing.T, partitions [][]exectest.Row, key value.Key) {
	t.Helper()
	homes := map[string]int{}
	for partition, rows := range partitions {
		keys := key.Encoder().Encode(batchOf(rows))
		if !slices.IsSortedFunc(keys, bytes.Compare) {
			t.Fatalf("partition %d is out of order", partition)
		}
		for _, k := range keys {
			if home, seen := homes[string(k)]; seen && home != partition {
				t.Fatalf("the key %x is in two partitions", k)
			}
			homes[string(k)] = partition
		}
	}
}

func TestHashSort(t *testing.T) {
	const streams, partitions = 2, 3
	least := (&HashSort{Partitions: partitions}).Minimum(streams)
	tight := exectest.Setup{Budget: least, Minimum: least}
	keys := []value.Key{{{Column: 0}}, {{Column: 1}}, {{Column: 1}, {Column: 0}}}
	for i, c := range []struct {
		name         string
		setup        exectest.Setup
		count, width int
		distinct     int // serial numbers
		common       int // in a hundred rows, of one of three keys
		spills       bool
	}{
		{"no rows", exectest.Setup{}, 0, 1, 1, 0, false},
		{"one row", exectest.Setup{}, 1, 1, 1, 0, false},
		{"in memory", exectest.Setup{}, 30_000, 10, 10_000, 0, false},
		{"few keys", exectest.Setup{}, 9000, 10, 40, 0, false},
		{"common keys", exectest.Setup{}, 20_000, 10, 10_000, 60, false},
		{"spilling", tight, 12_000, 100, 5000, 10, true},
		{"buckets larger than memory", tight, 400, 40_000, 4, 0, true},
		{"forced", exectest.Spilling, 600, 10, 200, 30, true},
	} {
		for k, key := range keys {
			if (i+k)%stride != 0 {
				continue
			}
			t.Run(fmt.Sprint(c.name, "/key ", k), func(t *testing.T) {
				random, rows := rand.New(rand.NewPCG(uint64(i), 0)), sampleRows(c.count, c.width)
				for _, row := range rows {
					row[1] = exectest.Int(random.IntN(c.distinct))
					if random.IntN(100) < c.common {
						copy(row, []exectest.Row{{exectest.Null, exectest.Null}, rows[0][:2], rows[1][:2]}[random.IntN(3)])
					}
				}
				op, rig := hashSort(rows, key, streams, partitions), exectest.NewRig(t, c.setup)
				got, err := rig.Run(op)
				if err != nil {
					t.Fatal(err)
				}
				exectest.CheckSameRows(t, slices.Concat(got...), rows)
				checkHashOrder(t, got, op.Key)
				if rig.Spilled() != c.spills {
					t.Errorf("spilled: %t", rig.Spilled())
				}
			})
		}
	}
}

func TestACommonKeyIsNeverHeld(t *testing.T) {
	rows := slices.Repeat([]exectest.Row{{exectest.Text("hot"), exectest.Int(1), exectest.Text("p")}}, 200_000)
	rig := exectest.NewRig(t, exectest.Setup{})
	var peak int64
	err := rig.Scope.Run(hashSort(rows, value.Key{{Column: 0}}, 1, 1), func(*exec.Scope) {}, func(*value.Batch) error {
		peak = max(peak, rig.Budget.Used())
		return nil
	})
	if err != nil || peak == 0 || peak > 2*memory.MB {
		t.Errorf("held %d bytes: %v", peak, err)
	}
}

func TestHashSortStopsWithItsConsumer(t *testing.T) {
	for _, setup := range []exectest.Setup{{}, exectest.Spilling} {
		op, batches := hashSort(sampleRows(3000, 1), value.Key{{Column: 1}}, 1, 1), 0
		err := exectest.NewRig(t, setup).Scope.Run(op, func(*exec.Scope) {}, func(*value.Batch) error {
			batches++
			return errInterrupted
		})
		if !errors.Is(err, errInterrupted) || batches != 1 {
			t.Errorf("got %d batches and %v", batches, err)
		}
	}
}

func TestHashSorterOrdersTies(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	var sorter hashSorter
	for _, count := range []int{1, 2, 50, 3000} {
		for _, most := range []uint64{0, 1 << 20, 1<<64 - 1} {
			var keys value.SplitKeys
			for range count {
				keys.Prefixes = append(keys.Prefixes, random.Uint64()&most&(1<<63|1<<20|7))
				keys.Rests = append(keys.Rests, []byte{byte(random.IntN(3))})
			}
			order := sorter.sort(&keys, 0, most)
			sorted := slices.IsSortedFunc(order, func(a, b int32) int { return keys.Compare(a, &keys, b) })
			if distinct := slices.Compact(slices.Sorted(slices.Values(order))); !sorted || len(distinct) != count {
				t.Errorf("%d keys up to %d: sorted: %t, with %d rows", count, most, sorted, len(distinct))
			}
		}
	}
}

func TestHotKeysAreDealtOutOrCopied(t *testing.T) {
	const partitions, hotRows = 3, 600
	hot := exectest.Row{exectest.Text("hot"), exectest.Int(0), exectest.Text("")}
	rows := slices.Concat(sampleRows(2000, 1), slices.Repeat([]exectest.Row{hot}, hotRows))
	for copied, share := range map[bool]int{false: hotRows / partitions, true: hotRows} {
		op := hashSort(rows, value.Key{{Column: 0}}, 1, partitions)
		op.Hot, op.CopyHot = op.Key.Encoder().Split(batchOf([]exectest.Row{hot})).Prefixes, copied
		got, err := exectest.NewRig(t, exectest.Setup{}).Run(op)
		if err != nil {
			t.Fatal(err)
		}
		var others []exectest.Row
		for partition, all := range got {
			checkHashOrder(t, got[partition:][:1], op.Key)
			cold := slices.DeleteFunc(slices.Clone(all), func(row exectest.Row) bool { return row.String() == hot.String() })
			others = append(others, cold...)
			if len(all)-len(cold) != share {
				t.Errorf("copied=%t: partition %d has %d hot rows, want %d", copied, partition, len(all)-len(cold), share)
			}
		}
		exectest.CheckSameRows(t, others, rows[:len(rows)-hotRows])
	}
}

func TestIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 0))
	for _, shift := range []int{0, 30, 55} {
		ints := []int64{math.MinInt64 >> shift, math.MaxInt64 >> shift}
		for range 2000 {
			ints = append(ints, int64(random.Uint64())>>shift>>random.IntN(3))
		}
		if got := Integers(ints); !slices.Equal(got, slices.Sorted(slices.Values(ints))) {
			t.Errorf("integers of %d bits are out of order", 64-shift)
		}
	}
}
