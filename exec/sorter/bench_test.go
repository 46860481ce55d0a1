package sorter

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"pgsmj/exec/exectest"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

const benchRows = 1_000_000

// BenchmarkSort is the whole operator: encoding keys, packing rows, sorting, merging and unpacking.
func BenchmarkSort(b *testing.B) {
	for _, keyType := range exectest.KeyTypes {
		b.Run(keyType.Name, func(b *testing.B) {
			random, spread := rand.New(rand.NewPCG(1, 0)), uint32(1)
			if keyType == value.UUID {
				spread = 1 << 32 / benchRows // Their first bytes vary too.
			}
			input := exectest.NewTable(keyType, benchRows, func(int) uint32 { return spread * random.Uint32N(benchRows) })
			op := &Sort{Input: input, Types: input.Types, Key: value.Key{{Column: 0}}, Partitions: 1}
			byHash := &HashSort{Input: input, Types: input.Types, Key: op.Key.Hashed(), Partitions: 1}
			b.Run("by hash", func(b *testing.B) { exectest.Benchmark(b, exectest.Setup{}, byHash, benchRows) })
			b.Run("in memory", func(b *testing.B) { exectest.Benchmark(b, exectest.Setup{}, op, benchRows) })
			b.Run("spilling", func(b *testing.B) { exectest.Benchmark(b, exectest.Setup{Budget: 8 * memory.MB}, op, benchRows) })
		})
	}
}

// BenchmarkMerger is the k-way merge alone, of runs in memory.
func BenchmarkMerger(b *testing.B) {
	for _, shape := range []shape{randomWords, addresses} {
		for _, runs := range []int{8, 32, 128} {
			b.Run(fmt.Sprintf("%s/%d runs", shape.name, runs), func(b *testing.B) {
				const rows = 1 << 18
				sorter := New(exectest.NewRig(b, exectest.Setup{}).Scope, Config{Writers: 1, Partitions: 1})
				sorter.takeShare()
				w := sorter.Writer()
				for keys := range slices.Chunk(shape.keys(1, rows), rows/runs) {
					for _, key := range keys {
						if err := w.Add(0, key, []byte("twelve bytes")); err != nil {
							b.Fatal(err)
						}
					}
					w.Flush()
				}
				if err := sorter.Finish(); err != nil || len(sorter.cached) != runs {
					b.Fatalf("made %d runs: %v", len(sorter.cached), err)
				}
				for b.Loop() {
					merged := 0
					for m := newMerger(nil, 0, sorter.cached); m.Next(); {
						merged++
					}
					if merged != rows {
						b.Fatalf("merged %d records", merged)
					}
				}
				exectest.ReportPerRow(b, rows)
			})
		}
	}
}
