package bind

import (
	"math"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

func (b *binder) exprs(s *scope, nodes []*pg.Node) []*algebra.Expr {
	return lists.Map(nodes, func(node *pg.Node) *algebra.Expr { return b.expr(s, node) })
}

func (b *binder) expr(s *scope, node *pg.Node) *algebra.Expr {
	b.charge(exprBytes)
	switch n := node.Node.(type) {
	case *pg.Node_ColumnRef:
		return b.columnRef(s, n.ColumnRef)
	case *pg.Node_AConst:
		return b.literal(n.AConst)
	case *pg.Node_ParamRef:
		return b.param(n.ParamRef)
	case *pg.Node_AExpr:
		return b.operation(s, n.AExpr)
	case *pg.Node_FuncCall:
		return b.funcCall(s, n.FuncCall)
	case *pg.Node_TypeCast:
		return b.typeCast(s, n.TypeCast)
	case *pg.Node_CollateClause:
		return b.collate(b.expr(s, n.CollateClause.Arg), n.CollateClause)
	case *pg.Node_BoolExpr:
		return b.logical(s, n.BoolExpr)
	case *pg.Node_NullTest:
		return b.nullTest(s, n.NullTest)
	case *pg.Node_BooleanTest:
		return b.booleanTest(s, n.BooleanTest)
	case *pg.Node_CaseExpr:
		return b.caseExpr(s, n.CaseExpr)
	case *pg.Node_CoalesceExpr:
		return b.choice(algebra.Coalesce, "COALESCE", b.exprs(s, n.CoalesceExpr.Args), n.CoalesceExpr.Location)
	case *pg.Node_MinMaxExpr:
		return b.extreme(s, n.MinMaxExpr)
	case *pg.Node_SqlvalueFunction:
		return b.valueFunction(n.SqlvalueFunction)
	case *pg.Node_SubLink:
		return b.subquery(s, n.SubLink)
	case *pg.Node_AArrayExpr:
		return b.array(s, n.AArrayExpr, nil, value.NoTypmod)
	case *pg.Node_RowExpr:
		return b.row(s, n.RowExpr)
	case *pg.Node_AIndirection:
		return b.indirection(s, n.AIndirection.Arg, n.AIndirection.Indirection)
	case *pg.Node_GroupingFunc:
		return b.groupingCall(s, n.GroupingFunc)
	case *pg.Node_XmlExpr:
		return b.xmlExpr(s, n.XmlExpr)
	case *pg.Node_XmlSerialize:
		return b.xmlSerialize(s, n.XmlSerialize)
	case *pg.Node_SetToDefault:
		failAt(n.SetToDefault.Location, pgerr.SyntaxError, "DEFAULT is not allowed in this context")
	}
	if e := b.sqlJSON(s, node); e != nil {
		return e
	}
	kind := node.ProtoReflect().WhichOneof(node.ProtoReflect().Descriptor().Oneofs().Get(0)).Name()
	unsupported(algebra.Nowhere, "expressions of kind %s", strings.ToUpper(string(kind)))
	return nil
}

// start returns where an expression's text begins. Its own location may be that of an operator in the middle.
func start(e *algebra.Expr) int32 {
	if len(e.Args) == 0 {
		return e.Location
	}
	if first := start(e.Args[0]); e.Location < 0 || first >= 0 && first < e.Location {
		return first
	}
	return e.Location
}

func (b *binder) literal(c *pg.A_Const) *algebra.Expr {
	text := func(s string) *algebra.Expr {
		return located(algebra.NewConst(value.Unknown, value.Datum{Bytes: []byte(s)}), c.Location)
	}
	switch v := c.Val.(type) {
	case *pg.A_Const_Ival:
		return located(algebra.NewInt(value.Int4, int64(v.Ival.Ival)), c.Location)
	case *pg.A_Const_Boolval:
		return located(algebra.NewBool(v.Boolval.Boolval), c.Location)
	case *pg.A_Const_Sval:
		return text(v.Sval.Sval)
	case *pg.A_Const_Bsval:
		return b.readLiteral(text(v.Bsval.Bsval), builtin.TypeNamed("bit"), value.NoTypmod)
	case *pg.A_Const_Fval:
		// The parser calls every number a float that is not a small integer.
		base := 10
		if strings.ContainsAny(v.Fval.Fval, "xXoObB") {
			base = 0
		}
		n, err := strconv.ParseInt(strings.ReplaceAll(v.Fval.Fval, "_", ""), base, 64)
		switch {
		case err != nil:
			return b.readLiteral(text(v.Fval.Fval), value.Numeric, value.NoTypmod)
		case n >= math.MinInt32 && n <= math.MaxInt32:
			return located(algebra.NewInt(value.Int4, n), c.Location)
		}
		return located(algebra.NewInt(value.Int8, n), c.Location)
	}
	return located(algebra.NewNull(value.Unknown), c.Location)
}

func predicate(op algebra.Op, location int32, args ...*algebra.Expr) *algebra.Expr {
	return located(algebra.NewPredicate(op, args...), location)
}

// negatedIf returns NOT e, or e.
func negatedIf(negated bool, e *algebra.Expr) *algebra.Expr {
	if negated {
		return predicate(algebra.Not, e.Location, e)
	}
	return e
}

func (b *binder) logical(s *scope, e *pg.BoolExpr) *algebra.Expr {
	op, name := algebra.And, "AND"
	switch e.Boolop {
	case pg.BoolExprType_OR_EXPR:
		op, name = algebra.Or, "OR"
	case pg.BoolExprType_NOT_EXPR:
		op, name = algebra.Not, "NOT"
	}
	args := lists.Map(e.Args, func(arg *pg.Node) *algebra.Expr { return b.boolean(b.expr(s, arg), name) })
	return predicate(op, e.Location, args...)
}

func (b *binder) nullTest(s *scope, test *pg.NullTest) *algebra.Expr {
	arg, negated := b.expr(s, test.Arg), test.Nulltesttype == pg.NullTestType_IS_NOT_NULL
	if isComposite(arg.Type) {
		return b.rowNullTest(arg, negated, test.Location)
	}
	return negatedIf(negated, predicate(algebra.IsNull, test.Location, arg))
}

func (b *binder) booleanTest(s *scope, test *pg.BooleanTest) *algebra.Expr {
	name := strings.ReplaceAll(test.Booltesttype.String(), "_", " ") // as in IS NOT TRUE
	arg, op := b.boolean(b.expr(s, test.Arg), name), algebra.IsTrue
	if strings.HasSuffix(name, "UNKNOWN") {
		op = algebra.IsNull
	}
	arg = negatedIf(strings.HasSuffix(name, "FALSE"), arg)
	return negatedIf(strings.Contains(name, "NOT"), predicate(op, test.Location, arg))
}

func (b *binder) caseExpr(s *scope, c *pg.CaseExpr) *algebra.Expr {
	var subject, placeholder *algebra.Expr
	if c.Arg != nil {
		subject = b.known(b.expr(s, c.Arg))
		placeholder = subjectOf(subject)
	}
	var conditions []*algebra.Expr
	results := []*algebra.Expr{algebra.NewNull(value.Unknown)} // The default comes first in choosing the type.
	for _, node := range c.Args {
		when := node.GetCaseWhen()
		condition := b.expr(s, when.Expr)
		if subject != nil {
			condition = b.operator("=", when.Location, placeholder, condition)
		}
		conditions = append(conditions, b.boolean(condition, "CASE/WHEN"))
		results = append(results, b.expr(s, when.Result))
	}
	if c.Defresult != nil {
		results[0] = b.expr(s, c.Defresult)
	}
	e := b.choice(algebra.Case, "CASE", results, c.Location)
	results, e.Args = e.Args, nil
	for i, condition := range conditions {
		e.Args = append(e.Args, condition, results[i+1])
	}
	e.Args = append(e.Args, results[0])
	return withSubject(subject, placeholder, e)
}

// subjectOf returns what stands for e where it is used several times and must be computed once.
func subjectOf(e *algebra.Expr) *algebra.Expr {
	if len(e.Args) == 0 && e.Op != algebra.Call && e.Plan == nil {
		return e
	}
	return newSubject(e)
}

func newSubject(e *algebra.Expr) *algebra.Expr {
	return &algebra.Expr{Op: algebra.Subject, Type: e.Type, Typmod: e.Typmod, Collation: e.Collation, Explicit: e.Explicit, Location: start(e)}
}

func withSubject(subject, placeholder, body *algebra.Expr) *algebra.Expr {
	if subject == placeholder {
		return body
	}
	with := body.WithArgs(subject, body)
	with.Op, with.Func = algebra.With, nil
	return with
}

// choice returns an expression whose value is one of its arguments.
func (b *binder) choice(op algebra.Op, construct string, args []*algebra.Expr, location int32) *algebra.Expr {
	args, typmod := b.unify(construct, args...)
	e := b.finish(algebra.NewExpr(op, args[0].Type, args...), location)
	e.Typmod = typmod
	return e
}

func (b *binder) extreme(s *scope, call *pg.MinMaxExpr) *algebra.Expr {
	name, operator := "GREATEST", ">"
	if call.Op == pg.MinMaxOp_IS_LEAST {
		name, operator = "LEAST", "<"
	}
	e := b.choice(algebra.Extreme, name, b.exprs(s, call.Args), call.Location)
	if !sortable(e.Type) {
		fail(pgerr.New(pgerr.UndefinedFunction, "could not identify a comparison function for type %s", e.Type))
	}
	e.Func, e.InputCollation = b.operator(operator, call.Location, e, e).Func, e.Collation
	return e
}
