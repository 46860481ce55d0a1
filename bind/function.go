package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/algebra"
	"pgsmj/catalog/builtin"
	"pgsmj/pgerr"
	"pgsmj/value"
)

// maxArguments is PostgreSQL's limit on a function's arguments.
const maxArguments = 100

func (b *binder) funcCall(s *scope, call *pg.FuncCall) *algebra.Expr {
	schema, name := splitName(call.Funcname)
	switch {
	case call.AggWithinGroup:
		return b.orderedSetAggregate(s, call)
	case call.FuncVariadic:
		unsupported(call.Location, "VARIADIC")
	case len(call.Args) > maxArguments:
		failAt(call.Location, pgerr.TooManyArguments, "cannot pass more than %d arguments to a function", maxArguments)
	}
	args, argNames := make([]*algebra.Expr, len(call.Args)), make([]string, len(call.Args))
	for i, arg := range call.Args {
		if named := arg.GetNamedArgExpr(); named != nil {
			argNames[i], arg = named.Name, named.Arg
		} else if i > 0 && argNames[i-1] != "" {
			failAt(start(b.expr(s, arg)), pgerr.SyntaxError, "positional argument cannot follow named argument")
		}
		args[i] = b.expr(s, arg)
	}
	e := b.function(schema, name, args, argNames, call.Location)
	switch {
	case call.Over != nil:
		return b.windowCall(s, call, e)
	case e.Op != algebra.Call:
	case e.Func.Kind == algebra.AggregateFunction:
		return b.aggregate(s, call, e)
	case e.Func.Kind == algebra.WindowFunction:
		failAt(call.Location, pgerr.WrongObjectType, "window function %s requires an OVER clause", name)
	case e.Func.ReturnsSet:
		checkSetAllowed(s, e)
	}
	for _, clause := range []struct {
		given bool
		text  string
	}{{call.AggStar, name + "(*)"}, {call.AggDistinct, "DISTINCT"}, {len(call.AggOrder) > 0, "ORDER BY"}, {call.AggFilter != nil, "FILTER"}} {
		if clause.given {
			failAt(call.Location, pgerr.WrongObjectType, "%s specified, but %s is not an aggregate function", clause.text, name)
		}
	}
	if name == "pg_typeof" {
		return located(algebra.NewConst(e.Type, value.Datum{Bytes: []byte(args[0].Type.SQLName)}), call.Location)
	}
	return e
}

// function resolves a call, and coerces its arguments. argNames is nil, or has "" for each positional argument.
func (b *binder) function(schema, name string, args []*algebra.Expr, argNames []string, location int32) *algebra.Expr {
	actual := algebra.TypesOf(args)
	var candidates []candidate
	for _, f := range b.Catalog.Functions(schema, name) {
		if declared := declaredTypes(f, len(args), argNames); declared != nil {
			candidates = append(candidates, candidate{f, declared})
		}
	}
	best := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return !slices.Equal(c.declared, actual) })
	if len(best) == 0 {
		if cast := b.functionStyleCast(name, args); cast != nil {
			return cast
		}
		best = bestCandidates(candidates, actual)
	}
	if len(best) == 1 {
		return b.call(b.inDeclaredOrder(best[0], &args, argNames), args, location)
	}
	written := make([]string, len(args))
	for i, t := range actual {
		if written[i] = t.SQLName; argNames != nil && argNames[i] != "" {
			written[i] = argNames[i] + " => " + written[i]
		}
	}
	signature := name + "(" + strings.Join(written, ", ") + ")"
	switch {
	case slices.ContainsFunc(actual, (*value.Type).FromExtension):
		unsupported(location, "the function %s", signature)
	case len(best) > 1:
		fail(pgerr.New(pgerr.AmbiguousFunction, "function %s is not unique", signature).
			WithHint("Could not choose a best candidate function. You might need to add explicit type casts.").At(location))
	}
	fail(pgerr.New(pgerr.UndefinedFunction, "function %s does not exist", signature).
		WithHint("No function matches the given name and argument types. You might need to add explicit type casts.").At(location))
	return nil
}

