package bind

import "pgsmj/internal/base/algebra"

// afterSetConfig makes current_setting volatile once the statement has called set_config. It would otherwise be computed while
// planning, before the change.
func (b *binder) afterSetConfig(call *algebra.Expr) *algebra.Expr {
	switch {
	case call.Op != algebra.Call:
	case call.Func.NativeName() == "set_config":
		b.setsConfig = true
	case call.Func.NativeName() == "current_setting" && b.setsConfig:
		call.Func = new(*call.Func)
		call.Func.Volatility = algebra.Volatile
	}
	return call
}
