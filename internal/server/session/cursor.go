package session

import (
	"context"
	"slices"

	"pgsmj/exec/eval"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/engine"
	"pgsmj/internal/sink"
)

// heldLevel is the level of a cursor WITH HOLD whose transaction has committed. No rollback reaches it.
const heldLevel = -1

// declare opens a cursor, which takes its snapshots now and reads nothing until it is first moved.
func (s *Session) declare(ctx context.Context, declare bind.Declare, from *portal) error {
	switch {
	case !declare.Hold && s.tx.state == single:
		return outsideBlock(declare.Tag())
	case s.portals[declare.Name] != nil:
		return errDuplicateCursor(declare.Name)
	}
	query := from.statement.cursor
	if err := s.revalidate(ctx, query); err != nil {
		return err
	}
	bound, err := s.client.BindCursor(ctx, query.query, from.arguments, s.beginQuery())
	if err != nil {
		return err
	}
	rows, err := s.openRows(ctx, bound, sink.Packed)
	if err != nil {
		return err
	}
	s.reshape(query)
	p := &portal{statement: new(*query), declared: &declare, binary: make([]bool, len(query.columns)), level: len(s.tx.savepoints)}
	p.rows, p.footprint, s.portals[declare.Name] = rows, s.footprint.Hold(), p
	if declare.Scroll {
		p.keepIn(s.client.NewLog(s.options()))
	}
	s.listedPortals.add(declare.Name, engine.Cursor{
		Name: declare.Name, Source: query.source(), Created: s.received,
		Holdable: declare.Hold, Binary: declare.Binary, Scrollable: declare.Scroll,
	})
	if declare.Hold && !s.tx.inBlock() { // No COMMIT is coming that could wait for the rows, or fail.
		return rows.drain(ctx)
	}
	return nil
}

func errDuplicateCursor(name string) error {
	return pgerr.New(pgerr.DuplicateCursor, `cursor "%s" already exists`, name)
}

func (p *portal) outlivesCommit() bool { return p.declared != nil && p.declared.Hold && !p.spent }

// readHeldCursors comes before COMMIT, and runs to their ends the queries of the cursors that will outlive it.
func (s *Session) readHeldCursors(ctx context.Context) error {
	for _, p := range s.portals {
		if rows, running := p.rows.(*rows); running && p.outlivesCommit() {
			if err := rows.drain(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Session) cursor(name string) (*portal, error) {
	if found := s.portals[name]; found != nil {
		return found, nil
	}
	return nil, pgerr.New(pgerr.InvalidCursorName, `cursor "%s" does not exist`, name)
}

func (s *Session) closeCursor(name string) error {
	if name == "" {
		s.closePortals(heldLevel)
		return nil
	}
	_, err := s.cursor(name)
	s.ClosePortal(name)
	return err
}

// fetch moves a cursor, or a portal that Bind opened. For a FETCH, asking is its own portal and send takes DataRow messages.
func (s *Session) fetch(ctx context.Context, fetch bind.Fetch, asking *portal, send consumer) (int64, error) {
	p, err := s.cursor(fetch.Name)
	switch {
	case err != nil:
		return 0, err
	case p.spent || p.statement.query == nil || !p.statement.returnsRows():
		return 0, errCannotRun(fetch.Name)
	case fetch.Move:
	case !asking.statement.returnsRows() || !slices.Equal(asking.statement.columns, p.statement.columns):
		return 0, pgerr.New(pgerr.InvalidCursorName, `cursor "%s" was declared after the FETCH was bound`, fetch.Name)
	case p.declared == nil && !slices.Equal(asking.binary, p.binary):
		return 0, pgerr.Unsupported("FETCH from a portal in other formats than it was bound with")
	default:
		send, err = s.encoding(ctx, p, asking.binary, send)
		if err != nil {
			return 0, err
		}
	}
	count, err := p.fetch(ctx, fetch.Direction, fetch.Count, send)
	if err != nil {
		s.spoil(p)
	}
	return count, err
}

// encoding returns a consumer for a portal's rows that gives send DataRow messages.
func (s *Session) encoding(ctx context.Context, p *portal, isBinary []bool, send consumer) (consumer, error) {
	if p.declared == nil {
		return send, nil
	}
	options, columns := s.options(), p.statement.columns
	program, err := s.client.SendForms(ctx, p.statement.query, columns, isBinary, options)
	if err != nil {
		return nil, err
	}
	u := &unpacker{program: program, encode: sink.DataRows(isBinary, &options.Values), batch: new(value.Batch), send: send}
	for _, column := range columns {
		u.batch.Columns = append(u.batch.Columns, &value.Vector{Type: column.Type})
	}
	return u.take, nil
}

// unpacker turns a cursor's packed rows into DataRow messages.
type unpacker struct {
	batch   *value.Batch
	program *eval.Program
	encode  sink.Encoder
	buffer  []byte
	send    consumer
}

func (u *unpacker) take(packed sink.Chunk) error {
	for ; packed.Rows > 0; packed.Rows -= u.batch.Rows {
		u.batch.Resize(min(packed.Rows, value.BatchRows))
		for row := range u.batch.Rows {
			packed.Data = value.ReadRow(packed.Data[sink.MessageHeader:], u.batch.Columns, row)
		}
		out, err := u.program.Run(u.batch)
		u.buffer = u.buffer[:0]
		for row := 0; row < out.Rows && err == nil; row++ {
			u.buffer, err = u.encode(u.buffer, out, row)
		}
		if err != nil {
			return err
		}
		if err := u.send(sink.Chunk{Data: u.buffer, Rows: out.Rows}); err != nil {
			return err
		}
	}
	return nil
}

// fetchesBinary reports whether a statement is a FETCH from a BINARY cursor. That matters only to a simple query.
func (s *Session) fetchesBinary(st *statement) bool {
	fetch, is := st.utility.(bind.Fetch)
	p := s.portals[fetch.Name]
	return is && p != nil && p.declared != nil && p.declared.Binary
}
