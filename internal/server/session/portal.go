package session

import (
	"context"
	"slices"

	"pgsmj/internal/base/charset"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/engine"
	"pgsmj/internal/sink"
)

// portal is a statement with its arguments, and its place in the result. A cursor is one too. Unless that is WITH HOLD, it
// lasts no longer than its transaction.
type portal struct {
	result
	statement *statement        // its own copy
	footprint *engine.Footprint // of its statement and its plan, until it is spoiled
	binary    []bool
	level     int // the number of savepoints that it was opened under

	declared  *bind.Declare     // of a cursor, whose rows are packed
	arguments []engine.Argument // of a DECLARE, until it runs

	write *engine.Query // whose rows go to a temporary table, until it runs

	unannounced bool // it is a simple query's, and the client has yet to be told its columns
	started     bool
	spent       bool // it failed, or had one thing to do and did it
}

// spoil releases all that a portal holds, and leaves it unable to run.
func (s *Session) spoil(p *portal) {
	p.closeRows()
	if p.kept != nil {
		s.client.CloseLog(p.kept)
	}
	if p.footprint != nil {
		p.footprint.Release()
	}
	p.result, p.write, p.footprint, p.spent = result{}, nil, nil, true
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
	s.reshape(st)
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
	defer s.startFootprint()()
	return s.guard(ctx, func(ctx context.Context) error {
		s.ClosePortal(b.Portal)
		st, err := s.withTree(ctx, st)
		if err != nil {
			return err
		}
		p, err := s.newPortal(ctx, st, arguments, isBinary)
		if err != nil {
			return err
		}
		s.portals[b.Portal] = p
		s.listedPortals.add(b.Portal, engine.Cursor{Name: b.Portal, Source: st.source(), Created: s.received})
		s.countPlan(b.Statement)
		return nil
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
		return errDuplicateCursor(b.Portal)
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

// newPortal makes a portal. A query takes its snapshots now, as in PostgreSQL, and so finds out whether its tables have
// changed before the client is told any columns.
func (s *Session) newPortal(ctx context.Context, st *statement, arguments []engine.Argument, isBinary []bool) (*portal, error) {
	if execute, is := st.utility.(bind.Execute); is {
		return s.openExecute(ctx, execute, st, isBinary)
	}
	p := &portal{binary: isBinary, level: len(s.tx.savepoints)}
	switch {
	case st.cursor != nil:
		for _, argument := range arguments {
			argument.Data = slices.Clone(argument.Data)
			p.arguments = append(p.arguments, argument)
		}
	case st.query != nil:
		if err := s.revalidate(ctx, st); err != nil {
			return nil, err
		}
		query, err := s.client.Bind(ctx, st.query, arguments, isBinary, s.beginQuery())
		if err != nil {
			return nil, err
		}
		if st.query.Writes {
			p.write = query
		} else {
			p.rows, err = s.openRows(ctx, query, func(settings *value.Settings) sink.Encoder { return sink.DataRows(query.Binary(), settings) })
		}
		if err != nil {
			return nil, err
		}
		p.binary, st.query.Tentative = query.Binary(), false
	}
	s.reshape(st)
	p.statement, p.footprint = new(*st), s.footprint.Hold()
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
		s.listedPortals.remove(name)
		s.spoil(p)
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
		return errCannotRun(name)
	}
	defer s.startFootprint()()
	err = s.guard(ctx, func(ctx context.Context) error { return s.run(ctx, p, int64(limit)) })
	if err != nil {
		s.spoil(p)
	}
	s.tx.pipelined = s.tx.state != idle
	return err
}

func errCannotRun(name string) error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, name)
}
