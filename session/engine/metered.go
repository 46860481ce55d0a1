package engine

import (
	"context"
	"sync/atomic"
	"time"

	"pgsmj/pgerr"
	"pgsmj/source"
	"pgsmj/value"
)

// meter counts what one statement reads from one source, and holds it to the source's policy.
type meter struct {
	source.Reader
	name     string
	policy   Policy
	deadline time.Time // if the policy has a timeout
	query    *Rows

	rows  atomic.Int64
	total *atomic.Int64 // of all statements
}

// open starts a statement's reading of a source.
func (r *Rows) open(ctx context.Context, name string, snapshot source.Snapshot, statement source.Statement) (_ *meter, err error) {
	e := r.client.engine
	m := &meter{name: name, policy: e.Config().PolicyOf(name), query: r, total: e.rowsRead.of(name)}
	if m.policy.Timeout > 0 {
		m.deadline = time.Now().Add(m.policy.Timeout)
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, m.deadline, m.tooSlow())
		defer cancel()
	}
	m.Reader, err = snapshot.Open(ctx, statement)
	return m, err
}

func (m *meter) tooSlow() error {
	return pgerr.New(pgerr.QueryCanceled, "canceling statement because it has read source %q for more than %s", m.name, m.policy.Timeout).
		WithHint("Read less of it, or raise --source-timeout.")
}

// Scan implements source.Reader.
func (m *meter) Scan(query *source.Query, restrictions []source.Restriction) source.Scan {
	return meteredScan{m.Reader.Scan(query, restrictions), m}
}

type meteredScan struct {
	scan source.Scan
	*meter
}

func (s meteredScan) Read(ctx context.Context, emit func(*value.Batch) error) error {
	tracker := s.query.tracker
	tracker.scanning.Add(1)
	defer tracker.scanning.Add(-1)
	if s.policy.Timeout > 0 { // It stops the whole query, since emit may be waiting for the client.
		defer time.AfterFunc(time.Until(s.deadline), func() { s.query.cancel(s.tooSlow()) }).Stop()
	}
	return s.scan.Read(ctx, func(b *value.Batch) error {
		rows := int64(b.Rows)
		tracker.read.Add(rows)
		s.total.Add(rows)
		if s.rows.Add(rows) > s.policy.Rows && s.policy.Rows > 0 {
			return pgerr.New(pgerr.ConfigurationLimitExceeded, "the statement reads more than %d rows from source %q", s.policy.Rows, s.name).
				WithHint("Read less of it, or raise --source-rows.")
		}
		return emit(b)
	})
}
