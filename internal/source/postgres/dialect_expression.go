package postgres

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/source/sqlwriter"
)

// writer is the sqlwriter.Dialect of one statement. It writes expressions as SQL that the source resolves to the same functions,
// types and collations. Every fragment is self-contained: a name, a literal, a call, or in parentheses.
type writer struct {
	*sqlwriter.Writer[fragment]
	*dialect
	inPlan   bool // the expressions belong to a plan, and not to a delegated call
	sendForm algebra.ColumnSet
	// late writes the Late conditions that are known by now.
	late map[*algebra.Expr]func() string
	// scanConditions choose a range of the plan's only scan.
	scanConditions []string
}

func (d *dialect) newWriter() *writer {
	w := &writer{dialect: d}
	w.Writer = sqlwriter.New[fragment](w)
	return w
}

// fragment is SQL, and the collation that the source will derive for it.
type fragment struct {
	sql       string
	collation namedCollation
	strength  strength
	stored    bool // it is a table's column, whose type has been checked
}

func (f fragment) SQL() string { return f.sql }

func (f fragment) WithSQL(sql string) fragment {
	f.sql = sql
	return f
}

// strength is how firmly a fragment has its collation, when it meets one that has another.
type strength uint8

const (
	notText    strength = iota
	byDefault           // yields to any other
	particular          // from a column or a COLLATE clause
	conflicted
)

// portable writes constants in forms that every setting reads alike.
var portable = &value.Settings{
	Settings:         datetime.Settings{IntervalStyle: datetime.IntervalISO8601},
	ExtraFloatDigits: 1,
}

func (w *writer) writeAll(exprs []*algebra.Expr) []fragment {
	fragments := make([]fragment, len(exprs))
	for i, e := range exprs {
		fragments[i] = w.Expression(e)
	}
	return fragments
}

func (w *writer) Expression(e *algebra.Expr) fragment {
	switch e.Op {
	case algebra.With:
		if e.RepeatsTooMuch() {
			w.RefuseIf(true, "would be given too many copies of an expression")
			return fragment{}
		}
		return w.Expression(e.Body())
	case algebra.ColumnRef:
		return w.column(e.Column)
	case algebra.Reduce:
		return w.typed(e, w.reduce(e), w.writeAll(e.Args))
	case algebra.Exists, algebra.Any, algebra.Scalar:
		return w.subquery(e)
	}
	args := w.arguments(e)
	return w.typed(e, w.compose(e, sqlwriter.Texts(args)), args)
}

// column writes a column of the plan being written or, outside any plan, one of a table's.
func (w *writer) column(c *algebra.Column) fragment {
	w.RefuseIf(w.sendForm[c], "cannot compute with the binary form of %s", c.Name)
	if bound, found := w.Bound[c]; found {
		return bound
	}
	w.RefuseIf(w.inPlan, "does not have the value of %s", c.Name)
	return w.Attribute("", c)
}

func (w *writer) Attribute(qualifier string, c *algebra.Column) fragment {
	a := c.Attribute
	if a == nil {
		return w.derived("", c.Type, nil)
	}
	f := fragment{sql: qualifier + algebra.QuoteName(a.Name), stored: true}
	switch {
	case a.Collation != nil && !a.Collation.IsDefault():
		f.collation, f.strength = namedCollation{a.RemoteCollation, qualified(a.Collation.Schema, a.Collation.Name)}, particular
	case a.Type.Collatable:
		f.collation, f.strength = namedCollation{Spec: w.defaultCollation}, byDefault
	}
	return f
}

// arguments writes e's, once it has checked its function.
func (w *writer) arguments(e *algebra.Expr) []fragment {
	args := w.writeAll(e.Args)
	if e.Func != nil {
		if err := w.forbids(e.Func); err != nil {
			w.RefuseIf(true, "cannot be asked for %s: it %w", e.Func.Name, err)
		}
		// The writer may repeat a part, and so may the source's planner.
		w.RefuseIf(w.inPlan && e.Func.Volatility == algebra.Volatile, "is not asked for %s, which is volatile", e.Func.Name)
		w.RefuseIf(mayResolveOtherwise(e), "might choose another operator than %s", e.Func.Signature())
		w.RefuseIf(w.mayOrderOtherwise(e), "has another collation for the text in a row")
		w.collate(e, args)
	}
	return args
}

// derived returns SQL whose collation, if its type has one, follows from its parts'.
func (w *writer) derived(sql string, t *value.Type, parts []fragment) fragment {
	result := fragment{sql: sql}
	if t.Collatable {
		result.collation, result.strength = w.derive(parts)
	}
	return result
}

func (w *writer) typed(e *algebra.Expr, sql string, args []fragment) fragment {
	result := w.derived(sql, e.Type, args)
	if e.Op == algebra.Field && e.Collation != nil && !e.Collation.IsDefault() {
		result.collation, result.strength = namedCollation{e.Collation.Spec, qualified(e.Collation.Schema, e.Collation.Name)}, particular
	}
	return result
}

// mayResolveOtherwise reports whether the source might apply another operator than we chose. Some syntax cannot name one,
// and finds the source's own by its search path.
func mayResolveOtherwise(e *algebra.Expr) bool {
	unnamed := e.Op == algebra.Same || e.Op == algebra.NullIf || e.Op == algebra.Extreme
	return unnamed && (e.Func.Schema != "" || slices.ContainsFunc(algebra.TypesOf(e.Args), (*value.Type).FromExtension))
}

