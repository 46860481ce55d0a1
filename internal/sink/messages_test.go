package sink

import (
	"bytes"
	"context"
	"errors"
	"testing"

	"pgsmj/internal/base/value"
)

func textBatch(texts ...[]byte) *value.Batch {
	b := value.NewBatch([]*value.Type{value.Text})
	b.Resize(len(texts))
	for row, text := range texts {
		b.Columns[0].Set(row, value.Datum{Null: text == nil, Bytes: text})
	}
	return b
}

func startMessages(ctx context.Context, t *testing.T) (Writer, <-chan Chunk) {
	t.Helper()
	chunks := make(chan Chunk, 10)
	m := &Messages{Chunks: chunks, NewEncoder: func(s *value.Settings) Encoder { return DataRows([]bool{false}, s) }}
	if err := m.Begin(Shape{Settings: new(value.Settings)}); err != nil {
		t.Fatal(err)
	}
	return m.Writer(ctx), chunks
}

func TestRowsBecomeDataRows(t *testing.T) {
	write, chunks := startMessages(t.Context(), t)
	if err := write(textBatch([]byte("hi"), nil)); err != nil {
		t.Fatal(err)
	}
	const want = "D\x00\x00\x00\x0c\x00\x01\x00\x00\x00\x02hi" + "D\x00\x00\x00\x0a\x00\x01\xff\xff\xff\xff"
	if got := <-chunks; string(got.Data) != want || got.Rows != 2 {
		t.Errorf("got %d rows as %q", got.Rows, got.Data)
	}
}

func TestStreamWaitsForItsBuffers(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	write, chunks := startMessages(ctx, t)
	wide := bytes.Repeat([]byte("x"), chunkSize)
	done := make(chan error)
	go func() { done <- write(textBatch(wide, wide, wide, wide)) }()
	first, _ := <-chunks, <-chunks
	first.Recycle()
	<-chunks
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) || len(chunks) > 0 {
		t.Errorf("with no buffer free, the stream sent %d more chunks and ended with %v", len(chunks), err)
	}
}
