package postgres

import (
	"slices"
	"strings"
	"unicode"

	"pgsmj/algebra"
	"pgsmj/value"
	"pgsmj/value/collate"
	"pgsmj/value/datetime"
)

// writer writes expressions as SQL that the source resolves to the same functions, types and collations.
// Every fragment is self-contained: a name, a literal, a call, or in parentheses.
type writer struct {
	*dialect
	refused bool // something was written that must not be sent
}

// fragment is SQL, and the collation that the source will derive for it.
type fragment struct {
	sql       string
	collation collate.Spec
	strength  strength
}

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

func texts(fragments []fragment) []string {
	sqls := make([]string, len(fragments))
	for i, f := range fragments {
		sqls[i] = f.sql
	}
	return sqls
}

func (w *writer) writeAll(exprs []*algebra.Expr) []fragment {
	fragments := make([]fragment, len(exprs))
	for i, e := range exprs {
		fragments[i] = w.write(e)
	}
	return fragments
}

func (w *writer) write(e *algebra.Expr) fragment {
	switch e.Op {
	case algebra.With:
		w.refused = w.refused || e.Args[0].IsVolatile()
		return w.write(e.Body())
	case algebra.ColumnRef:
		if a := e.Column.Attribute; a == nil {
			w.refused = true
		} else if a.Collation != nil && !a.Collation.IsDefault() {
			return fragment{algebra.QuoteName(a.Name), a.RemoteCollation, particular}
		}
	}
	args := w.writeAll(e.Args)
	if e.Func != nil {
		w.refused = w.refused || !w.allows(e.Func) || mayResolveOtherwise(e) || w.mayOrderOtherwise(e)
		w.collate(e, args)
	}
	result := fragment{sql: w.compose(e, texts(args))}
	if e.Type.Collatable {
		result.collation, result.strength = w.derive(args)
		if e.Op == algebra.Field && e.Collation != nil && !e.Collation.IsDefault() {
			result.collation, result.strength = e.Collation.Spec, particular
		}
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
	case algebra.ColumnRef:
		if e.Column.Attribute != nil {
			return algebra.QuoteName(e.Column.Attribute.Name)
		}
	case algebra.Const:
		return w.constant(e)
	case algebra.Call:
		return w.call(e, args)
	case algebra.Relabel:
		if e.Type == e.Args[0].Type {
			return args[0]
		}
		return w.cast(args[0], e.Type)
	case algebra.ConvertIO:
		// What text reads as differs between versions, so the source only parses what pgsmj cannot.
		w.refused = w.refused || e.Type.ReadsInput() && e.Type.Category != value.StringCategory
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
		if sql, known := algebra.Syntax(e, args); known {
			return sql
		}
	}
	w.refused = true
	return ""
}

func (w *writer) constant(e *algebra.Expr) string {
	if e.Value.Null {
		return w.cast("NULL", e.Type)
	}
	text := e.Text(portable)
	// A source in another encoding fails on a character that it lacks, where the filter would only be false.
	w.refused = w.refused || !w.utf8 && strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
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
		w.refused = true
	case to.OID >= value.FirstUserOID:
		w.refused = w.refused || name == ""
	case to == value.Char || to.Name == "bit": // As keywords, these have a length of one.
		name = `"` + to.Name + `"`
	default:
		name = to.Name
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

// derive returns the collation that the source gives a call with these arguments.
func (w *writer) derive(args []fragment) (collate.Spec, strength) {
	derived := fragment{collation: w.defaultCollation, strength: byDefault}
	for _, arg := range args {
		switch {
		case arg.strength > derived.strength:
			derived = arg
		case arg.strength == particular && arg.collation != derived.collation:
			derived.strength = conflicted
		}
	}
	return derived.collation, derived.strength
}

// blindToCollation is the functions that work alike under every deterministic collation and encoding. Giving them a
// COLLATE clause would only cost the source its index.
var blindToCollation = []string{
	"=", "<>", "~~", "!~~", "||", "^@", "text", "bpchar", "varchar", "name", "like_escape", "length", "char_length",
	"substr", "substring", "left", "right", "btrim", "ltrim", "rtrim", "replace", "position", "strpos", "starts_with",
	"split_part", "concat", "concat_ws", "date_trunc", "date_part", "extract", "timezone", "->", "->>", "#>", "#>>", "?",
}

// blindToCharacters is those of them that also work alike where each byte of UTF-8 text is taken for a character.
var blindToCharacters = []string{"=", "<>", "||", "^@", "text", "starts_with"}

// collate adds COLLATE clauses to a call's arguments if the source would otherwise use another collation than we do.
func (w *writer) collate(e *algebra.Expr, args []fragment) {
	if !slices.ContainsFunc(args, func(arg fragment) bool { return arg.strength != notText }) {
		return
	}
	blind := e.Func.Schema == "" && slices.Contains(blindToCollation, e.Func.Name) &&
		(!w.countsBytes || slices.Contains(blindToCharacters, e.Func.Name))
	if e.InputCollation == nil || !w.utf8 && !blind {
		w.refused = true
		return
	}
	wanted := e.InputCollation.Spec
	derived, strength := w.derive(args)
	if strength != conflicted && (derived == wanted || blind && !derived.Nondeterministic && !wanted.Nondeterministic) {
		return
	}
	name := w.collationNames[wanted]
	w.refused = w.refused || name == ""
	for i, arg := range args {
		if arg.strength != notText {
			args[i] = fragment{"(" + arg.sql + " COLLATE " + name + ")", wanted, particular}
		}
	}
}
