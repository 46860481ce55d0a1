package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

type Prepare struct {
	Name  string
	Query *Statement // which knows the types that were listed for its parameters
}

// Execute is EXECUTE, or the EXPLAIN of one.
type Execute struct {
	Name      string
	arguments []*pg.Node
	explain   *pg.ExplainStmt
}

func (Prepare) Tag() string { return "PREPARE" }

func (Execute) Tag() string { return "EXECUTE" }

func (s *Statement) prepare(node *pg.PrepareStmt) (Utility, error) {
	query := s.inner(node.Query)
	query.paramTypes = node.Argtypes
	_, err := query.Utility()
	return Prepare{Name: node.Name, Query: query}, err
}

// Explains reports whether the statement is EXPLAIN EXECUTE.
func (e Execute) Explains() bool { return e.explain != nil }

// Explained returns the EXPLAIN of the prepared statement.
func (e Execute) Explained(prepared *Statement) (*Statement, error) {
	explain := &pg.ExplainStmt{Options: e.explain.Options, Query: prepared.tree}
	statement := prepared.inner(&pg.Node{Node: &pg.Node_ExplainStmt{ExplainStmt: explain}})
	_, err := statement.Utility()
	return statement, err
}

// Arguments binds the arguments, for parameters of the given types.
func (e Execute) Arguments(env Env, params []*value.Type) (arguments []*algebra.Expr, err error) {
	defer catch(&err)
	if len(params) > 0 && len(e.arguments) != len(params) { // PostgreSQL ignores arguments where none is wanted.
		return nil, pgerr.New(pgerr.SyntaxError, `wrong number of parameters for prepared statement "%s"`, e.Name).
			WithDetail("Expected %d parameters but got %d.", len(params), len(e.arguments))
	}
	b := newBinder(env)
	for i, t := range params {
		given := b.standalone(e.arguments[i], "EXECUTE parameter", "EXECUTE parameters")
		converted := b.coerce(given, t, builtin.Assignment)
		if converted == nil {
			fail(pgerr.New(pgerr.DatatypeMismatch, "parameter $%d of type %s cannot be coerced to the expected type %s", i+1, given.Type, t).
				WithHint("You will need to rewrite or cast the expression.").At(start(given)))
		}
		arguments = append(arguments, converted)
	}
	return arguments, nil
}
