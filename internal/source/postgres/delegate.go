package postgres

import (
	"fmt"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// A delegated expression is one statement per batch. Each argument that varies is a text[] parameter, read back as its
// type, and the constant ones are written out. For levenshtein(name, 'Ann') that is
//
//	SELECT levenshtein(p1, 'Ann'::text)
//	FROM (SELECT n, p1::text AS p1 FROM ROWS FROM (unnest($1::text[])) WITH ORDINALITY u(p1, n)) u
//
// A function scan keeps its order, so the results line up with the rows. A set-returning function also selects n.

// Fitness implements source.Evaluator.
func (s *Source) Fitness() int { return s.Version() * int(value.Truth(s.dialect.Load().utf8)) }

// Version implements source.Evaluator.
func (s *Source) Version() int { return s.dialect.Load().version / 10000 }

// Prepare implements source.Evaluator.
func (s *Source) Prepare(e *algebra.Expr, caller *source.Delegator) (source.Routine, error) {
	return s.prepare(e, caller, false)
}

// Nest implements source.Nester.
func (r *routine) Nest(tree *algebra.Expr) (source.Routine, error) {
	return r.source.prepare(tree, r.caller, true)
}

// prepare writes e's statement. If nested, the calls in e's arguments are part of that, and their own arguments the routine's.
func (s *Source) prepare(e *algebra.Expr, caller *source.Delegator, nested bool) (source.Routine, error) {
	w := s.dialect.Load().newWriter()
	if err := w.obstacle(e); err != nil {
		return nil, err
	}
	r := &routine{source: s, dialect: w.dialect, caller: caller, binary: e.Type.HasBinary()}
	columns := []string{"n"}
	var arrays, names []string
	addArray := func() string {
		names = append(names, fmt.Sprint("p", len(names)+1))
		arrays = append(arrays, fmt.Sprintf("pg_catalog.unnest($%d::pg_catalog.text[])", len(names)))
		return names[len(names)-1]
	}
	leaves := 0
	var withParameters func(*algebra.Expr) *algebra.Expr
	withParameters = func(arg *algebra.Expr) *algebra.Expr {
		if nested && arg.Op == algebra.Call {
			return arg.WithArgs(algebra.MapExprs(arg.Args, withParameters)...)
		}
		leaves++
		if arg.Op == algebra.Const && (!holdsRecords(arg.Type) || arg.Value.Null) {
			return arg
		}
		name := addArray()
		r.varying = append(r.varying, leaves-1)
		columns = append(columns, w.read(name, arg.Type)+" AS "+name)
		return namedColumn(name, arg.Type)
	}
	args := algebra.MapExprs(e.Args, withParameters)
	if len(names) == 0 {
		addArray() // of NULLs, only to give the number of rows
	}
	result := w.result(e.WithArgs(args...))
	if w.Refusal != nil {
		return nil, w.Refusal
	}
	if e.Func == source.SendForm {
		r.sendFormOf = e.Args[0].Type
	}
	if e.Func != nil && e.Func.ReturnsSet {
		result += ", n"
	}
	r.sql = fmt.Sprintf("SELECT %s FROM (SELECT %s FROM ROWS FROM (%s) WITH ORDINALITY u(%s, n)) u",
		result, strings.Join(columns, ", "), strings.Join(arrays, ", "), strings.Join(names, ", "))
	if e.Func == source.Rank {
		r.sql += " ORDER BY n"
	}
	return r, nil
}

// obstacle explains the commonest reasons for which the writer would refuse e.
func (d *dialect) obstacle(e *algebra.Expr) error {
	types := append(algebra.TypesOf(e.Args), e.Type)
	for _, t := range types {
		switch {
		case namesObjects(t):
			return fmt.Errorf("would take a value of type %s to mean an object in its own catalog", t)
		case t.OID >= value.FirstUserOID && d.typeNames[t] == "":
			return fmt.Errorf("does not have the type %s", t)
		case t.Collatable && !d.utf8:
			return errEncoding
		}
	}
	if e.Func == nil || e.Func == source.SendForm || e.Func == source.Rank {
		return nil
	}
	return d.forbids(e.Func)
}

// namedColumn returns an expression that is written as a bare name.
func namedColumn(name string, t *value.Type) *algebra.Expr {
	return (&algebra.Column{Name: name, Type: t, Attribute: &algebra.Attribute{Name: name, Type: t}}).Ref()
}

// result writes what the statement selects.
func (w *writer) result(e *algebra.Expr) string {
	var sql string
	switch {
	case e.Func == source.SendForm:
		return w.Expression(e.Args[0]).sql
	case e.Func == source.Rank:
		return "pg_catalog.dense_rank() OVER (ORDER BY " + w.sortable(w.Expression(e.Args[0]), e.Args[0].Type, e.InputCollation).sql + ")"
	case needsColumnList(e):
		sql = "(SELECT ROW(r.*) FROM " + w.Expression(e).sql + " r(" + w.columnList(e.Type.Fields) + "))"
		if e.Func.ReturnsSet {
			sql = "pg_catalog.unnest(ARRAY" + sql + ")"
		}
	default:
		sql = w.Expression(e).sql
	}
	if holdsRecords(e.Type) || e.Type.Category == value.PseudoCategory || e.Func == nil {
		return sql
	}
	// A binary result would be misread if the function had changed since the catalog was read.
	return w.cast(sql, e.Type)
}

// reduce writes an aggregate over the elements of arrays. In a select list, unnest leaves a composite in one piece.
func (w *writer) reduce(e *algebra.Expr) string {
	call := e.WithArgs(slices.Clone(e.Args)...)
	call.Op = algebra.Call
	elements := make([]string, len(e.Args))
	for i, arg := range e.Args {
		name := fmt.Sprint("e", i+1)
		array := w.Expression(arg)
		call.Args[i], elements[i] = namedColumn(name, arg.Type.Element), "pg_catalog.unnest("+array.sql+") AS "+name
		array.sql = name
		if w.inPlan {
			w.Bound[call.Args[i].Column] = array
		}
	}
	return "(SELECT " + w.Expression(call).sql + " FROM (SELECT " + strings.Join(elements, ", ") + ") e)"
}

// needsColumnList reports whether a call returns records whose fields only the query says, as json_to_record does.
func needsColumnList(e *algebra.Expr) bool {
	return e.Op == algebra.Call && isRecord(e.Type) && len(e.Type.Fields) > 0 && len(e.Func.Outputs) == 0 &&
		(isRecord(e.Func.Result) || len(e.Args) > 0 && isRecord(e.Args[0].Type) && e.Args[0].IsNullConst())
}

func (w *writer) columnList(fields []value.Field) string {
	columns := make([]string, len(fields))
	for i, f := range fields {
		name := strings.TrimPrefix(w.cast("", f.Type), "::")
		if algebra.ShownTypmod(f.Type, f.Typmod) != value.NoTypmod {
			name += w.modifier(f.Type, f.Typmod)
		}
		columns[i] = algebra.QuoteName(f.Name) + " " + name
	}
	return strings.Join(columns, ", ")
}

// modifier writes a type modifier. Those of the types of variable length count a header of four bytes.
func (w *writer) modifier(t *value.Type, typmod int32) string {
	switch strings.TrimPrefix(t.Name, "_") {
	case "varchar", "bpchar":
		return fmt.Sprintf("(%d)", typmod-4)
	case "numeric": // the precision, above a signed scale of 11 bits
		return fmt.Sprintf("(%d,%d)", (typmod-4)>>16, (typmod-4)<<21>>21)
	case "bit", "varbit", "time", "timetz", "timestamp", "timestamptz":
		return fmt.Sprintf("(%d)", typmod)
	}
	w.RefuseIf(true, "cannot be given a modifier of type %s", t)
	return ""
}
