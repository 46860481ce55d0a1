package sorter

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"sort"

	"pgsmj/exec"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// Sort is the operator that orders rows by Key. It holds a Sorter's buffers and cached runs, and spills the other runs.
// With several partitions, each is in order, and rows with equal keys are
// in the same one: the same for every Sort with as many partitions, so two sorts' partitions can be joined pair by pair.
type Sort struct {
	Input      exec.Operator
	Types      []*value.Type
	Key        value.Key
	Partitions int
	// Spread, if not 0, is how many of Key's first fields choose a row's partition.
	Spread int
	// Ranges, if set, chooses it in place of a hash, by the key's first field.
	Ranges *algebra.Ranges
	// Best, if not 0, says that only so many of the first rows will be read.
	Best int
}

func (op *Sort) Open(s *exec.Scope) ([]exec.Stream, error) {
	inputs, err := s.Open(op.Input)
	if err != nil {
		return nil, err
	}
	sorter := New(s, Config{Writers: len(inputs), Partitions: op.Partitions, Compare: op.Key.Comparator(), Integers: op.Key.IsInteger(op.Types)})
	sorter.ReportAs(op)
	return op.run(s, sorter, inputs), nil
}

func (op *Sort) run(s *exec.Scope, sorter *Sorter, inputs []exec.Stream) []exec.Stream {
	return sorter.Run(inputs,
		func(input exec.Stream, w *Writer) error { return op.write(s, input, w) },
		func(m *Merger, emit exec.Emit) error { return op.read(s, m, emit) })
}

// Run starts feeding every input to write, in the background. It returns a stream per partition, which waits for the
// sort and then gives its records to read.
func (s *Sorter) Run(
	inputs []exec.Stream, write func(exec.Stream, *Writer) error, read func(*Merger, exec.Emit) error,
) []exec.Stream {
	sorted := s.scope.Go(func() error {
		err := s.scope.Each(inputs, func(input exec.Stream) error {
			w := s.Writer()
			defer w.Flush()
			return write(input, w)
		})
		if err != nil {
			return err
		}
		return s.Finish()
	})
	outputs := make([]exec.Stream, s.Partitions)
	for partition := range outputs {
		outputs[partition] = func(emit exec.Emit) error {
			if err := sorted.Wait(); err != nil {
				return err
			}
			return read(s.Merge(partition), emit)
		}
	}
	return outputs
}

var seed = maphash.MakeSeed()

// PartitionOf returns the partition for a key.
func PartitionOf(key []byte, partitions int) int {
	if partitions == 1 {
		return 0
	}
	hash := value.Prefix(key)
	if len(key) > 8 {
		hash = maphash.Bytes(seed, key)
	} else {
		high, low := bits.Mul64(hash^hash>>32, 0x9E3779B97F4A7C15) // the golden ratio, folded so that every bit counts
		hash = (high ^ low) * 0x9E3779B97F4A7C15
	}
	partition, _ := bits.Mul64(hash, uint64(partitions))
	return int(partition)
}

func (op *Sort) partitionOf(key []byte) int {
	if op.Ranges == nil {
		return PartitionOf(key, op.Partitions)
	}
	return sort.Search(len(op.Ranges.Bounds), func(i int) bool { return bytes.Compare(key, op.Ranges.Bounds[i]) < 0 })
}

func (op *Sort) write(s *exec.Scope, input exec.Stream, w *Writer) error {
	encoder := op.Key.Encoder()
	var best *topN
	if op.Best > 0 {
		best = newTopN(s, op)
		defer best.close()
	}
	var spreader *value.KeyEncoder
	if op.Partitions > 1 && op.Spread > 0 && op.Spread < len(op.Key) {
		spreader = op.Key[:op.Spread].Encoder()
	}
	var payload []byte
	var packed []*value.Vector
	restores := op.Key.Restores(op.Types)
	err := input(func(b *value.Batch) error {
		if best != nil {
			b = best.contenders(b)
		}
		keys := encoder.Encode(b)
		hashed := keys
		if spreader != nil {
			hashed = spreader.Encode(b)
		}
		columns := b.Columns
		if restores {
			packed = op.Key.Packed(packed[:0], b)
			columns = packed
		}
		for row, key := range keys {
			if best != nil && best.excludes(key) {
				continue
			}
			payload = value.AppendRow(payload[:0], columns, row)
			if best != nil && best.offer(key, payload) {
				continue
			}
			if err := w.Add(op.partitionOf(hashed[row]), key, payload); err != nil {
				return err
			}
		}
		payload = memory.Reuse(payload)
		return nil
	})
	if err != nil || best == nil {
		return err
	}
	return best.drain(w)
}

func (op *Sort) read(s *exec.Scope, m *Merger, emit exec.Emit) error {
	out := value.NewKeyedUnpacker(op.Types, op.Key)
	if op.Partitions > 1 || m.records < int64(min(manyRecords, s.RunRows(0))) {
		return unpack(s, m, out, emit)
	}
	return unpackAhead(s, m, [2]*value.KeyedUnpacker{out, value.NewKeyedUnpacker(op.Types, op.Key)}, emit)
}
