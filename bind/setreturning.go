package bind

import "pgsmj/algebra"

func checkSetAllowed(_ *scope, e *algebra.Expr) {
	unsupported(e.Location, "the set-returning function %s", e.Func.Name)
}
