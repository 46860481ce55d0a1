package sorter

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"pgsmj/exec"
	"pgsmj/exec/exectest"
	"pgsmj/internal/base/memory"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// shape makes the ith key of an input. None is a prefix of another.
type shape struct {
	name string
	most int // keys, to keep a test quick
	key  func(random *rand.Rand, i int) []byte
}

func word(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// letters returns text that is up to so long, and its terminator.
func letters(random *rand.Rand, prefix, alphabet string, longest int) []byte {
	key := []byte(prefix)
	for range random.IntN(longest + 1) {
		key = append(key, alphabet[random.IntN(len(alphabet))])
	}
	return append(key, 0)
}

var (
	randomWords = shape{"random words", 40_000, func(r *rand.Rand, _ int) []byte { return word(r.Uint64()) }}
	addresses   = shape{"long shared prefixes", 20_000, func(r *rand.Rand, _ int) []byte {
		return letters(r, "https://example.com/"+strings.Repeat("section/", r.IntN(4)), "abc", 12)
	}}
	shapes = []shape{
		randomWords,
		addresses,
		{"short", 40_000, func(r *rand.Rand, _ int) []byte { return letters(r, "", "abcdefgh", 3) }},
		{"two letters", 20_000, func(r *rand.Rand, _ int) []byte { return letters(r, "", "\x01\xFF", 30) }},
		{"extreme prefixes", 20_000, func(r *rand.Rand, _ int) []byte {
			return append(word(-r.Uint64N(2)), byte(r.IntN(3)))
		}},
		{"all equal", 20_000, func(*rand.Rand, int) []byte { return []byte("the one and only key") }},
		{"presorted", 40_000, func(_ *rand.Rand, i int) []byte { return word(uint64(i / 3)) }},
		{"sorted prefixes only", 20_000, func(r *rand.Rand, i int) []byte {
			return append(word(uint64(i/100)), word(r.Uint64())...)
		}},
		{"reversed", 40_000, func(_ *rand.Rand, i int) []byte { return word(^uint64(i)) }},
		{"megabyte records", 120, func(r *rand.Rand, i int) []byte {
			return letters(r, strings.Repeat("k", i%20/19*memory.MB), "ab", 8)
		}},
	}
)

func (s shape) keys(seed uint64, count int) [][]byte {
	random, keys := rand.New(rand.NewPCG(seed, 0)), make([][]byte, count)
	for i := range keys {
		keys[i] = s.key(random, i)
	}
	return keys
}

// trial is a sort of some keys, each with its index as the payload.
type trial struct {
	*exectest.Rig
	sorter *Sorter
	keys   [][]byte
}

// newTrial starts a sorter. A budget that is set is raised to the least that the sorter needs.
func newTrial(tb testing.TB, setup exectest.Setup, config Config, keys [][]byte) *trial {
	setup.Minimum = config.Minimum()
	if setup.Budget > 0 {
		setup.Budget = max(setup.Budget, setup.Minimum)
	}
	rig := exectest.NewRig(tb, setup)
	return &trial{Rig: rig, sorter: New(rig.Scope, config), keys: keys}
}

// write gives each writer a share of the keys, and finishes the sort. before is called ahead of each record.
func (tr *trial) write(before func(index int)) error {
	shares := make([]exec.Stream, tr.sorter.Writers)
	for first := range shares {
		shares[first] = func(exec.Emit) error {
			w := tr.sorter.Writer()
			defer w.Flush()
			var key, payload []byte // reused, as a caller may
			for i := first; i < len(tr.keys); i += len(shares) {
				before(i)
				key, payload = append(key[:0], tr.keys[i]...), binary.BigEndian.AppendUint64(payload[:0], uint64(i))
				if err := w.Add(PartitionOf(key, tr.sorter.Partitions), key, payload); err != nil {
					return err
				}
			}
			return nil
		}
	}
	if err := tr.Each(shares, func(share exec.Stream) error { return share(nil) }); err != nil {
		return err
	}
	return tr.sorter.Finish()
}

// check merges every partition, and compares it with a naive sort. before is called ahead of each record.
func (tr *trial) check(t *testing.T, before func(count int)) {
	t.Helper()
	want := make([][][]byte, tr.sorter.Partitions)
	for _, key := range tr.keys {
		partition := PartitionOf(key, len(want))
		want[partition] = append(want[partition], key)
	}
	compare := tr.sorter.Compare
	if compare == nil {
		compare = bytes.Compare
	}
	seen, count := make([]bool, len(tr.keys)), 0
	for partition, keys := range want {
		slices.SortFunc(keys, compare)
		m := tr.sorter.Merge(partition)
		for i, key := range keys {
			before(count)
			count++
			if !m.Next() || !bytes.Equal(m.Key, key) {
				t.Fatalf("partition %d, record %d: got %.40x, want %.40x: %v", partition, i, m.Key, key, m.Err())
			}
			index := binary.BigEndian.Uint64(m.Payload)
			if seen[index] || !bytes.Equal(tr.keys[index], key) {
				t.Fatalf("partition %d, record %d: the payload %d is a repeat, or another key's", partition, i, index)
			}
			seen[index] = true
		}
		if m.Next() || m.Err() != nil {
			t.Fatalf("partition %d does not end cleanly: %v", partition, m.Err())
		}
	}
	if used := tr.Budget.Used(); used != tr.sorter.Minimum() {
		t.Errorf("%d bytes are reserved after the last record, want only the minimum", used)
	}
}

func nothing(int) {}

func (tr *trial) run(t *testing.T) Stats {
	t.Helper()
	if err := tr.write(nothing); err != nil {
		t.Fatal(err)
	}
	tr.check(t, nothing)
	return tr.sorter.Stats()
}

func descending(a, b []byte) int { return bytes.Compare(b, a) }

// stride thins out the seeded cases for the quick run, with the tag serverless. long_test.go sets it to 1.
var stride = 7

func TestAgainstNaiveSort(t *testing.T) {
	for number, shape := range shapes {
		for round := uint64(number % stride); round < 9; round += uint64(stride) {
			random := rand.New(rand.NewPCG(uint64(number), round))
			setup := exectest.Setup{
				Tuning: exec.Tuning{
					FanIn: []int{2, 3, 128}[random.IntN(3)], BackgroundMerge: random.IntN(2) == 0,
				},
				Budget: []int64{1, 2 * memory.MB, 64 * memory.MB}[round/3], Compress: random.IntN(2) == 0,
			}
			config := Config{Writers: 1 + random.IntN(3), Partitions: 1 + random.IntN(3)}
			if random.IntN(4) == 0 {
				config.Compare = descending
			}
			count := shape.most/2 + random.IntN(shape.most/2)
			if round%3 == 2 {
				setup.Refuses, setup.Sizes, setup.FanIn = true, exec.SmallSizes, min(setup.FanIn, 3)
				count = min(count, 300)
			}
			t.Run(fmt.Sprint(shape.name, "/", round), func(t *testing.T) {
				t.Logf("%d keys, %+v, %+v", count, setup, config)
				newTrial(t, setup, config, shape.keys(round, count)).run(t)
			})
		}
	}
}

func TestFewRecords(t *testing.T) {
	for count := range 2 * insertionLimit {
		stats := newTrial(t, exectest.Setup{Budget: 1}, Config{Writers: 1, Partitions: 2}, addresses.keys(1, count)).run(t)
		if stats.SpilledRuns > 0 {
			t.Errorf("%d records spilled under the least budget", count)
		}
	}
}

func TestForcedSpillMergesInSeveralPasses(t *testing.T) {
	stats := newTrial(t, exectest.Spilling, Config{Writers: 1, Partitions: 1}, randomWords.keys(3, 50)).run(t)
	if stats.CachedRuns > 0 || stats.MergePasses < 3 {
		t.Errorf("the figures are %+v", stats)
	}
}
