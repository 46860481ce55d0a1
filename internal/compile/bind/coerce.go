package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

// castBetween finds the way from one type to another. Besides pg_cast's, any type converts to and from a string through
// its text, and an array converts as its elements do.
func (b *binder) castBetween(from, to *value.Type, context builtin.CastContext) (builtin.Cast, bool) {
	from, to = from.Underlying(), to.Underlying()
	if from == to || standsFor(to, from) {
		return builtin.Cast{}, true
	}
	if cast, found := b.Catalog.FindCast(from, to); found {
		return cast, cast.Context <= context
	}
	viaText := builtin.Cast{ViaText: true}
	switch {
	case from.Category == value.ArrayCategory && to.IsArray() && !to.IsVector():
		_, found := b.castBetween(from.Element, to.Element, context)
		return builtin.Cast{}, found
	case isComposite(from) && isComposite(to):
		return builtin.Cast{}, isAnonymous(from) || isAnonymous(to)
	case to.Category == value.StringCategory && context >= builtin.Assignment:
		return viaText, true
	}
	return viaText, from.Category == value.StringCategory && context == builtin.Explicit
}

func (b *binder) coercible(from, to *value.Type, context builtin.CastContext) bool {
	_, found := b.castBetween(from, to, context)
	return found || from == value.Unknown || from == anyRecord && isComposite(to)
}

func (b *binder) allCoercible(types []*value.Type, to *value.Type) bool {
	return !slices.ContainsFunc(types, func(t *value.Type) bool { return !b.coercible(t, to, builtin.Implicit) })
}

// coerce converts e to a type, or returns nil if the context allows no such cast.
func (b *binder) coerce(e *algebra.Expr, to *value.Type, context builtin.CastContext) *algebra.Expr {
	switch {
	case e.Type == to || standsFor(to, e.Type):
		return e
	case to.Base != nil:
		return b.convert(e, to, value.NoTypmod, context, algebra.Nowhere)
	case e.Type == value.Unknown:
		return b.giveType(e, to, value.NoTypmod)
	case to == value.Bool && isFlag(e):
		return truthOf(e)
	case e.Type == anyRecord && isComposite(to):
		if !e.IsNullConst() {
			unsupported(start(e), "a record whose fields are not known until the query runs")
		}
		return algebra.NewNull(to)
	}
	cast, found := b.castBetween(e.Type, to, context)
	switch {
	case !found:
		return nil
	case cast.ViaText:
		return b.finish(algebra.NewExpr(algebra.ConvertIO, to, e), algebra.Nowhere)
	case cast.Function == nil && to.IsArray():
		return b.convertArray(e, to, value.NoTypmod, context)
	case cast.Function == nil && isComposite(to):
		return b.convertRecord(e, to, context, algebra.Nowhere)
	case cast.Function == nil:
		return b.relabel(e, to, value.NoTypmod)
	}
	return b.castCall(cast.Function, e, to, value.NoTypmod, context)
}

// castCall calls a cast function, which may also take the type modifier and whether the cast is explicit.
func (b *binder) castCall(f *algebra.Function, e *algebra.Expr, to *value.Type, typmod int32, context builtin.CastContext) *algebra.Expr {
	args := []*algebra.Expr{e, algebra.NewInt(value.Int4, int64(typmod)), algebra.NewBool(context == builtin.Explicit)}
	if !isPolymorphic(f.Args[0]) {
		args[0] = b.relabel(e, f.Args[0], e.Typmod)
	}
	call := b.finish(algebra.NewCall(f, args[:len(f.Args)]...), algebra.Nowhere)
	if len(f.Args) > 1 {
		call.Typmod = typmod
	}
	return b.relabel(call, to, call.Typmod)
}

func (b *binder) relabel(e *algebra.Expr, to *value.Type, typmod int32) *algebra.Expr {
	if e.Type == to && e.Typmod == typmod {
		return e
	}
	relabeled := b.finish(algebra.NewExpr(algebra.Relabel, to, e), algebra.Nowhere)
	relabeled.Typmod = typmod
	return relabeled
}

// known gives a literal or parameter that is still of unknown type the type text.
func (b *binder) known(e *algebra.Expr) *algebra.Expr {
	if e.Type != value.Unknown {
		return e
	}
	return b.giveType(e, value.Text, value.NoTypmod)
}

func (b *binder) giveType(e *algebra.Expr, t *value.Type, typmod int32) *algebra.Expr {
	switch e.Op {
	case algebra.Param:
		return b.inferParam(e, t)
	case algebra.Const:
		return b.readLiteral(e, t, typmod)
	case algebra.Relabel: // a COLLATE clause
		inner := b.giveType(e.Args[0], t, typmod)
		if !t.Collatable {
			return inner
		}
		collated := e.WithArgs(inner)
		collated.Type = t
		return collated
	}
	return b.finish(algebra.NewExpr(algebra.ConvertIO, t, e), algebra.Nowhere)
}

// readLiteral reads a quoted literal as a type. Only a source can read an opaque type's, so that stays a conversion.
func (b *binder) readLiteral(e *algebra.Expr, t *value.Type, typmod int32) *algebra.Expr {
	if e.Value.Null {
		return b.finish(algebra.NewNull(t), e.Location)
	}
	if t.OID == anyRecord.OID || t.OID == anyRecord.Array.OID && string(e.Value.Bytes) != "{}" {
		failAt(e.Location, pgerr.FeatureNotSupported, "input of anonymous composite types is not implemented")
	}
	if !t.ReadsInput() {
		return b.finish(algebra.NewExpr(algebra.ConvertIO, t, e), e.Location)
	}
	v := value.NewVector(t, 1)
	var err error
	if t == value.Interval { // Its modifier says what a bare number counts.
		v.Intervals[0], err = datetime.ParseInterval(e.Value.Bytes, typmod, &b.Settings.Settings)
	} else {
		err = t.Codec.ParseText(v, 0, e.Value.Bytes, b.Settings)
	}
	check(err, e.Location)
	return b.finish(algebra.NewConst(t, v.Datum(0)), e.Location)
}

