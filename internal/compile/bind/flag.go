package bind

// A flag is a smallint that also serves as a boolean, as MySQL's tinyint(1) does. The rules are MySQL's, which matters where one
// holds 2: as a condition, any number but 0 is true, and in a comparison, true is 1.

import (
	"slices"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/value"
)

func isFlag(e *algebra.Expr) bool { return e.Type == value.Int2 && e.Typmod == algebra.FlagTypmod }

func isBoolean(e *algebra.Expr) bool { return e.Type == value.Bool }

// truthOf returns a flag as a boolean, and anything else as it is.
func truthOf(e *algebra.Expr) *algebra.Expr {
	if !isFlag(e) {
		return e
	}
	return located(builtin.Call("<>", e, algebra.NewInt(value.Int2, 0)), start(e))
}

// withFlagsCompared returns an operator's arguments, with a boolean that is compared with a flag as a number.
func (b *binder) withFlagsCompared(operator string, args []*algebra.Expr) []*algebra.Expr {
	if algebra.Mirrored[operator] == "" || !slices.ContainsFunc(args, isFlag) {
		return args
	}
	return lists.Map(args, func(e *algebra.Expr) *algebra.Expr {
		if isBoolean(e) || b.spellsTruth(e) {
			return b.coerce(b.coerce(e, value.Bool, builtin.Implicit), value.Int4, builtin.Explicit)
		}
		return e
	})
}

// spellsTruth reports whether e is a quoted literal that reads as a boolean.
func (b *binder) spellsTruth(e *algebra.Expr) bool {
	return e.Op == algebra.Const && e.Type == value.Unknown && !e.Value.Null &&
		value.Bool.Codec.ParseText(value.NewVector(value.Bool, 1), 0, e.Value.Bytes, b.Settings) == nil
}

// resolveWithTruths resolves a call that no function takes with its flags as numbers, such as that of bool_and.
func (b *binder) resolveWithTruths(call invocation) (*algebra.Expr, error) {
	retried := call
	retried.args = algebra.MapExprs(call.args, truthOf)
	if e, err := b.resolve(retried); err == nil {
		return e, nil
	}
	return nil, call.unresolved(false)
}
