package session

import (
	"context"
	"maps"
	"slices"

	"pgsmj/bind"
	"pgsmj/pgerr"
	"pgsmj/session/engine"
	"pgsmj/value"
)

// statement is a prepared statement: a query, a utility statement, or, with neither, an empty one.
type statement struct {
	parsed  *bind.Statement
	query   *engine.Prepared
	utility bind.Utility

	params     []value.OID
	columns    []engine.Column
	searchPath []string // under which query's names were resolved
}

func (st *statement) empty() bool { return st.parsed == nil }

// returnsRows is true even of a query with no columns.
func (st *statement) returnsRows() bool {
	return st.query != nil && !st.query.Writes || st.columns != nil
}

func (st *statement) source() string {
	if st.empty() {
		return ""
	}
	return st.parsed.Source
}

// Parse prepares a statement under a name. declared holds parameter types, with 0 for those to infer.
func (s *Session) Parse(ctx context.Context, name, sql string, declared []value.OID) error {
	s.receive(sql)
	if name == "" {
		delete(s.statements, name)
	}
	return s.guard(ctx, func(ctx context.Context) error {
		parsed, err := bind.Parse(sql)
		if err != nil {
			return err
		}
		if len(parsed) > 1 {
			return pgerr.New(pgerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
		}
		prepared := &statement{params: declared}
		if len(parsed) == 1 {
			if prepared, err = s.prepare(ctx, parsed[0], declared); err != nil {
				return err
			}
		}
		if s.statements[name] != nil {
			return pgerr.New(pgerr.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
		}
		s.statements[name] = prepared
		return nil
	})
}

func (s *Session) prepare(ctx context.Context, parsed *bind.Statement, declared []value.OID) (*statement, error) {
	utility, err := parsed.Utility()
	switch {
	case !s.tx.admits(utility):
		return nil, errAborted
	case err != nil:
		return nil, err
	case utility == nil:
		return s.prepareQuery(ctx, parsed, declared)
	}
	if i := slices.Index(declared, 0); i >= 0 {
		return nil, pgerr.New(pgerr.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1)
	}
	prepared := &statement{parsed: parsed, utility: utility, params: declared}
	if show, ok := utility.(bind.Show); ok {
		prepared.columns, _, err = s.show(show)
	}
	return prepared, err
}

func (s *Session) prepareQuery(ctx context.Context, parsed *bind.Statement, declared []value.OID) (*statement, error) {
	options := s.beginQuery()
	query, err := s.client.Prepare(ctx, parsed, declared, options)
	if err != nil {
		return nil, err
	}
	prepared := &statement{parsed: parsed, query: query, columns: query.Columns, searchPath: options.SearchPath}
	for _, param := range query.Params {
		prepared.params = append(prepared.params, param.OID)
	}
	return prepared, nil
}

// revalidate resolves a query's names again if search_path has changed since it was prepared, as PostgreSQL does.
func (s *Session) revalidate(ctx context.Context, st *statement) error {
	path := s.settings.Effect().SearchPath
	if slices.Equal(path, st.searchPath) && (path == nil) == (st.searchPath == nil) {
		return nil
	}
	fresh, err := s.prepareQuery(ctx, st.parsed, st.params)
	if err != nil {
		return err
	}
	if !st.query.SameResult(fresh.query) {
		return pgerr.New(pgerr.FeatureNotSupported, "cached plan must not change result type")
	}
	*st = *fresh
	return nil
}

func (s *Session) statement(name string) (*statement, error) {
	switch found := s.statements[name]; {
	case found != nil:
		return found, nil
	case name == "":
		return nil, pgerr.New(pgerr.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	default:
		return nil, pgerr.New(pgerr.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
	}
}

// Description is the shape of a statement or a portal.
type Description struct {
	Params      []value.OID // of a statement
	ReturnsRows bool
	Columns     []engine.Column
	Binary      []bool // of a portal, for each column
}

// DescribeStatement returns a prepared statement's parameters and columns.
func (s *Session) DescribeStatement(name string) (Description, error) {
	st, err := s.statement(name)
	if err != nil {
		return Description{}, err
	}
	return s.describe(st, nil)
}

func (s *Session) describe(st *statement, binary []bool) (Description, error) {
	if s.tx.state == failedBlock && st.returnsRows() {
		return Description{}, errAborted
	}
	return Description{Params: st.params, ReturnsRows: st.returnsRows(), Columns: st.columns, Binary: binary}, nil
}

// CloseStatement forgets a prepared statement, if it exists. Portals made from it stay open.
func (s *Session) CloseStatement(name string) { delete(s.statements, name) }

func (s *Session) deallocate(name string) error {
	if name == "" {
		maps.DeleteFunc(s.statements, func(name string, _ *statement) bool { return name != "" })
		return nil
	}
	_, err := s.statement(name)
	s.CloseStatement(name)
	return err
}
