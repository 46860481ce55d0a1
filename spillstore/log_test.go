package spillstore

import (
	"bytes"
	"math/rand/v2"
	"os"
	"testing"

	"pgsmj/internal/base/memory"
)

// TestLogAgainstASlice appends, truncates, revokes and reads at random.
func TestLogAgainstASlice(t *testing.T) {
	for seed := range uint64(6) {
		random, budget := rand.New(rand.NewPCG(seed, 0)), memory.NewBudget(8*memory.MB)
		dir, err := OpenDir(t.TempDir(), 0)
		if err != nil {
			t.Fatal(err)
		}
		log := dir.NewLog(budget, LogBlockSize)
		if seed == 0 { // Every record is a block on disk.
			log = dir.NewLog(memory.NewBudget(0), 1)
		}
		var want [][]byte
		for step := range 3000 {
			switch choice := random.IntN(200); {
			case choice == 0:
				want = want[:random.IntN(len(want)+1)]
				log.Truncate(int64(len(want)))
			case choice == 1:
				log.revoke()
				if budget.Used() != 0 {
					t.Fatalf("seed %d: %d bytes are held after revoking", seed, budget.Used())
				}
			case choice < 6:
				reader := log.Reader()
				for range min(len(want), 20) {
					n := random.IntN(len(want))
					if got, err := reader.Record(int64(n)); err != nil || !bytes.Equal(got, want[n]) {
						t.Fatalf("seed %d, step %d: record %d differs, or %v", seed, step, n, err)
					}
				}
			default:
				want = append(want, bytes.Repeat([]byte{byte(step), byte(step >> 8)}, random.IntN(2000)))
				if err := log.Append(want[len(want)-1]); err != nil {
					t.Fatal(err)
				}
			}
			if log.Len() != int64(len(want)) || budget.Used() > log.limit+2*LogBlockSize {
				t.Fatalf("seed %d, step %d: %d records of %d, in %d bytes", seed, step, log.Len(), len(want), budget.Used())
			}
		}
		err = log.Close()
		if files, _ := os.ReadDir(dir.path); err != nil || len(files) > 0 || budget.Used() != 0 || dir.used.Load() != 0 {
			t.Fatalf("seed %d: closing gave %v, and left %v, %d bytes, %d on disk", seed, err, files, budget.Used(), dir.used.Load())
		}
	}
}