// defaults returns the expressions for a function's last arguments.
func defaults(f *algebra.Function) []*pg.Node {
	if f.Defaults == "" {
		return nil
	}
	parsed, err := pg.Parse("VALUES (" + f.Defaults + ")")
	check(err, algebra.Nowhere)
	return parsed.Stmts[0].Stmt.GetSelectStmt().ValuesLists[0].GetList().Items
}

// positions returns which of f's parameters each argument is for, or nil if they do not fit it.
func positions(f *algebra.Function, count int, argNames []string) []int {
	at := make([]int, count)
	for i := range at {
		if at[i] = i; argNames != nil && argNames[i] != "" {
			at[i] = slices.Index(f.ArgNames, argNames[i])
		}
		if at[i] < 0 || at[i] >= len(f.Args) || slices.Contains(at[:i], at[i]) {
			return nil
		}
	}
	if count < len(f.Args) {
		for required := range len(f.Args) - len(defaults(f)) {
			if !slices.Contains(at, required) {
				return nil
			}
		}
	}
	return at
}

// declaredTypes returns the type that f wants for each argument, or nil if it cannot take them.
func declaredTypes(f *algebra.Function, count int, argNames []string) []*value.Type {
	if fixed := len(f.Args) - 1; f.Variadic != nil && count > fixed {
		return append(f.Args[:fixed:fixed], slices.Repeat([]*value.Type{f.Variadic}, count-fixed)...)
	}
	at := positions(f, count, argNames)
	if at == nil {
		return nil
	}
	declared := make([]*value.Type, count)
	for i, position := range at {
		declared[i] = f.Args[position]
	}
	return declared
}

// inDeclaredOrder puts named arguments in their places, and fills in the defaults.
func (b *binder) inDeclaredOrder(c candidate, args *[]*algebra.Expr, argNames []string) candidate {
	f := c.function
	if f.Variadic != nil && len(*args) >= len(f.Args) {
		return c
	}
	ordered := make([]*algebra.Expr, len(f.Args))
	if len(*args) < len(f.Args) {
		given := defaults(f)
		for i, node := range given {
			ordered[len(f.Args)-len(given)+i] = b.expr(newScope(nil), node).Replace(func(e *algebra.Expr) *algebra.Expr {
				e.Location = algebra.Nowhere
				return nil
			})
		}
	}
	for i, position := range positions(f, len(*args), argNames) {
		ordered[position] = (*args)[i]
	}
	*args = ordered
	return candidate{f, f.Args}
}

// functionStyleCast binds a call such as text(42), where no function has the type's name and that argument.
func (b *binder) functionStyleCast(name string, args []*algebra.Expr) *algebra.Expr {
	t := builtin.TypeNamed(name)
	if t == nil || len(args) != 1 {
		return nil
	}
	if cast, found := castBetween(args[0].Type, t, builtin.Explicit); args[0].Type != value.Unknown && (!found || cast.Function != nil) {
		return nil
	}
	return b.coerce(args[0], t, builtin.Explicit)
}

// call builds the call of a chosen function.
func (b *binder) call(c candidate, args []*algebra.Expr, location int32) *algebra.Expr {
	wanted, result := b.instantiate(c, args)
	e := algebra.NewExpr(algebra.Call, result, make([]*algebra.Expr, len(args))...)
	for i, arg := range args {
		e.Args[i] = b.coerce(arg, wanted[i], builtin.Implicit)
	}
	e.Func = c.function
	return b.finish(e, location)
}

// valueFunction binds CURRENT_DATE and the like.
func (b *binder) valueFunction(f *pg.SQLValueFunction) *algebra.Expr {
	name := valueFunctionName(f)
	t, isTime := map[string]*value.Type{
		"current_date": value.Date, "current_time": builtin.TypeNamed("timetz"), "current_timestamp": value.TimestampTZ,
		"localtime": value.Time, "localtimestamp": value.Timestamp,
	}[name]
	switch {
	case isTime:
		return b.cast(b.function("pg_catalog", "now", nil, nil, f.Location), t, min(f.Typmod, maxTimePrecision), f.Location)
	case name == "current_catalog":
		name = "current_database"
	case name == "user" || name == "current_role":
		name = "current_user"
	}
	return b.function("pg_catalog", name, nil, nil, f.Location)
}

func valueFunctionName(f *pg.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(f.Op.String(), "SVFOP_"), "_N"))
}
