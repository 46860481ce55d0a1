package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// maxArguments is PostgreSQL's limit on a function's arguments.
const maxArguments = 100

func (b *binder) funcCall(s *scope, call *pg.FuncCall) *algebra.Expr {
	schema, name := b.objectName(call.Funcname, call.Location)
	defer func(outer int) { b.callStart = outer }(b.callStart)
	b.callStart = len(b.withReads)
	switch {
	case call.AggWithinGroup:
		return b.orderedSetAggregate(s, call)
	case len(call.Args) > maxArguments:
		failAt(call.Location, pgerr.TooManyArguments, "cannot pass more than %d arguments to a function", maxArguments)
	}
	args, argNames := make([]*algebra.Expr, len(call.Args)), make([]string, len(call.Args))
	for i, arg := range call.Args {
		if named := arg.GetNamedArgExpr(); named != nil {
			if slices.Contains(argNames, named.Name) {
				failAt(named.Location, pgerr.SyntaxError, `argument name "%s" used more than once`, named.Name)
			}
			argNames[i], arg = named.Name, named.Arg
		} else if i > 0 && argNames[i-1] != "" {
			failAt(start(b.expr(s, arg)), pgerr.SyntaxError, "positional argument cannot follow named argument")
		}
		args[i] = b.expr(s, arg)
	}
	written := invocation{schema, name, args, argNames, call.FuncVariadic, call.Location}
	e, err := b.resolve(written)
	if err == nil {
		return b.completeCall(s, call, b.afterSetConfig(e))
	}
	if len(args) == 1 && schema == "" && argNames[0] == "" && call.Over == nil && !call.AggDistinct {
		if selected := b.fieldNamed(args[0], name); selected != nil {
			return selected
		}
	}
	b.checkSchema(schema, call.Location)
	fail(err)
	return nil
}

// completeCall applies the clauses around a resolved call, and what follows from the kind of its function.
func (b *binder) completeCall(s *scope, call *pg.FuncCall, e *algebra.Expr) *algebra.Expr {
	_, name := splitName(call.Funcname)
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
	if e.Op != algebra.Call {
		return e
	}
	switch e.Func.Signature() {
	case "pg_typeof(any)":
		return located(algebra.NewConst(e.Type, value.Datum{Int: int64(e.Args[0].Type.OID)}), call.Location)
	case "pg_collation_for(any)":
		return b.collationFor(e.Args[0], call.Location)
	}
	return e
}

// invocation is a call as it was written.
type invocation struct {
	schema, name string
	args         []*algebra.Expr
	argNames     []string // nil, or "" for each positional argument
	variadic     bool     // the last argument is marked VARIADIC
	location     int32
}

// function resolves a call, and coerces its arguments.
func (b *binder) function(schema, name string, args []*algebra.Expr, location int32) *algebra.Expr {
	e, err := b.resolve(invocation{schema: schema, name: name, args: args, location: location})
	check(err, algebra.Nowhere)
	return e
}

// noteSource records the source that a call names, if it qualifies its function with one of that source's schemas.
func (b *binder) noteSource(schema string, f *algebra.Function) {
	if schema != "" && f.Schema != "" {
		b.sources = append(b.sources, b.Catalog.SourceOf(schema, f))
	}
}

// resolve returns an error, and does not fail, if no one function fits: the name may yet be a field's.
func (b *binder) resolve(call invocation) (*algebra.Expr, error) {
	actual := algebra.TypesOf(call.args)
	var candidates []candidate
	for _, f := range b.Catalog.Functions(call.schema, call.name) {
		if declared := declaredTypes(f, call); declared != nil {
			candidates = append(candidates, candidate{f, declared})
		}
	}
	best := preferred(lists.Filter(candidates, func(c candidate) bool { return slices.Equal(c.declared, actual) }))
	if len(best) == 0 {
		if cast := b.functionStyleCast(call); cast != nil {
			return cast, nil
		}
		best = b.bestCandidates(candidates, actual)
	}
	if len(best) == 0 && slices.ContainsFunc(call.args, isFlag) {
		return b.resolveWithTruths(call)
	} else if len(best) != 1 {
		return nil, call.unresolved(len(best) > 1)
	}
	f := best[0].function
	b.noteSource(call.schema, f)
	if best[0].gathers() && !call.variadic {
		return b.call(best[0], call.args, call.location), nil
	}
	args := b.inDeclaredOrder(f, call)
	if last := len(args) - 1; call.variadic && f.Variadic == anyType && args[last].Type.Category != value.ArrayCategory {
		failAt(start(args[last]), pgerr.DatatypeMismatch, "VARIADIC argument must be an array")
	}
	e := b.call(candidate{f, f.Args}, args, call.location)
	e.Variadic = f.Variadic != nil
	return e, nil
}

