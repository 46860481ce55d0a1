package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/algebra"
)

// windows is a query's WINDOW clause.
type windows struct {
	definitions []*pg.Node
}

func newWindows(clause []*pg.Node) *windows { return &windows{definitions: clause} }

// windowCall turns a resolved call with an OVER clause into a window function of s's query.
func (b *binder) windowCall(_ *scope, call *pg.FuncCall, _ *algebra.Expr) *algebra.Expr {
	unsupported(call.Location, "window functions")
	return nil
}

// computeWindows puts Window nodes over input for the selection's window functions, and rewrites it to match.
func (b *binder) computeWindows(s *scope, input algebra.Node, _ *selection) algebra.Node {
	if len(s.level.windows.definitions) > 0 {
		unsupported(algebra.Nowhere, "WINDOW")
	}
	return input
}