func (w *writer) compose(e *algebra.Expr, args []string) string {
	switch e.Op {
	case algebra.Aggregate:
		// Each writing of a subquery has its own aliases, and so would not match the other.
		w.RefuseIf(e.Aggregation.Distinct && slices.ContainsFunc(e.OrderValues(), sqlwriter.HasSubquery), "cannot order distinct values by a subquery")
		// SQL has no count(*) of distinct rows, which is how pgsmj computes dense_rank.
		if a := e.Aggregation; e.Func.OrderedSet || !e.Variadic && (a.Arguments > 0 || len(a.Order) == 0) {
			return e.Aggregation.Format(e.Func, w.functionName(e.Func), args)
		}
	case algebra.Const:
		return w.constant(e)
	case algebra.Param:
		return w.cast(fmt.Sprint("$", e.Index+1), e.Type)
	case algebra.Call:
		return w.call(e, args)
	case algebra.Relabel:
		if e.Type == e.Args[0].Type {
			return args[0]
		}
		return w.cast(args[0], e.Type)
	case algebra.ConvertIO:
		// What text reads as differs between versions, so the source only parses what pgsmj cannot.
		w.RefuseIf(e.Type.ReadsInput() && e.Type.Category != value.StringCategory, "might read text as %s otherwise", e.Type)
		return w.cast(args[0], e.Type)
	case algebra.Row, algebra.Array, algebra.MapArray, algebra.Subject:
		return w.container(e, args)
	case algebra.AnyOf, algebra.AllOf:
		return "(" + args[0] + " " + w.operatorName(e) + " " + e.Quantifier() + " (" + args[1] + "))"
	case algebra.IsNull:
		if e.Args[0].Type.IsRecord() { // IS NULL would ask about its fields.
			return "(pg_catalog.num_nulls(" + args[0] + ") = 1)"
		}
		return "(" + args[0] + " IS NULL)"
	case algebra.In:
		if e.Func.Name == "=" && hasExactArgs(e) {
			return "(" + args[0] + " IN (" + strings.Join(args[1:], ", ") + "))"
		}
		return "(" + args[0] + " " + w.operatorName(e) + " ANY (ARRAY[" + strings.Join(args[1:], ", ") + "]))"
	default:
		w.RefuseIf(e.Op == algebra.Field && isAnonymous(e.Args[0].Type), "would not know the fields of a row")
		if sql, known := algebra.Syntax(e, args); known {
			return sql
		}
	}
	w.RefuseIf(true, "cannot be given this kind of expression")
	return ""
}

func (w *writer) constant(e *algebra.Expr) string {
	if e.Value.Null {
		return w.cast("NULL", e.Type)
	}
	text := e.Text(portable)
	// A source in another encoding fails on a character that it lacks, where the filter would only be false.
	w.RefuseIf(!w.utf8 && strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }), "%w", errEncoding)
	switch {
	case e.Type == value.Bool:
		return [...]string{"false", "true"}[e.Value.Int]
	case e.Type == value.Int4 && e.Value.Int >= 0:
		return text
	case e.Type == value.Unknown:
		return literal(text)
	}
	return w.cast(literal(text), e.Type)
}

func (w *writer) cast(sql string, to *value.Type) string {
	name := w.typeNames[to]
	switch {
	case namesObjects(to) || isAnonymous(to):
		w.RefuseIf(true, "cannot be given a value of type %s", to)
	case to.OID >= value.FirstUserOID:
		w.RefuseIf(name == "", "does not have the type %s", to)
	default: // A type of the same name could come earlier on the role's search path.
		name = "pg_catalog." + to.Name
	}
	return sql + "::" + name
}

func (w *writer) call(e *algebra.Expr, args []string) string {
	switch f := e.Func; {
	case f.Template != "" && f.Result.Base != nil:
		return w.cast(w.cast(args[0], f.Result), e.Type)
	case f.Template != "":
		return f.Fill(args)
	case f.Cast:
		return w.cast(args[0], e.Type)
	case f.Kind != algebra.Operator:
		if e.Variadic {
			args[len(args)-1] = "VARIADIC " + args[len(args)-1]
		}
		return w.functionName(f) + "(" + strings.Join(args, ", ") + ")"
	case len(args) == 1:
		return "(" + w.operatorName(e) + " " + args[0] + ")"
	}
	return "(" + args[0] + " " + w.operatorName(e) + " " + args[1] + ")"
}

// operatorName qualifies an operator unless its arguments match exactly, in which case pg_catalog's is found first.
func (w *writer) operatorName(e *algebra.Expr) string {
	if hasExactArgs(e) {
		return e.Func.Name
	}
	return w.functionName(e.Func)
}

func hasExactArgs(e *algebra.Expr) bool {
	actual := algebra.TypesOf(e.Args[:len(e.Func.Args)])
	if e.Op == algebra.AnyOf || e.Op == algebra.AllOf {
		actual[1] = actual[1].Element
	}
	return e.Func.Schema == "" && slices.Equal(e.Func.Args, actual)
}
