package session

import (
	"context"
	"strconv"

	"pgsmj/internal/compile/bind"
	"pgsmj/internal/sink"
)

// run carries out a portal's statement. It sends at most limit rows, if that is positive.
func (s *Session) run(ctx context.Context, p *portal, limit int64) error {
	if !p.statement.returnsRows() {
		defer s.spoil(p)
		return s.runCommand(ctx, p)
	}
	if limit <= 0 {
		limit = allRows
	}
	sent, err := s.sendRows(ctx, p, limit)
	if err == nil {
		err = s.announce(p)
	}
	switch st := p.statement; {
	case err != nil:
		return err
	case sent == limit: // even if no row is left, which PostgreSQL would not know either
		s.out.Suspended()
	case st.utility == nil && st.query.Explain:
		s.out.Complete("EXPLAIN")
	case st.utility == nil:
		s.out.Complete(counted("SELECT", sent))
	default:
		tag := st.utility.Tag()
		if _, isFetch := st.utility.(bind.Fetch); isFetch {
			tag = counted(tag, sent)
		}
		s.out.Complete(tag)
	}
	return nil
}

func counted(tag string, rows int64) string { return tag + " " + strconv.FormatInt(rows, 10) }

// runCommand carries out a statement that returns no rows.
func (s *Session) runCommand(ctx context.Context, p *portal) (err error) {
	var tag string
	switch u := p.statement.utility.(type) {
	case nil:
		tag, err = s.write(ctx, p.write)
	case bind.Declare:
		tag, err = u.Tag(), s.declare(ctx, u, p)
	case bind.Fetch: // MOVE, or a FETCH whose cursor did not exist
		var moved int64
		moved, err = s.fetch(ctx, u, p, nil)
		tag = counted(u.Tag(), moved)
	default:
		return s.runUtility(ctx, u)
	}
	if err == nil {
		s.out.Complete(tag)
	}
	return err
}

// announce tells the client of a simple query its columns, once.
func (s *Session) announce(p *portal) error {
	if !p.unannounced {
		return nil
	}
	p.unannounced = false
	return s.out.Columns(p.statement.columns, p.binary)
}

func (s *Session) sendRows(ctx context.Context, p *portal, limit int64) (int64, error) {
	out := s.outputFor(p.statement.columns, p.binary)
	send, err := s.encoding(ctx, p, p.binary, func(chunk sink.Chunk) error {
		if err := s.announce(p); err != nil {
			return err
		}
		return out.Rows(ctx, chunk.Data)
	})
	if err != nil {
		return 0, err
	}
	if !p.started {
		p.started = true
		switch u := p.statement.utility.(type) {
		case bind.Show:
			var rows [][]string
			_, rows, err = s.show(u)
			p.pending = textRows(rows)
		case bind.Fetch:
			if limit == allRows {
				return s.fetch(ctx, u, p, send)
			}
			// The cursor moves all the way at once, however few of its rows the client takes at a time.
			p.keepIn(s.client.NewLog(s.options()))
			_, err = s.fetch(ctx, u, p, p.keep)
		}
	}
	if err != nil {
		return 0, err
	}
	return p.forward(ctx, limit, send)
}
