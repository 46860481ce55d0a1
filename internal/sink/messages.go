package sink

import (
	"context"

	"pgsmj/internal/base/memory"
	"pgsmj/internal/base/value"
)

const (
	chunkSize = 64 * memory.KB
	// Each stream encodes into one buffer while another is written to the client. That is all the slack there is, so a slow
	// client slows the query.
	chunksPerStream = 2
)

// Chunk is some whole messages, one for each row.
type Chunk struct {
	Data []byte
	Rows int
	home chan<- []byte // the stream that Data is on loan from, if any
}

// Recycle gives the chunk's buffer back to the stream that filled it.
func (c Chunk) Recycle() {
	if c.home == nil {
		return
	}
	if cap(c.Data) > 4*chunkSize { // One huge row should not size the buffer for good.
		c.Data = nil
	}
	c.home <- c.Data[:0]
}

// Messages is the sink for a client. Each stream encodes its own rows, and sends them on in chunks, which their receiver must recycle.
type Messages struct {
	// NewEncoder is called once for each stream.
	NewEncoder func(*value.Settings) Encoder
	Chunks     chan<- Chunk
	settings   *value.Settings
}

// Memory implements Sink. A buffer may grow to twice the size of a chunk.
func (*Messages) Memory(streams int) int64 { return int64(streams) * chunksPerStream * 2 * chunkSize }

// Begin implements Sink.
func (m *Messages) Begin(shape Shape) error {
	m.settings = shape.Settings
	return nil
}

// Writer implements Sink.
func (m *Messages) Writer(ctx context.Context) Writer {
	buffers := make(chan []byte, chunksPerStream)
	for range chunksPerStream {
		buffers <- nil
	}
	encode := m.NewEncoder(m.settings)
	return func(b *value.Batch) (err error) {
		for row := 0; row < b.Rows; {
			next := Chunk{home: buffers}
			select {
			case next.Data = <-buffers:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			for ; row < b.Rows && len(next.Data) < chunkSize; row++ {
				next.Data, err = encode(next.Data, b, row)
				if err != nil {
					return err
				}
				next.Rows++
			}
			select {
			case m.Chunks <- next:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		return nil
	}
}

// Finish implements Sink. The rows have already gone.
func (*Messages) Finish() error { return nil }

// Abort implements Sink. The error that follows the rows tells the client to discard them.
func (*Messages) Abort() {}
