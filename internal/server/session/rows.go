package session

import (
	"cmp"
	"context"
	"encoding/binary"
	"time"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/engine"
	"pgsmj/internal/sink"
	"pgsmj/spillstore"
)

// rowsState is how far a query's rows have got.
type rowsState uint8

const (
	rowsAcquired rowsState = iota // the query has its snapshots, and has read nothing
	rowsRunning                   // it sends chunks, and closes the channel once it has released everything
	rowsClosed
)

// rows turns an execution, which pushes its rows, into something that a portal pulls them from. It is not safe for concurrent use.
type rows struct {
	session   *Session
	query     *engine.Query
	execution *engine.Execution
	state     rowsState
	chunks    chan sink.Chunk
	lent      sink.Chunk // to the caller of Next
	err       error      // is set before chunks is closed
	backlog   *backlog   // nil until the query is drained
	reporter  reporter
}

// openRows acquires a query. Its columns are then certain, and nothing is read until the first Next.
func (s *Session) openRows(ctx context.Context, query *engine.Query, newEncoder func(*value.Settings) sink.Encoder) (*rows, error) {
	to := &sink.Messages{NewEncoder: newEncoder}
	execution, err := query.Acquire(ctx, to)
	if err != nil {
		return nil, err
	}
	r := &rows{session: s, query: query, execution: execution, chunks: make(chan sink.Chunk, execution.Streams())}
	r.reporter.every = s.settings.Effect().ProgressInterval
	to.Chunks = r.chunks
	execution.MaySuspend(r.drain)
	return r, nil
}

func (r *rows) run() {
	defer close(r.chunks)
	r.err = r.execution.Run()
}

// start sets the query running, unless it has been.
func (r *rows) start(ctx context.Context) {
	if r.state != rowsAcquired {
		return
	}
	r.state = rowsRunning
	if !r.execution.Instant() {
		go r.run()
		return
	}
	// Waking another goroutine would take longer than the work.
	defer r.query.StopWith(ctx)()
	r.run()
}

// Next waits for more rows, which are valid until the next call. A chunk of no rows is the end. ctx covers this call
// only, so a suspended portal outlives it; but if ctx ends during the call, the query stops with ctx's cause.
func (r *rows) Next(ctx context.Context) (sink.Chunk, error) {
	if r.state == rowsClosed {
		return sink.Chunk{}, r.err
	}
	r.start(ctx)
	r.lent.Recycle()
	r.lent = sink.Chunk{}
	if ctx.Err() == nil && r.backlog.hasMore() {
		return r.backlog.next()
	}
	due, err := r.reportProgress(ctx)
	for err == nil && ctx.Err() == nil {
		select {
		case next, more := <-r.chunks:
			if !more {
				return sink.Chunk{}, r.err
			}
			r.lent = next
			return next, nil
		case <-due:
			due, err = r.reportProgress(ctx)
		case <-ctx.Done():
		}
	}
	r.Close()
	r.err = cmp.Or(context.Cause(ctx), err)
	return sink.Chunk{}, r.err
}

// drain runs the query to its end, so that it holds no connection, snapshot or working memory, and keeps its rows for Next.
// It returns the query's error, which Next also does in its turn. If ctx ends first, the query only pauses.
func (r *rows) drain(ctx context.Context) error {
	r.start(context.WithoutCancel(ctx))
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case next, more := <-r.chunks:
			if !more {
				return r.err
			}
			if r.backlog == nil {
				r.backlog = newBacklog(r.query.NewLog())
			}
			err := r.backlog.add(next)
			next.Recycle()
			if err != nil {
				r.stop()
				r.err = err
			}
		}
	}
}

// stop ends the query, and returns once all that it held is released.
func (r *rows) stop() {
	r.query.Stop(context.Canceled)
	switch r.state {
	case rowsAcquired:
		r.execution.Release()
	case rowsRunning:
		for range r.chunks { // The rows are not wanted, only the end.
		}
	}
}

// Close stops the query, and drops the rows that it has kept. It may be called twice.
func (r *rows) Close() {
	r.stop()
	if r.backlog != nil {
		r.session.client.CloseLog(r.backlog.log)
	}
	r.state, r.backlog = rowsClosed, nil
}

// reporter times the notices of pgsmj.progress_interval.
type reporter struct {
	every time.Duration // 0 is never
	last  time.Time
}

// reportProgress sends the notice that is due, and returns a channel that says when the next will be. That is nil if nobody has asked.
func (r *rows) reportProgress(ctx context.Context) (due <-chan time.Time, err error) {
	t := &r.reporter
	if t.every == 0 {
		return nil, nil
	}
	progress, runs := r.execution.Progress()
	switch now := time.Now(); {
	case !runs:
		return nil, nil
	case t.last.IsZero():
		t.last = now
	case now.Sub(t.last) >= t.every:
		t.last = now
		r.session.notice(pgerr.New(pgerr.SuccessfulCompletion, "%s", progress))
		err = r.session.out.Flush(ctx)
	}
	return time.After(time.Until(t.last.Add(t.every))), err
}

// backlog is the chunks that a query has produced before they were asked for. A record is a count of rows, and then the rows.
type backlog struct {
	log    *spillstore.Log
	reader *spillstore.LogReader
	taken  int64
	record []byte
}

func newBacklog(log *spillstore.Log) *backlog { return &backlog{log: log, reader: log.Reader()} }

func (b *backlog) add(chunk sink.Chunk) error {
	b.record = append(binary.BigEndian.AppendUint32(b.record[:0], uint32(chunk.Rows)), chunk.Data...)
	return b.log.Append(b.record)
}

func (b *backlog) hasMore() bool { return b != nil && b.taken < b.log.Len() }

func (b *backlog) next() (sink.Chunk, error) {
	record, err := b.reader.Record(b.taken)
	if err != nil {
		return sink.Chunk{}, err
	}
	b.taken++
	return sink.Chunk{Rows: int(binary.BigEndian.Uint32(record)), Data: record[4:]}, nil
}
