package postgres

import (
	"cmp"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

var defaultName = qualified("pg_catalog", "default")

// namedCollation is one of the source's. Two that behave alike still conflict there.
type namedCollation struct {
	collate.Spec
	name string
}

// derive returns the collation that the source gives a call with these arguments.
func (w *writer) derive(args []fragment) (namedCollation, strength) {
	derived := fragment{collation: namedCollation{Spec: w.defaultCollation}, strength: byDefault}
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

// classifying is the built-in functions that ask what case or class a character has, besides those whose names start with regexp_.
var classifying = []string{"lower", "upper", "initcap", "~~*", "!~~*", "~", "!~", "~*", "!~*", "to_char"}

// classifies reports whether a call may ask that. A source's own function may, unless it is an extension's.
func classifies(e *algebra.Expr) bool {
	switch f := e.Func; {
	case f.Schema != "":
		return f.Extension == ""
	case f.Name == "substring":
		return f.Args[1] == value.Text
	default:
		return slices.Contains(classifying, f.Name) || strings.HasPrefix(f.Name, "regexp_")
	}
}

// collate adds COLLATE clauses to a call's arguments if the source would otherwise use another collation than we do.
func (w *writer) collate(e *algebra.Expr, args []fragment) {
	if !slices.ContainsFunc(args, func(arg fragment) bool { return arg.strength != notText }) {
		return
	}
	w.RefuseIf(w.lacksUnicode(e.InputCollation) && classifies(e), `does not have the collation "pg_c_utf8"`)
	blind := e.Func.Schema == "" && slices.Contains(blindToCollation, e.Func.Name) && !classifies(e) &&
		(!w.countsBytes || slices.Contains(blindToCharacters, e.Func.Name))
	if e.Aggregation != nil && e.Op != algebra.Reduce {
		w.collateAggregate(e, args)
		return
	}
	w.collateAs(e.InputCollation, blind, args)
}

// lacksUnicode reports whether c is like pg_c_utf8, which came with PostgreSQL 17, and the source has none such.
func (w *writer) lacksUnicode(c *collate.Collation) bool {
	return c != nil && c.Spec == collate.Unicode && w.collationNames[c.Spec] == ""
}

// collateAggregate is collate for a call whose terms of ORDER BY each have a collation of their own.
func (w *writer) collateAggregate(e *algebra.Expr, args []fragment) {
	a := e.Aggregation
	blind := e.Func.Schema == "" && !e.Func.OrderedSet && !slices.Contains([]string{"min", "max"}, e.Func.Name)
	if own := args[:a.Arguments]; !blind || a.Distinct {
		w.collateAs(e.InputCollation, e.Func.Name == "count", own)
	}
	for i, term := range e.OrderValues() {
		args[a.Arguments+i] = w.sortable(args[a.Arguments+i], term.Type, term.Collation)
	}
}

// sortable returns a value in a form that the source orders as pgsmj would.
func (w *writer) sortable(f fragment, t *value.Type, collation *collate.Collation) fragment {
	w.RefuseIf(!t.Orderable() || w.ordersOtherwise(t), "might order %s otherwise", t)
	list := []fragment{f}
	w.collateAs(collation, false, list)
	return list[0]
}

// groupable is sortable for a value that is only compared for equality.
func (w *writer) groupable(f fragment, t *value.Type, collation *collate.Collation) fragment {
	w.RefuseIf(!t.Orderable() || t.Holds((*value.Type).FromExtension) && !w.sharesDefault, "might compare %s otherwise", t)
	list := []fragment{f}
	w.collateAs(collation, true, list)
	return list[0]
}

// collateAs makes the source use a collation for some values. If blind, any deterministic one is as good as another.
func (w *writer) collateAs(collation *collate.Collation, blind bool, args []fragment) {
	if !slices.ContainsFunc(args, func(arg fragment) bool { return arg.strength != notText }) {
		return
	}
	w.RefuseIf(!w.utf8 && !blind, "%w", errEncoding)
	if collation == nil {
		w.RefuseIf(true, "cannot tell which collation to use")
		return
	}
	if w.lacksUnicode(collation) { // The order is the same.
		collation = collate.C
	}
	wanted := collation.Spec
	derived, strength := w.derive(args)
	anyOrder := blind && !wanted.Nondeterministic
	if strength != conflicted && anyOrder && !derived.Nondeterministic {
		return
	}
	if strength != conflicted && derived.Spec == wanted && w.sortsLike(cmp.Or(derived.name, defaultName), collation) {
		return
	}
	name := w.collationNames[wanted]
	w.RefuseIf(name == "", "does not have the collation %q", collation.Name)
	w.RefuseIf(name != "" && !anyOrder && !w.sortsLike(name, collation), "sorts text otherwise under the collation %q", collation.Name)
	for i, arg := range args {
		if arg.strength != notText {
			args[i] = fragment{sql: "(" + arg.sql + " COLLATE " + name + ")", collation: namedCollation{wanted, name}, strength: particular}
		}
	}
}
