package stored

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/spillstore"
)

// maxQuantiles is enough to share a run evenly among any likely number of streams.
const maxQuantiles = 64

// Writer fills a volume. It is safe for concurrent use, though rows that have a key must come in order.
type Writer struct {
	// BlockRows, if set, cuts blocks short, so that tests can have many.
	BlockRows int

	mu     sync.Mutex
	volume *spillstore.Volume
	run    algebra.Run
	index  index
	sizes  []int64 // of each column so far

	columns    [][]byte // of the current block
	rows, size int
	low        []byte

	whole       *value.KeyEncoder
	first       keys
	last, lead  []byte // the latest row's whole key, and its first field
	sampleEvery int64
	text        *value.Vector
}

// NewWriter starts a run that is sorted by the columns at some positions.
func NewWriter(volume *spillstore.Volume, types []*value.Type, key []int) *Writer {
	w := &Writer{
		volume: volume, run: algebra.Run{Volume: volume.Name(), Key: key}, sizes: make([]int64, len(types)), columns: make([][]byte, len(types)),
		index: index{version: 1}, first: newKeys(), sampleEvery: 1, text: value.NewVector(value.Text, 1),
	}
	for _, t := range types {
		w.index.isText = append(w.index.isText, byte(value.Truth(isStoredAsText(t))))
	}
	fields := make(value.Key, len(key))
	for i, position := range key {
		fields[i].Column = position
	}
	w.whole = fields.Encoder()
	return w
}

// Add appends some rows.
func (w *Writer) Add(b *value.Batch) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	var whole, leads [][]byte
	if len(w.run.Key) > 0 {
		whole, leads = w.whole.Encode(b), w.first.of(b.Columns[w.run.Key[0]])
	}
	for row := range b.Rows {
		if whole != nil {
			if bytes.Compare(whole[row], w.last) < 0 {
				return pgerr.Bug("the rows to be stored are out of order")
			}
			w.last = append(w.last[:0], whole[row]...)
			w.noteKey(leads[row])
		}
		w.pack(b, row)
		if w.size >= blockBytes || w.rows == w.BlockRows {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Writer) noteKey(lead []byte) {
	if !bytes.Equal(lead, w.lead) {
		w.lead = append(w.lead[:0], lead...)
		w.run.Distinct++
	}
	if w.rows == 0 {
		w.low = append(w.low[:0], bound(lead)...)
	}
	if w.run.Rows%w.sampleEvery != 0 {
		return
	}
	if samples := w.run.Quantiles; len(samples) == maxQuantiles { // Every second one goes, and so do half of those to come.
		for i := range maxQuantiles / 2 {
			samples[i] = samples[2*i]
		}
		w.run.Quantiles, w.sampleEvery = samples[:maxQuantiles/2], 2*w.sampleEvery
	}
	w.run.Quantiles = append(w.run.Quantiles, slices.Clone(bound(lead)))
}

func (w *Writer) pack(b *value.Batch, row int) {
	for i, v := range b.Columns {
		before := len(w.columns[i])
		if w.index.isText[i] == 0 || v.Nulls[row] {
			w.columns[i] = value.AppendRow(w.columns[i], b.Columns[i:i+1], row)
		} else {
			w.text.Bytes[0] = v.AppendText(w.text.Bytes[0][:0], row, textSettings)
			w.columns[i] = value.AppendRow(w.columns[i], []*value.Vector{w.text}, 0)
		}
		w.size += len(w.columns[i]) - before
	}
	w.rows++
	w.run.Rows++
}

func (w *Writer) flush() error {
	parts, size := [][]byte{binary.AppendUvarint(nil, uint64(w.rows))}, 0
	for i, column := range w.columns {
		parts = append(parts, binary.AppendUvarint(nil, uint64(len(column))), column)
		w.columns[i], w.sizes[i] = memory.Reuse(column), w.sizes[i]+int64(len(column))
	}
	for _, part := range parts {
		size += len(part)
	}
	if size >= memory.Large {
		w.index.version = 2
	}
	w.rows, w.size = 0, 0
	w.index.add(span{w.low, bound(w.lead)})
	if err := w.volume.Put(uint32(w.index.blocks), parts...); err != nil || len(w.index.spans) < pageBytes {
		return err
	}
	return w.flushPage()
}

func (w *Writer) flushPage() error {
	x := &w.index
	err := w.volume.Put(firstPage+uint32(x.pages), x.spans)
	x.version, x.spans = 2, x.spans[:0]
	x.pages++
	return err
}

// Finish makes the run durable, and describes it.
func (w *Writer) Finish() (_ *algebra.Run, err error) {
	if w.rows > 0 {
		err = w.flush()
	}
	if err == nil {
		err = w.volume.Put(indexBlock, w.index.encode())
	}
	if err == nil {
		w.run.Checksum, w.run.Bytes, err = w.volume.Finish()
	}
	for _, size := range w.sizes {
		w.run.Widths = append(w.run.Widths, int(size/max(1, w.run.Rows)))
	}
	return new(w.run), err
}
