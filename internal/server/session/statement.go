package session

import (
	"context"
	"slices"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/engine"
)

// statement is a prepared statement: a query, a utility statement, or, with neither, an empty one.
type statement struct {
	parsed  *bind.Statement
	query   *engine.Prepared
	utility bind.Utility
	cursor  *statement // the query of a DECLARE

	params     []value.OID
	columns    []engine.Column // see reshape
	searchPath []string        // under which query's names were resolved

	size      int64 // that keep has charged for it
	boundSize int64 // that binding took
	isShed    bool  // it has only its text; see withTree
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
		s.dropStatement(name)
	}
	defer s.startFootprint()()
	return s.guard(ctx, func(ctx context.Context) error {
		parsed, err := s.parse(ctx, sql)
		if err != nil {
			return err
		}
		if len(parsed) > 1 {
			return pgerr.New(pgerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
		}
		prepared := &statement{params: declared}
		if len(parsed) == 1 {
			prepared, err = s.prepare(ctx, parsed[0], declared)
			if err != nil {
				return err
			}
		}
		return s.addStatement(name, prepared, false)
	})
}

func (s *Session) addStatement(name string, st *statement, fromSQL bool) error {
	if s.statements[name] != nil {
		return pgerr.New(pgerr.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
	}
	if err := s.keep(st); err != nil {
		return err
	}
	s.statements[name] = st
	if name == "" {
		return nil
	}
	entry := engine.Statement{Name: name, Source: st.source(), Prepared: s.received, Params: st.params, FromSQL: fromSQL}
	s.reshape(st)
	if st.returnsRows() {
		entry.Results = make([]value.OID, len(st.columns))
	}
	for i, column := range st.columns {
		entry.Results[i] = column.Type.OID
	}
	s.listedStatements.add(name, entry)
	return nil
}

func (s *Session) countPlan(name string) {
	s.listedStatements.update(name, func(entry *engine.Statement) { entry.Plans++ })
}

// reshape brings a statement's columns up to date. Those of a FETCH or an EXECUTE are what it now refers to has.
func (s *Session) reshape(st *statement) {
	var model *statement
	switch u := st.utility.(type) {
	case nil:
		if st.query != nil {
			st.columns = st.query.Columns
		}
		return
	case bind.Fetch:
		if p := s.portals[u.Name]; p != nil && !u.Move {
			model = p.statement
		}
	case bind.Execute:
		if u.Explains() {
			st.columns = textColumns("QUERY PLAN")
			return
		}
		model = s.statements[u.Name]
		if model != nil && model.query != nil {
			s.reshape(model)
		}
	default:
		return
	}
	st.columns = nil
	if model != nil && model.returnsRows() {
		st.columns = append([]engine.Column{}, model.columns...)
	}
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
	if declare, is := utility.(bind.Declare); is {
		cursor, err := s.prepareQuery(ctx, declare.Query, declared)
		if err != nil {
			return nil, err
		}
		return &statement{parsed: parsed, utility: utility, cursor: cursor, params: cursor.params, boundSize: cursor.boundSize}, nil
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
	options, before := s.beginQuery(), s.footprint.Size()
	query, err := s.client.Prepare(ctx, parsed, declared, options)
	if err != nil {
		return nil, err
	}
	query.Tentative = true
	prepared := &statement{parsed: parsed, query: query, columns: query.Columns, searchPath: options.SearchPath}
	prepared.boundSize = s.footprint.Size() - before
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
	fresh.query.Tentative, fresh.size = st.query.Tentative, st.size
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
	s.reshape(st)
	told := st
	if execute, is := st.utility.(bind.Execute); is {
		told = s.statements[execute.Name]
	}
	if told != nil && told.query != nil {
		told.query.Tentative = false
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
func (s *Session) CloseStatement(name string) {
	s.dropStatement(name)
	s.listedStatements.remove(name)
}

func (s *Session) deallocate(name string) error {
	if name == "" {
		for name := range s.statements {
			if name != "" {
				s.CloseStatement(name)
			}
		}
		return nil
	}
	_, err := s.statement(name)
	s.CloseStatement(name)
	return err
}
