package session

import (
	"context"
	"encoding/binary"
	"strconv"

	"pgsmj/bind"
	"pgsmj/charset"
	"pgsmj/pgerr"
	"pgsmj/session/engine"
	"pgsmj/value"
)

// rowSource is a result as the engine offers one.
type rowSource interface {
	Next(context.Context) (engine.Chunk, error)
	Close()
}

// portal is a statement with its arguments, and its place in the result. It lasts no longer than its transaction.
type portal struct {
	statement *statement
	binary    []bool
	level     int // the number of savepoints that it was opened under

	rows    rowSource    // nil once they have run out; a utility statement has none until it runs
	pending engine.Chunk // taken from rows, but held back by a row limit
	started bool
	spent   bool // it failed, or had one thing to do and did it
}

func (p *portal) release() {
	if p.rows != nil {
		p.rows.Close()
	}
	p.rows, p.pending = nil, engine.Chunk{}
}

// Formats holds the protocol's format codes for a list of values: none for all text, one for all, or one for each.
type Formats []int16

func (f Formats) covers(n int) bool { return len(f) <= 1 || len(f) == n }

// binary tells for each of n values, which f must cover, whether it is binary.
func (f Formats) binary(n int) ([]bool, error) {
	result := make([]bool, n)
	if len(f) == 0 {
		return result, nil
	}
	for i := range result {
		code := f[i%len(f)]
		if code != 0 && code != 1 {
			return nil, pgerr.New(pgerr.InvalidParameterValue, "unsupported format code: %d", code)
		}
		result[i] = code == 1
	}
	return result, nil
}

// Binding is a request to open a portal.
type Binding struct {
	Portal, Statement string
	Arguments         [][]byte // nil is NULL
	ArgumentFormats   Formats
	ResultFormats     Formats
}

// Bind opens a portal. It keeps no reference to the arguments.
func (s *Session) Bind(ctx context.Context, b Binding) error {
	st, err := s.statement(b.Statement)
	if err != nil {
		return err
	}
	s.receive(st.source())
	if err := s.checkBinding(b, st); err != nil {
		return err
	}
	arguments, err := b.arguments(s.Encoding())
	if err != nil {
		return err
	}
	isBinary, err := b.ResultFormats.binary(len(st.columns))
	if err != nil {
		return err
	}
	return s.guard(ctx, func(ctx context.Context) error {
		s.ClosePortal(b.Portal)
		_, err := s.openPortal(ctx, b.Portal, st, arguments, isBinary)
		return err
	})
}

func (s *Session) checkBinding(b Binding, st *statement) error {
	switch {
	case !b.ArgumentFormats.covers(len(b.Arguments)):
		return pgerr.New(pgerr.ProtocolViolation, "bind message has %d parameter formats but %d parameters",
			len(b.ArgumentFormats), len(b.Arguments))
	case len(b.Arguments) != len(st.params):
		return pgerr.New(pgerr.ProtocolViolation,
			`bind message supplies %d parameters, but prepared statement "%s" requires %d`,
			len(b.Arguments), b.Statement, len(st.params))
	case !s.tx.admits(st.utility):
		return errAborted
	case b.Portal != "" && s.portals[b.Portal] != nil:
		return pgerr.New(pgerr.DuplicateCursor, `cursor "%s" already exists`, b.Portal)
	case st.returnsRows() && !b.ResultFormats.covers(len(st.columns)):
		return pgerr.New(pgerr.ProtocolViolation, "bind message has %d result formats but query has %d columns",
			len(b.ResultFormats), len(st.columns))
	}
	return nil
}

func (b Binding) arguments(encoding *charset.Encoding) ([]engine.Argument, error) {
	isBinary, err := b.ArgumentFormats.binary(len(b.Arguments))
	if err != nil {
		return nil, err
	}
	arguments := make([]engine.Argument, len(b.Arguments))
	for i, data := range b.Arguments {
		switch {
		case isBinary[i] || data == nil:
		case encoding == nil:
			err = value.CheckUTF8(data)
		default:
			data, err = encoding.Decode([]byte{}, data)
		}
		if err != nil {
			return nil, err
		}
		arguments[i] = engine.Argument{Data: data, Binary: isBinary[i], Encoding: encoding}
	}
	return arguments, nil
}

