package recursion

import (
	"bytes"
	"cmp"

	"pgsmj/exec"
	"pgsmj/exec/sorter"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
	"pgsmj/spillstore"
)

const (
	entryOverhead = 48 // of a key in the map
	blockSize     = 64 * memory.KB
)

var sortConfig = sorter.Config{Writers: 1, Partitions: 1}

func historyMinimum() int64 { return memory.MeterStep + 2*blockSize + sortConfig.Minimum() }

// history remembers the keys of all rows so far. They are in a map while memory allows. After that they are in runs on disk,
// and each step's rows are sorted together with them.
type history struct {
	scope   *exec.Scope
	types   []*value.Type
	encoder *value.KeyEncoder

	keys  map[string]struct{} // nil once it has overflowed
	size  int64
	meter memory.Meter
	runs  []*spillstore.Run
}

func newHistory(s *exec.Scope, types []*value.Type, key value.Key) *history {
	h := &history{scope: s, types: types, encoder: key.Encoder(), keys: map[string]struct{}{}}
	h.meter.Account = s.Grant.Spillable(memory.MeterStep)
	s.Defer(h.meter.Account.Close)
	return h
}

// newRowsOf returns those of a stream's rows that have not been seen, once each.
func (h *history) newRowsOf(rows exec.Stream) exec.Stream {
	return func(emit exec.Emit) error {
		s := h.scope.UnownedChild()
		defer s.Close()
		var unchecked *comparison
		var picked []int32
		emitUnseen := exec.Selecting(h.types, emit, func(b *value.Batch) ([]int32, error) {
			picked = h.pick(picked[:0], h.encoder.Encode(b))
			return picked, h.spillIfFull()
		})
		err := rows(func(b *value.Batch) error {
			if h.keys != nil {
				return emitUnseen(b)
			}
			if unchecked == nil {
				unchecked = newComparison(s)
			}
			return unchecked.add(h.encoder.Encode(b), b)
		})
		if err != nil || unchecked == nil {
			return err
		}
		return unchecked.emitNew(h, emit)
	}
}

func (h *history) pick(rows []int32, keys [][]byte) []int32 {
	for row, key := range keys {
		if _, seen := h.keys[string(key)]; !seen {
			h.keys[string(key)] = struct{}{}
			h.size += int64(len(key) + entryOverhead)
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func (h *history) spillIfFull() error {
	if h.size <= max(h.scope.Share, memory.MeterStep) && h.meter.Fits(h.size) {
		return nil
	}
	writer := h.scope.Store.NewWriter(blockSize, nil)
	for key := range h.keys {
		if err := writer.Add([]byte(key), nil); err != nil {
			return err
		}
	}
	h.keys = nil
	h.meter.Release()
	return h.keep(writer)
}

func (h *history) keep(writer *spillstore.Writer) error {
	run, err := writer.Close()
	h.runs = append(h.runs, run)
	return err
}

// comparison finds a step's new rows by sorting them with the history on disk. A last byte on each key puts the history's copy
// first, so a row is new if it leads its group:
//
//	history a c, step c b b    sorted: a·old  b·new b·new  c·old c·new    new: b
type comparison struct {
	sorter       *sorter.Sorter
	writer       *sorter.Writer
	key, payload []byte
}

const oldMark, newMark = 0, 1

func newComparison(s *exec.Scope) *comparison {
	c := &comparison{sorter: sorter.New(s, sortConfig)}
	c.writer = c.sorter.Writer()
	return c
}

func (c *comparison) add(keys [][]byte, b *value.Batch) error {
	for row, key := range keys {
		c.key = append(append(c.key[:0], key...), newMark)
		c.payload = value.AppendRow(c.payload[:0], b.Columns, row)
		if err := c.writer.Add(0, c.key, c.payload); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) sort(old []*spillstore.Run) error {
	for _, run := range old {
		reader := run.Reader()
		for reader.Next() {
			c.key = append(append(c.key[:0], reader.Key...), oldMark)
			if err := c.writer.Add(0, c.key, nil); err != nil {
				return err
			}
		}
		if reader.Err() != nil {
			return reader.Err()
		}
	}
	c.writer.Flush()
	return c.sorter.Finish()
}

func (c *comparison) emitNew(h *history, emit exec.Emit) error {
	if err := c.sort(h.runs); err != nil {
		return err
	}
	merger, added, out := c.sorter.Merge(0), h.scope.Store.NewWriter(blockSize, nil), value.NewUnpacker(h.types)
	var previous []byte
	for first := true; merger.Next(); first = false {
		key, mark := merger.Key[:len(merger.Key)-1], merger.Key[len(merger.Key)-1]
		if !first && bytes.Equal(key, previous) {
			continue
		}
		previous = append(previous[:0], key...)
		if mark == oldMark {
			continue
		}
		if err := added.Add(key, nil); err != nil {
			return err
		}
		out.Add(merger.Payload)
		if out.Full() {
			if err := emit(out.Trimmed()); err != nil {
				return err
			}
			out.Reset()
		}
	}
	if err := cmp.Or(merger.Err(), h.keep(added)); err != nil || out.Batch.Rows == 0 {
		return err
	}
	return emit(out.Trimmed())
}
