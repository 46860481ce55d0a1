package sorter

import (
	"bytes"
	"container/heap"

	"pgsmj/exec"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// TopNMinimum is the memory that each input stream of a Sort with Best needs, besides the sort's.
const TopNMinimum = memory.MeterStep

// topN stands in front of a Writer and keeps the best records so far in a heap, the worst of them on top. Once it has
// enough, nearly every other record is excluded by one comparison. A record that it has no memory for goes on to the
// sorter, so a large N is merely a sort.
type topN struct {
	wanted  int
	compare func(a, b []byte) int
	records []kept
	size    int64
	meter   memory.Meter
	limit   int64

	first        value.KeyField
	compareFirst func(a *value.Vector, i int, b *value.Vector, j int) int
	worst        *value.KeyedUnpacker
	rows         []int32
	left         *value.Batch
}

type kept struct {
	data    []byte // the key, then the payload
	keySize int
}

const keptSize = 64 // a kept, with the slack in its slice and its allocation

func (k kept) key() []byte { return k.data[:k.keySize] }

func newTopN(s *exec.Scope, op *Sort) *topN {
	compare, first := op.Key.Comparator(), op.Key[0]
	if compare == nil {
		compare = bytes.Compare
	}
	meter := memory.Meter{Account: s.Grant.Spillable(TopNMinimum)}
	return &topN{
		wanted: op.Best, compare: compare, meter: meter, limit: max(s.Share, TopNMinimum),
		first: first, compareFirst: value.NewComparer(op.Types[first.Column], first.Collator),
		worst: value.NewKeyedUnpacker(op.Types, op.Key), left: value.NewBatch(op.Types),
	}
}

// contenders returns b without the rows that are excluded by their first field alone, which spares them a key. The batch is valid
// until the next call.
func (t *topN) contenders(b *value.Batch) *value.Batch {
	if len(t.records) < t.wanted {
		return b
	}
	top := t.records[0]
	if len(top.data) > value.BatchBytes { // A collation would copy it for every row.
		return b
	}
	t.worst.Reset()
	t.worst.Add(top.key(), top.data[top.keySize:])
	column, bound := b.Columns[t.first.Column], t.worst.Batch.Columns[t.first.Column]
	if bound.Nulls[0] {
		return b
	}
	worse := 1 - 2*int(value.Truth(t.first.Descending))
	t.rows = t.rows[:0]
	for row, null := range column.Nulls {
		if null && t.first.NullsFirst || !null && t.compareFirst(column, row, bound, 0) != worse {
			t.rows = append(t.rows, int32(row))
		}
	}
	t.left.Gather(b, t.rows)
	return t.left
}

func (t *topN) excludes(key []byte) bool {
	return len(t.records) == t.wanted && t.compare(key, t.records[0].key()) >= 0
}

// offer keeps a record that is not excluded, or reports that there is no memory for it.
func (t *topN) offer(key, payload []byte) bool {
	var data []byte
	size := t.size + keptSize
	if len(t.records) == t.wanted {
		data, size = t.records[0].data[:0], t.size
	}
	if needed := len(key) + len(payload); needed > cap(data) {
		size += int64(needed - cap(data))
		if size > t.limit || !t.meter.Fits(size) {
			t.limit = t.size // Asking again for every record would be slow.
			return false
		}
		data = make([]byte, 0, needed)
	}
	t.size = size
	record := kept{data: append(append(data, key...), payload...), keySize: len(key)}
	if len(t.records) == t.wanted {
		t.records[0] = record
		heap.Fix(t, 0)
		return true
	}
	t.records = append(t.records, record)
	if len(t.records) == t.wanted {
		heap.Init(t)
	}
	return true
}

func (t *topN) drain(w *Writer) error {
	for _, record := range t.records {
		if err := w.Add(0, record.key(), record.data[record.keySize:]); err != nil {
			return err
		}
	}
	return nil
}

func (t *topN) close() { t.meter.Account.Close() }

func (t *topN) Len() int           { return len(t.records) }
func (t *topN) Less(i, j int) bool { return t.compare(t.records[i].key(), t.records[j].key()) > 0 }
func (t *topN) Swap(i, j int)      { t.records[i], t.records[j] = t.records[j], t.records[i] }

// Push and Pop complete heap.Interface. The heap's size never changes once it is built.
func (*topN) Push(any) {}
func (*topN) Pop() any { return nil }
