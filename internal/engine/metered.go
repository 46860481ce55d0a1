package engine

import (
	"context"
	"sync/atomic"
	"time"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// meter counts what one statement reads from one source, and holds it to the source's policy.
type meter struct {
	name      string
	policy    Policy
	deadline  time.Time // if the policy has a timeout
	execution *Execution
	rows      atomic.Int64
}

func (x *Execution) newMeter(name string) *meter {
	m := &meter{name: name, execution: x}
	if isExternal(name) {
		m.policy = x.query.client.Config().PolicyOf(name)
	}
	return m
}

// open starts a statement's reading of the source.
func (m *meter) open(ctx context.Context, snapshot source.Snapshot, statement source.Statement) (source.Reader, error) {
	if m.policy.Timeout > 0 {
		m.deadline = time.Now().Add(m.policy.Timeout)
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, m.deadline, m.tooSlow())
		defer cancel()
	}
	return snapshot.Open(ctx, statement)
}

func (m *meter) tooSlow() error {
	return pgerr.New(pgerr.QueryCanceled, "canceling statement because it has read source %q for more than %s", m.name, m.policy.Timeout).
		WithHint("Read less of it, or raise --source-timeout.")
}

// wrap returns a reader whose scans are metered, unless they are of pgsmj's own tables.
func (m *meter) wrap(reader source.Reader) source.Reader {
	if !isExternal(m.name) {
		return reader
	}
	return meteredReader{reader, m}
}

type meteredReader struct {
	source.Reader
	meter *meter
}

func (r meteredReader) Scan(query *source.Query, restrictions []source.Restriction) source.Scan {
	return meteredScan{r.Reader.Scan(query, restrictions), r.meter}
}

type meteredScan struct {
	scan source.Scan
	*meter
}

func (s meteredScan) Read(ctx context.Context, emit func(*value.Batch) error) error {
	query, tracker := s.execution.query, s.execution.tracker
	total := query.client.engine.rowsRead.of(s.name)
	tracker.scanning.Add(1)
	defer tracker.scanning.Add(-1)
	if s.policy.Timeout > 0 { // It stops the whole query, since emit may be waiting for the client.
		defer time.AfterFunc(time.Until(s.deadline), func() { query.Stop(s.tooSlow()) }).Stop()
	}
	return s.scan.Read(ctx, func(b *value.Batch) error {
		rows := int64(b.Rows)
		tracker.read.Add(rows)
		total.Add(rows)
		read := s.rows.Add(rows)
		if s.policy.Rows > 0 && read > s.policy.Rows {
			return pgerr.New(pgerr.ConfigurationLimitExceeded, "the statement reads more than %d rows from source %q", s.policy.Rows, s.name).
				WithHint("Read less of it, or raise --source-rows.")
		}
		return emit(b)
	})
}
