package session

import (
	"context"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/engine"
)

// runPrepare is PREPARE.
func (s *Session) runPrepare(ctx context.Context, prepare bind.Prepare) error {
	prepared, err := s.prepareQuery(ctx, prepare.Query, nil)
	if err != nil {
		return err
	}
	return s.addStatement(prepare.Name, prepared, true)
}

// openExecute makes the portal of an EXECUTE, which is that of the statement it names.
func (s *Session) openExecute(ctx context.Context, execute bind.Execute, outer *statement, isBinary []bool) (*portal, error) {
	st, err := s.statement(execute.Name)
	if err != nil {
		return nil, err
	}
	if _, nested := st.utility.(bind.Execute); nested || st.empty() || st.query == nil && len(st.params) > 0 {
		return nil, pgerr.Unsupported(`EXECUTE of prepared statement "%s", which is not a query,`, execute.Name)
	}
	st, err = s.withTree(ctx, st)
	if err != nil {
		return nil, unplaced(err)
	}
	var arguments []engine.Argument
	if st.query != nil {
		arguments, err = s.client.Evaluate(ctx, execute, st.query, s.beginQuery())
		if err != nil {
			return nil, err
		}
	}
	if execute.Explains() {
		explained, err := execute.Explained(st.parsed)
		if err != nil {
			return nil, err
		}
		st, err = s.prepareQuery(ctx, explained, st.params)
		if err != nil {
			return nil, unplaced(err)
		}
	}
	s.reshape(st)
	if len(st.columns) != len(isBinary) { // Only a FETCH's can have changed since the EXECUTE's were taken.
		isBinary = make([]bool, len(st.columns))
	}
	p, err := s.newPortal(ctx, st, arguments, isBinary)
	if err != nil {
		return nil, unplaced(err)
	}
	s.countPlan(execute.Name)
	p.statement.parsed = outer.parsed
	return p, nil
}

// unplaced removes an error's position, which is in another text than the client has just sent.
func unplaced(err error) error {
	if failure := *pgerr.From(err); failure.Offset != 0 {
		failure.Offset = 0
		return &failure
	}
	return err
}