func (call invocation) unresolved(ambiguous bool) error {
	written := make([]string, len(call.args))
	for i, arg := range call.args {
		written[i] = arg.Type.SQLName
		if call.argNames != nil && call.argNames[i] != "" {
			written[i] = call.argNames[i] + " => " + written[i]
		}
	}
	signature := strings.TrimPrefix(call.schema+"."+call.name, ".") + "(" + strings.Join(written, ", ") + ")"
	if ambiguous {
		return pgerr.New(pgerr.AmbiguousFunction, "function %s is not unique", signature).
			WithHint("Could not choose a best candidate function. You might need to add explicit type casts.").At(call.location)
	}
	return pgerr.New(pgerr.UndefinedFunction, "function %s does not exist", signature).
		WithHint("No function matches the given name and argument types. You might need to add explicit type casts.").At(call.location)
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
		at[i] = i
		if argNames != nil && argNames[i] != "" {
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
func declaredTypes(f *algebra.Function, call invocation) []*value.Type {
	count, argNames := len(call.args), call.argNames
	if fixed := len(f.Args) - 1; f.Variadic != nil && count > fixed && !call.variadic {
		if argNames != nil && argNames[count-1] != "" {
			return nil
		}
		return append(f.Args[:fixed:fixed], slices.Repeat([]*value.Type{f.Variadic}, count-fixed)...)
	}
	at := positions(f, count, argNames)
	if at == nil {
		return nil
	}
	return lists.Map(at, func(position int) *value.Type { return f.Args[position] })
}

// inDeclaredOrder puts named arguments in their places, and fills in the defaults.
func (b *binder) inDeclaredOrder(f *algebra.Function, call invocation) []*algebra.Expr {
	ordered := make([]*algebra.Expr, len(f.Args))
	if len(call.args) < len(f.Args) {
		given := defaults(f)
		for i, node := range given {
			ordered[len(f.Args)-len(given)+i] = b.expr(newScope(nil), node).Replace(func(e *algebra.Expr) *algebra.Expr {
				e.Location = algebra.Nowhere
				return nil
			})
		}
	}
	for i, position := range positions(f, len(call.args), call.argNames) {
		ordered[position] = call.args[i]
	}
	return ordered
}

// functionStyleCast binds a call such as text(42), where no function has the type's name and that argument.
func (b *binder) functionStyleCast(call invocation) *algebra.Expr {
	t, _ := b.Catalog.Type(call.schema, call.name)
	if t == nil || isComposite(t) || len(call.args) != 1 || call.argNames != nil && call.argNames[0] != "" {
		return nil
	}
	arg := call.args[0]
	// A row is left out, so that t.name is not the text of t.
	if cast, found := b.castBetween(arg.Type, t, builtin.Explicit); arg.Type != value.Unknown &&
		(!found || cast.Function != nil || isComposite(arg.Type)) {
		return nil
	}
	return b.coerce(arg, t, builtin.Explicit)
}

// call builds the call of a chosen function.
func (b *binder) call(c candidate, args []*algebra.Expr, location int32) *algebra.Expr {
	b.guardCall(c.function)
	wanted, result := b.instantiate(c, args)
	e := algebra.NewExpr(algebra.Call, result, make([]*algebra.Expr, len(args))...)
	for i, arg := range args {
		e.Args[i] = b.coerce(arg, wanted[i], builtin.Implicit)
	}
	e.Func = c.function
	if c.gathers() && e.Func.Variadic != anyType {
		last := len(e.Func.Args) - 1
		e.Args, e.Variadic = append(e.Args[:last:last], b.packed(e.Args[last:])), true
	}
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
		return b.cast(b.function("pg_catalog", "now", nil, f.Location), t, min(f.Typmod, maxTimePrecision), f.Location)
	case name == "current_catalog":
		name = "current_database"
	case name == "user" || name == "current_role":
		name = "current_user"
	}
	return b.function("pg_catalog", name, nil, f.Location)
}

func valueFunctionName(f *pg.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(f.Op.String(), "SVFOP_"), "_N"))
}
