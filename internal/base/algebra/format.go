package algebra

import (
	"fmt"
	"slices"
	"strings"

	"pgsmj/internal/base/value"
)

// Text returns the text of a constant that is not NULL.
func (e *Expr) Text(settings *value.Settings) string {
	v := value.NewVector(e.Type, 1)
	v.Set(0, e.Value)
	return string(v.AppendText(nil, 0, settings))
}

// Syntax writes the kinds of expression that read the same to people and to a source, given their arguments' SQL.
func Syntax(e *Expr, args []string) (sql string, known bool) {
	switch e.Op {
	case And:
		return "(" + strings.Join(args, " AND ") + ")", true
	case Or:
		return "(" + strings.Join(args, " OR ") + ")", true
	case Not:
		return "(NOT " + args[0] + ")", true
	case IsNull:
		return "(" + args[0] + " IS NULL)", true
	case IsTrue:
		return "(" + args[0] + " IS TRUE)", true
	case Same:
		return "(" + args[0] + " IS NOT DISTINCT FROM " + args[1] + ")", true
	case NullIf:
		return "NULLIF(" + strings.Join(args, ", ") + ")", true
	case Coalesce:
		return "COALESCE(" + strings.Join(args, ", ") + ")", true
	case Extreme:
		return map[string]string{"<": "LEAST(", ">": "GREATEST("}[e.Func.Name] + strings.Join(args, ", ") + ")", true
	case Row:
		return "ROW(" + strings.Join(args, ", ") + ")", true
	case Field:
		return "(" + args[0] + ")." + QuoteName(e.Args[0].Type.Fields[e.Index].Name), true
	case Array:
		return "ARRAY[" + strings.Join(args, ", ") + "]", true
	case Subscript:
		return "(" + args[0] + ")[" + strings.Join(args[1:], "][") + "]", true
	case Slice:
		text := "(" + args[0] + ")"
		for bounds := range slices.Chunk(args[1:], 2) {
			text += "[" + bounds[0] + ":" + bounds[1] + "]"
		}
		return text, true
	case Case:
		var text strings.Builder
		for ; len(args) > 1; args = args[2:] {
			text.WriteString(" WHEN " + args[0] + " THEN " + args[1])
		}
		return "CASE" + text.String() + " ELSE " + args[0] + " END", true
	}
	return "", false
}

// Quantifier returns the keyword of an AnyOf or AllOf.
func (e *Expr) Quantifier() string {
	if e.Op == AllOf {
		return "ALL"
	}
	return "ANY"
}

// Fill returns the function's Template with the arguments' SQL in it.
func (f *Function) Fill(args []string) string {
	return fmt.Sprintf(f.Template, Map(args, func(arg string) any { return arg })...)
}

// Format writes an expression for people to read. name writes a column.
func Format(e *Expr, settings *value.Settings, name func(*Column) string) string {
	if e.Op == With && !e.RepeatsTooMuch() {
		return Format(e.Body(), settings, name)
	}
	args := Map(e.Args, func(arg *Expr) string { return Format(arg, settings, name) })
	if sql, known := Syntax(e, args); known {
		return sql
	}
	switch {
	case e.Op == ColumnRef:
		return name(e.Column)
	case e.Op == With:
		return "(" + args[1] + " WHERE subject IS " + args[0] + ")"
	case e.Op == Subject:
		return "subject"
	case e.Op == Attempt || e.Op == Checked:
		return args[0]
	case e.Op == Failure:
		return "error of " + args[0]
	case e.Op == Const:
		return formatConstant(e, settings)
	case e.Op == Relabel && e.Explicit && e.Type == e.Args[0].Type:
		return "(" + args[0] + " COLLATE " + QuoteName(e.Collation.Name) + ")"
	case e.Op == Relabel:
		return args[0]
	case e.Op == ConvertIO || e.Op == MapArray || e.Op == Call && e.Func.Cast:
		return args[0] + "::" + e.Type.SQLName
	case e.Op == Call && e.Func.Template != "" && e.Func.Result.Base != nil:
		return args[0] + "::" + e.Func.Result.SQLName
	case e.Op == Call && e.Func.Template != "":
		return e.Func.Fill(args)
	case e.Op == AnyOf || e.Op == AllOf:
		return "(" + args[0] + " " + e.Func.Name + " " + e.Quantifier() + " (" + args[1] + "))"
	case e.Op == In:
		return "(" + args[0] + " IN (" + strings.Join(args[1:], ", ") + "))"
	case e.Func == nil:
		return "(subquery)"
	case e.Func.Kind == Operator && len(args) == 1:
		return "(" + e.Func.Name + " " + args[0] + ")"
	case e.Func.Kind == Operator:
		return "(" + args[0] + " " + e.Func.Name + " " + args[1] + ")"
	case e.Op == Aggregate:
		return e.Aggregation.Format(e.Func, e.Func.Name, args)
	case e.Variadic:
		args[len(e.Func.Args)-1] = "VARIADIC " + args[len(e.Func.Args)-1]
	}
	return e.Func.Name + "(" + strings.Join(args, ", ") + ")"
}

func formatConstant(e *Expr, settings *value.Settings) string {
	switch {
	case e.Value.Null:
		return "NULL"
	case e.Type == value.Bool:
		return [...]string{"false", "true"}[e.Value.Int]
	case e.Type.Category == value.NumericCategory:
		return e.Text(settings)
	}
	return "'" + strings.ReplaceAll(e.Text(settings), "'", "''") + "'"
}
