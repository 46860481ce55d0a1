package window

import (
	"bytes"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

// Keys says how an input is sorted. Rows that are equal on Partition form a partition, which lies within one stream.
// Those of them that are equal on Order are peers, and form a group.
type Keys struct {
	Partition, Order value.Key
}

// boundary is what a row is the first of.
type boundary uint8

const (
	noBoundary boundary = iota
	newGroup
	newPartition
)

// boundaries finds where partitions and groups begin in one stream.
type boundaries struct {
	partition, order keyWatcher
	found            []boundary
}

func newBoundaries(keys Keys) *boundaries {
	return &boundaries{partition: newKeyWatcher(keys.Partition), order: newKeyWatcher(keys.Order)}
}

// of returns the boundary of each row of the stream's next batch. They are valid until the next call.
func (f *boundaries) of(b *value.Batch) []boundary {
	f.found = append(f.found[:0], make([]boundary, b.Rows)...)
	f.order.mark(b, f.found, newGroup)
	f.partition.mark(b, f.found, newPartition)
	return f.found
}

// keyWatcher notices the rows whose key differs from that of the row before.
type keyWatcher struct {
	encoder *value.KeyEncoder
	compare func(a, b []byte) int // nil if equal keys have equal bytes
	last    []byte
	started bool
}

func newKeyWatcher(key value.Key) keyWatcher {
	return keyWatcher{encoder: key.Encoder(), compare: key.Comparator()}
}

func (w *keyWatcher) mark(b *value.Batch, found []boundary, kind boundary) {
	last := w.last
	for row, key := range w.encoder.Encode(b) {
		if !w.started || !bytes.Equal(last, key) && (w.compare == nil || w.compare(last, key) != 0) {
			found[row], w.started = kind, true
		}
		last = key
	}
	w.last = memory.Append(w.last[:0], last)
}
