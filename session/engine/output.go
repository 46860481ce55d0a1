package engine

import (
	"context"
	"encoding/binary"
	"time"

	"pgsmj/exec"
	"pgsmj/memory"
	"pgsmj/plan"
	"pgsmj/value"
)

const (
	chunkSize = 64 * memory.KB
	// Each stream encodes into one buffer while another is written to the client. That is all the slack there is, so a slow
	// client slows the query.
	chunksPerStream = 2
	outputMemory    = 2 * chunksPerStream * chunkSize
)

// chunk is a Chunk whose buffer goes back to the stream that filled it.
type chunk struct {
	Chunk
	home chan<- []byte
}

func (c chunk) recycle() {
	if c.home == nil {
		return
	}
	if cap(c.Data) > 4*chunkSize { // One huge row should not size the buffer for good.
		c.Data = nil
	}
	c.home <- c.Data[:0]
}

// encoder appends the message for one row.
type encoder func(dst []byte, b *value.Batch, row int) ([]byte, error)

// send encodes one stream's rows for the client, on that stream's goroutine.
func (r *Rows) send(ctx context.Context, stream exec.Stream) error {
	buffers := make(chan []byte, chunksPerStream)
	for range chunksPerStream {
		buffers <- nil
	}
	encode := rowFormat{r.binary, r.env.Settings}.appendDataRow
	switch {
	case r.packed:
		encode = appendPacked
	case r.prepared.bound.Copy != nil:
		encode = r.copyEncoder()
	}
	return stream(func(b *value.Batch) error {
		for row := 0; row < b.Rows; {
			next := chunk{home: buffers}
			select {
			case next.Data = <-buffers:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			for ; row < b.Rows && len(next.Data) < chunkSize; row++ {
				var err error
				if next.Data, err = encode(next.Data, b, row); err != nil {
					return err
				}
				next.Rows++
			}
			if r.tracker != nil {
				r.tracker.sent.Add(int64(next.Rows))
			}
			select {
			case r.chunks <- next:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		return nil
	})
}

// rowFormat is how a client wants its rows.
type rowFormat struct {
	binary   []bool // for each column
	settings *value.Settings
}

// appendDataRow appends a DataRow message: 'D', its length, a count of fields, and each one's length and bytes.
func (f rowFormat) appendDataRow(dst []byte, b *value.Batch, row int) ([]byte, error) {
	start := len(dst)
	dst = binary.BigEndian.AppendUint16(append(dst, 'D', 0, 0, 0, 0), uint16(len(b.Columns)))
	for i, v := range b.Columns {
		if dst = append(dst, 0xFF, 0xFF, 0xFF, 0xFF); v.Nulls[row] {
			continue
		}
		field := len(dst)
		if f.binary[i] {
			dst = v.Type.Codec.AppendBinary(dst, v, row)
		} else {
			dst = v.AppendText(dst, row, f.settings)
		}
		binary.BigEndian.PutUint32(dst[field-4:], uint32(len(dst)-field))
	}
	binary.BigEndian.PutUint32(dst[start+1:], uint32(len(dst)-start-1))
	return dst, nil
}

// explain sends the plan. With ANALYZE it first runs the plan and discards the rows.
func (r *Rows) explain(n *run, began time.Time) error {
	options := r.prepared.bound.Explain
	explanation := plan.Explanation{Costs: options.Costs, Timing: options.Timing, JSON: options.JSON}
	if options.Analyze {
		explanation.Profile = exec.NewProfile()
		n.scope.Profile = explanation.Profile
		err := n.execute(r.plan.Root, func(_ context.Context, stream exec.Stream) error {
			return stream(func(*value.Batch) error { return nil })
		})
		if n.release(); err != nil {
			return err
		}
	}
	if options.Summary {
		explanation.Summary = []exec.Fact{exec.Time("Planning Time", r.planning)}
		if options.Analyze {
			explanation.Summary = append(explanation.Summary, exec.Time("Execution Time", time.Since(began)))
		}
	}
	lines := r.plan.Explain(explanation)
	text := value.NewVector(r.prepared.Columns[0].Type, len(lines))
	for i, line := range lines {
		text.Bytes[i] = []byte(line)
	}
	return r.send(r.ctx, func(emit exec.Emit) error {
		return emit(&value.Batch{Rows: len(lines), Columns: []*value.Vector{text}})
	})
}