func (s *Session) openPortal(
	ctx context.Context, name string, st *statement, arguments []engine.Argument, isBinary []bool,
) (*portal, error) {
	p := &portal{statement: st, binary: isBinary, level: len(s.tx.savepoints)}
	if st.query != nil {
		if err := s.revalidate(ctx, st); err != nil {
			return nil, err
		}
		rows, err := s.client.Bind(ctx, st.query, arguments, isBinary, s.beginQuery())
		if err != nil {
			return nil, err
		}
		p.rows = rows
	}
	s.portals[name] = p
	return p, nil
}

func (s *Session) portal(name string) (*portal, error) {
	if found := s.portals[name]; found != nil {
		return found, nil
	}
	return nil, pgerr.New(pgerr.InvalidCursorName, `portal "%s" does not exist`, name)
}

// DescribePortal returns a portal's columns and their formats.
func (s *Session) DescribePortal(name string) (Description, error) {
	p, err := s.portal(name)
	if err != nil {
		return Description{}, err
	}
	return s.describe(p.statement, p.binary)
}

// ClosePortal stops and forgets a portal, if it exists.
func (s *Session) ClosePortal(name string) {
	if p := s.portals[name]; p != nil {
		delete(s.portals, name)
		p.release()
	}
}

// closePortals closes those opened under at least the given number of savepoints.
func (s *Session) closePortals(level int) {
	for name, p := range s.portals {
		if p.level >= level {
			s.ClosePortal(name)
		}
	}
}

// Execute runs a portal until it has sent limit more rows, or to its end if limit is not positive.
func (s *Session) Execute(ctx context.Context, name string, limit int) error {
	p, err := s.portal(name)
	if err != nil {
		return err
	}
	s.receive(p.statement.source())
	switch {
	case p.statement.empty():
		s.out.Empty()
		return nil
	case !s.tx.admits(p.statement.utility), p.spent && s.tx.state == failedBlock:
		return errAborted
	case p.spent:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, name)
	}
	err = s.guard(ctx, func(ctx context.Context) error { return s.run(ctx, p, limit) })
	if err != nil {
		p.spent = true
		p.release()
	}
	s.tx.pipelined = s.tx.state != idle
	return err
}

func (s *Session) run(ctx context.Context, p *portal, limit int) error {
	st := p.statement
	if st.query != nil && st.query.Writes {
		p.spent = true
		defer p.release()
		tag, err := s.write(ctx, p.rows.(*engine.Rows))
		if err == nil {
			s.out.Complete(tag)
		}
		return err
	}
	if !st.returnsRows() {
		p.spent = true
		return s.runUtility(ctx, st.utility)
	}
	if show, ok := st.utility.(bind.Show); ok && !p.started {
		_, rows, err := s.show(show)
		if err != nil {
			return err
		}
		p.pending = textRows(rows)
	}
	p.started = true
	sent, err := p.send(ctx, s.outputFor(st.columns, p.binary), limit)
	switch {
	case err != nil:
		return err
	case limit > 0 && sent == limit: // even if no row is left, which PostgreSQL would not know either
		s.out.Suspended()
	case st.utility != nil:
		s.out.Complete(st.utility.Tag())
	case st.query.Explain:
		s.out.Complete("EXPLAIN")
	default:
		s.out.Complete("SELECT " + strconv.Itoa(sent))
	}
	return nil
}

func (p *portal) send(ctx context.Context, out Output, limit int) (sent int, err error) {
	for limit <= 0 || sent < limit {
		if p.pending.Rows == 0 && p.rows != nil {
			if p.pending, err = p.rows.Next(ctx); err != nil {
				return sent, err
			}
		}
		if p.pending.Rows == 0 {
			p.release()
			break
		}
		chunk := p.pending
		if limit > 0 && chunk.Rows > limit-sent {
			chunk = firstRows(chunk, limit-sent)
		}
		p.pending = engine.Chunk{Data: p.pending.Data[len(chunk.Data):], Rows: p.pending.Rows - chunk.Rows}
		if err := out.Rows(ctx, chunk.Data); err != nil {
			return sent, err
		}
		sent += chunk.Rows
	}
	return sent, nil
}

// firstRows walks n DataRow messages. Each is a type byte, then a length that counts itself and the rest.
func firstRows(chunk engine.Chunk, n int) engine.Chunk {
	end := 0
	for range n {
		end += 1 + int(binary.BigEndian.Uint32(chunk.Data[end+1:]))
	}
	return engine.Chunk{Data: chunk.Data[:end], Rows: n}
}
