package join

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgsmj/exec"
	"pgsmj/exec/exectest"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// Each of the streamed rows has one partner, and times are for one of them.
const benchRows = 1_000_000

func benchMerge(streamed, buffered *exectest.Table) *Merge {
	side := func(table *exectest.Table) Side {
		side := Side{Input: table}
		for _, t := range table.Types {
			side.Columns = append(side.Columns, &algebra.Column{Type: t})
		}
		return side
	}
	spec, key := Spec{Streamed: side(streamed), Buffered: side(buffered), Pairs: true}, value.Key{{Column: 0}}
	spec.Output = slices.Concat(spec.Streamed.Columns, spec.Buffered.Columns[1:])
	return &Merge{Spec: spec, StreamedKey: key, BufferedKey: key, NullSafe: []bool{false}}
}

func serial(row int) uint32 { return uint32(row) }

// BenchmarkMergeJoin joins inputs that are sorted already.
func BenchmarkMergeJoin(b *testing.B) {
	const perKey = 4
	for _, keyType := range exectest.KeyTypes {
		b.Run(keyType.Name, func(b *testing.B) {
			streamed := exectest.NewTable(keyType, benchRows, func(row int) uint32 { return uint32(row / perKey) })
			op := benchMerge(streamed, exectest.NewTable(keyType, benchRows/perKey, serial))
			exectest.Benchmark(b, exectest.Setup{}, op, benchRows)
		})
	}
}

// BenchmarkBroadcastJoin builds the table, and probes it in random order.
func BenchmarkBroadcastJoin(b *testing.B) {
	const smallRows = 100_000
	for _, keyType := range exectest.KeyTypes {
		b.Run(keyType.Name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 0))
			streamed := exectest.NewTable(keyType, benchRows, func(int) uint32 { return random.Uint32N(smallRows) })
			buffered := exectest.NewTable(keyType, smallRows, serial)
			op := &Adaptive{
				Merge: benchMerge(streamed, buffered), Inputs: [2]exec.Operator{buffered, streamed},
				Threshold: 64 * memory.MB, Streams: 1,
			}
			exectest.Benchmark(b, exectest.Setup{}, op, benchRows)
		})
	}
}
