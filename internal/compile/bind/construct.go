package bind

import (
	"cmp"
	"fmt"
	"strings"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// syntax is a construct that has a grammar of its own, and that only a source can evaluate.
type syntax struct {
	name string
	sql  string // a format, with %s for each argument
	// since names a built-in function that came in the same version as the syntax, so that an older source is not asked.
	since string
}

// Functions that came in the versions that added syntax.
const (
	since16 = "any_value"
	since17 = "xmltext"
)

// construct binds a piece of syntax as the call of a made-up function.
func (b *binder) construct(form syntax, result *value.Type, location int32, args ...*algebra.Expr) *algebra.Expr {
	args = algebra.MapExprs(args, b.known)
	f := &algebra.Function{
		OID: builtin.Functions(cmp.Or(form.since, "int4in"))[0].OID, Name: form.name, Kind: algebra.PlainFunction,
		Args: algebra.TypesOf(args), Result: result, Volatility: algebra.Immutable, Template: form.sql,
	}
	// Expressions are equal only if their functions are the same one.
	key := fmt.Sprint(f.Signature(), form.sql, result.OID)
	b.constructs[key] = cmp.Or(b.constructs[key], f)
	e := algebra.NewCall(b.constructs[key], args...)
	e.Type = result.Underlying()
	return b.finish(e, location)
}

// constrained has a source check e against a domain's constraints. The result has the domain's base type.
func (b *binder) constrained(e *algebra.Expr, domain *value.Type, location int32) *algebra.Expr {
	checked := b.construct(syntax{name: "::" + domain.Name, sql: "%s"}, domain, location, e)
	checked.Typmod = e.Typmod
	return checked
}

// placeholders returns the format of a list of n arguments.
func placeholders(n int) string { return strings.TrimSuffix(strings.Repeat("%s, ", n), ", ") }

// label returns a name as part of a format.
func label(name string) string { return strings.ReplaceAll(algebra.QuoteName(name), "%", "%%") }
