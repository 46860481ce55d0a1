package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// finish gives a new expression its location and its collations.
//
// A COLLATE clause beats a column's collation, which beats the default. Two different clauses are an error at once. Two
// different columns leave no collation, which is an error only where one is needed.
func (b *binder) finish(e *algebra.Expr, location int32) *algebra.Expr {
	var input *collate.Collation
	var explicit, conflict bool
	for _, arg := range e.Args {
		switch own := b.asText(arg); {
		case arg.Explicit && explicit && arg.Collation != input:
			failAt(explicitLocation(arg), pgerr.CollationMismatch,
				`collation mismatch between explicit collations "%s" and "%s"`, input.Name, arg.Collation.Name)
		case arg.Explicit:
			input, explicit, conflict = arg.Collation, true, false
		case explicit || !arg.Type.Collatable:
		case own == nil:
			conflict = true
		case input == nil:
			input = own
		case input.Common(own) == nil:
			conflict = true
		default:
			input = input.Common(own)
		}
	}
	if conflict {
		input = nil
	} else if enum := keptEnum(e); enum != nil && !explicit {
		input = enum
	}
	e.Location, e.Collation, e.Explicit = location, nil, false
	if e.Func != nil {
		e.InputCollation = input
	}
	switch {
	case !e.Type.Collatable:
	case input != nil || conflict:
		e.Collation, e.Explicit = input, explicit
	case e.Type == value.Name || e.Type.Element == value.Name:
		e.Collation = collate.C
	default:
		e.Collation = b.Catalog.DefaultCollation
	}
	return e
}

func explicitLocation(e *algebra.Expr) int32 {
	for _, arg := range e.Args {
		if arg.Explicit && (e.Op != algebra.Relabel || e.Location < 0) {
			return explicitLocation(arg)
		}
	}
	return e.Location
}

// failCollationConflict reports the two columns whose collations left e with none.
func failCollationConflict(e *algebra.Expr) {
	const hint = "You can choose the collation by applying the COLLATE clause to one or both expressions."
	var first *collate.Collation
	e.Walk(func(e *algebra.Expr) {
		switch {
		case e.Op != algebra.ColumnRef || e.Collation == nil || e.Collation.IsDefault() || hasEnumOrder(e):
		case first == nil:
			first = e.Collation
		case first.Common(e.Collation) == nil:
			fail(pgerr.New(pgerr.CollationMismatch, `collation mismatch between implicit collations "%s" and "%s"`,
				first.Name, e.Collation.Name).WithHint(hint).At(e.Location))
		}
	})
	fail(pgerr.New(pgerr.IndeterminateCollation, "could not determine which collation to use for string comparison").
		WithHint("Use the COLLATE clause to set the collation explicitly."))
}

func (b *binder) collate(arg *algebra.Expr, clause *pg.CollateClause) *algebra.Expr {
	if !arg.Type.Collatable && arg.Type != value.Unknown {
		failAt(clause.Location, pgerr.DatatypeMismatch, "collations are not supported by type %s", arg.Type)
	}
	schema, name := b.objectName(clause.Collname, clause.Location)
	collation := b.Catalog.CollationIn(schema, name)
	if collation == nil {
		b.checkSchema(schema, clause.Location)
		failAt(clause.Location, pgerr.UndefinedObject, `collation "%s" for encoding "UTF8" does not exist`, name)
	}
	if collation.Schema != "pg_catalog" {
		b.definitions = append(b.definitions, name)
	}
	e := located(algebra.NewExpr(algebra.Relabel, arg.Type, arg), clause.Location)
	e.Typmod, e.Collation, e.Explicit = arg.Typmod, collation, true
	return e
}

// collationFor is COLLATION FOR (e).
func (b *binder) collationFor(e *algebra.Expr, location int32) *algebra.Expr {
	if !e.Type.Collatable && e.Type != value.Unknown {
		fail(pgerr.New(pgerr.DatatypeMismatch, "collations are not supported by type %s", e.Type))
	}
	name := value.Datum{Null: true}
	if e.Collation != nil {
		name = value.Datum{Bytes: []byte(algebra.QuoteName(b.asText(e).Name))}
	}
	return b.finish(algebra.NewConst(value.Text, name), location)
}
