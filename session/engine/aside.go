package engine

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"pgsmj/spillstore"
)

const (
	// grace is how long a session waits for memory or a connection before one of its own open portals has to give way.
	grace = 50 * time.Millisecond
	// holderPatience bounds the wait of a session that still holds memory or connections after that. It could be waiting for
	// another such session that is waiting for it.
	holderPatience = 5 * time.Second
)

// aside is chunks that a query has produced before they were asked for. A record is a count of rows, and then the rows.
type aside struct {
	log    *spillstore.Log
	reader *spillstore.LogReader
	taken  int64
}

func (a *aside) hasMore() bool { return a != nil && a.taken < a.log.Len() }

func (a *aside) next() (Chunk, error) {
	record, err := a.reader.Record(a.taken)
	if err != nil {
		return Chunk{}, err
	}
	a.taken++
	return Chunk{Rows: int(binary.BigEndian.Uint32(record)), Data: record[4:]}, nil
}

// SetAside runs an acquired query to its end, so that it holds no connection, snapshot or working memory, and keeps its
// rows for Next. It returns the query's error, which Next also does in its turn. If ctx ends first, the query only pauses.
func (r *Rows) SetAside(ctx context.Context) error {
	r.launch()
	var record []byte
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case next, more := <-r.chunks:
			if !more {
				return r.err
			}
			if r.aside == nil {
				log := r.client.NewLog(r.options)
				r.aside = &aside{log: log, reader: log.Reader()}
			}
			record = append(binary.BigEndian.AppendUint32(record[:0], uint32(next.Rows)), next.Data...)
			next.recycle()
			if err := r.aside.log.Append(record); err != nil {
				r.stop()
				r.err = err
			}
		}
	}
}

// holders returns the client's queries that hold memory or connections, oldest first.
func (c *Client) holders() []*Rows {
	c.acquired = slices.DeleteFunc(c.acquired, func(r *Rows) bool { return !r.holding.Load() })
	return slices.Clone(c.acquired)
}

// await runs a wait that the client's own queries may be the cause of. Meanwhile it sets aside those that are in the way,
// one by one. A client that would still hold something gives a refusal, with which the wait ends after holderPatience.
func (c *Client) await(ctx context.Context, inTheWay []*Rows, refusal error, wait func(context.Context) error) error {
	if len(inTheWay) == 0 && refusal == nil {
		return wait(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	defer func() {
		cancel(nil)
		<-done
	}()
	go func() {
		defer close(done)
		for _, r := range inTheWay {
			if lasts(ctx, grace) {
				_ = r.SetAside(ctx) // The error is for that query's reader.
			}
		}
		if refusal != nil && lasts(ctx, holderPatience) {
			cancel(refusal)
		}
	}()
	return wait(ctx)
}

// lasts waits, and reports false if ctx ends first.
func lasts(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