func (b *binder) typeCast(s *scope, cast *pg.TypeCast) *algebra.Expr {
	t, typmod := b.typeName(cast.TypeName)
	location := cast.Location
	if location < 0 {
		location = cast.TypeName.Location
	}
	if array := cast.Arg.GetAArrayExpr(); array != nil && t.Underlying().IsArray() {
		itemTypmod := typmod
		if t.Base != nil {
			itemTypmod = t.BaseTypmod
		}
		return b.cast(b.array(s, array, t.Underlying(), itemTypmod), t, typmod, location)
	}
	return b.cast(b.expr(s, cast.Arg), t, typmod, location)
}

// cast applies an explicit cast.
func (b *binder) cast(e *algebra.Expr, to *value.Type, typmod int32, location int32) *algebra.Expr {
	converted := b.convert(e, to, typmod, builtin.Explicit, location)
	switch {
	case converted == nil:
		failAt(location, pgerr.CannotCoerce, "cannot cast type %s to %s", e.Type, to)
	case hasEnumOrder(converted): // Cast to text, an enum sorts as any text does.
		return b.finish(algebra.NewExpr(algebra.Relabel, converted.Type, converted), location)
	case converted == e || converted.Op == algebra.Const || converted.Op == algebra.Row:
		return converted
	}
	return located(converted, location)
}

// convert is coerce, to a type with a modifier.
func (b *binder) convert(e *algebra.Expr, to *value.Type, typmod int32, context builtin.CastContext, location int32) *algebra.Expr {
	if to == value.Bool {
		e = truthOf(e)
	} else if to == value.Int2 && typmod == algebra.FlagTypmod && isBoolean(e) {
		e = b.coerce(e, value.Int4, builtin.Explicit)
	}
	if !b.coercible(e.Type, to, context) {
		return nil
	}
	switch way, listed := b.Catalog.FindCast(e.Type, to); {
	case to.Base != nil:
		return b.constrained(b.convert(e, to.Base, to.BaseTypmod, context, location), to, location)
	case standsFor(to, e.Type):
		return e
	case e.Type == value.Unknown:
		e = b.giveType(e, to, typmod)
	case e.Type == to:
	case way.Function != nil:
		e = b.castCall(way.Function, e, to, typmod, context)
	case !listed && isComposite(e.Type) && isComposite(to):
		e = b.convertRecord(e, to, context, location)
	default:
		e = b.coerce(e, to, context)
	}
	switch sizing, found := b.Catalog.FindCast(to, to); {
	case typmod == value.NoTypmod || typmod == e.Typmod || to == value.Int2:
	case to.IsArray():
		e = b.convertArray(e, to, typmod, context)
	case found:
		e = b.castCall(sizing.Function, e, to, typmod, context)
	default:
		unsupported(location, "a type modifier on %s", to)
	}
	return b.relabel(e, to, typmod)
}

// argumentOf converts the argument of a clause or keyword to the type that it needs.
func (b *binder) argumentOf(construct string, e *algebra.Expr, t *value.Type) *algebra.Expr {
	converted := b.coerce(e, t, builtin.Assignment)
	if converted == nil {
		failAt(start(e), pgerr.DatatypeMismatch, "argument of %s must be type %s, not type %s", construct, t, e.Type)
	}
	return converted
}

func (b *binder) boolean(e *algebra.Expr, construct string) *algebra.Expr {
	return b.argumentOf(construct, e, value.Bool)
}

// commonType picks the type for values that share a column. If their categories differ it fails, or, given no construct
// to blame, returns nil.
func (b *binder) commonType(construct string, exprs []*algebra.Expr) *value.Type {
	common := value.Unknown
	for _, e := range exprs {
		switch t := e.Type; {
		case t == value.Unknown || t == common:
		case common == value.Unknown || standsFor(common, t):
			common = t
		case standsFor(t, common):
		case isAnonymous(t) && t.OID == common.OID:
			common = commonRecord(common, t)
		case t.Category != common.Category || isAnonymous(t) != isAnonymous(common):
			if construct == "" {
				return nil
			}
			failAt(start(e), pgerr.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, common, t)
		case !common.Preferred && b.coercible(common, t, builtin.Implicit) && !b.coercible(t, common, builtin.Implicit):
			common = t
		}
	}
	if common == value.Unknown {
		return value.Text
	}
	return common
}

// unify converts expressions to their common type. They keep a type modifier only if all have it.
func (b *binder) unify(construct string, exprs ...*algebra.Expr) (unified []*algebra.Expr, typmod int32) {
	if slices.ContainsFunc(exprs, isBoolean) {
		exprs = algebra.MapExprs(exprs, truthOf)
	}
	t := b.commonType(construct, exprs)
	unified = make([]*algebra.Expr, len(exprs))
	for i, e := range exprs {
		unified[i] = b.coerce(e, t, builtin.Implicit)
		if unified[i] == nil {
			failAt(start(e), pgerr.CannotCoerce, "%s could not convert type %s to %s", construct, e.Type, t)
		}
	}
	if slices.ContainsFunc(unified, func(e *algebra.Expr) bool { return e.Typmod != unified[0].Typmod }) {
		return unified, value.NoTypmod
	}
	return unified, unified[0].Typmod
}
