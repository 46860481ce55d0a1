package postgres

import (
	"fmt"
	"slices"
	"strings"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// A plan relies on what the catalog said of its tables, which may have changed since. So each statement has the source test those
// facts, under the statement's own locks. If one has changed, the catalog is read again and the statement is planned again.

// checkColumns compares a table, as the source describes it under our lock, with the catalog. Rows are read by the catalog's types, so a
// change would otherwise be misread.
func checkColumns(table *algebra.Table, fields []field) error {
	same := slices.EqualFunc(table.Attributes, fields, func(a *algebra.Attribute, f field) bool {
		return f == field{name: a.Name, typ: a.RemoteType, typmod: a.Typmod}
	})
	if same {
		return nil
	}
	return source.ColumnsChanged(table)
}

// assumptions returns conditions that hold while a table's row security, and the collations and enums of the columns that some
// queries name, are as the catalog has them. They read no table, so they cost a lookup little.
func (d *dialect) assumptions(table *algebra.Table, queries []*source.Query) []string {
	conditions := []string{fmt.Sprintf("pg_catalog.row_security_active(%s) = %t", oidOf(table), table.Secured)}
	queries = lists.Filter(queries, func(query *source.Query) bool { return slices.Contains(query.Tables, table) })
	for _, a := range table.Attributes {
		name := algebra.QuoteName(a.Name)
		if !slices.ContainsFunc(queries, func(query *source.Query) bool { return strings.Contains(query.SQL, name) }) {
			continue
		}
		if c := a.Collation; c != nil {
			conditions = append(conditions, fmt.Sprintf(sameCollationSQL, tableName(table), name, qualified(c.Schema, c.Name)))
		}
		a.Type.Holds(func(part *value.Type) bool {
			if enum := d.typeNames[part]; enum != "" && part.Category == value.EnumCategory && part.Base == nil {
				conditions = append(conditions, fmt.Sprintf(sameLabelsSQL, enum, literals(part.Labels)))
			}
			return false
		})
	}
	return conditions
}

const (
	sameCollationSQL = "pg_catalog.pg_collation_for((NULL::%s).%s) = pg_catalog.pg_collation_for(NULL::pg_catalog.text COLLATE %s)"
	sameLabelsSQL    = "pg_catalog.array_eq(pg_catalog.enum_range(NULL::%s)::pg_catalog.text[], ARRAY[%s]::pg_catalog.text[])"
)

func literals(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = literal(text)
	}
	return strings.Join(quoted, ", ")
}

// structureSQL returns a condition that holds while a table is of the same kind, and its primary key, if it has one, is still a key.
func structureSQL(table *algebra.Table) string {
	condition := "c.oid = " + oidOf(table) + " AND relkind = " + literal(table.RemoteKind)
	if len(table.PrimaryKey) > 0 {
		numbers := make([]string, len(table.PrimaryKey))
		for i, a := range table.PrimaryKey {
			numbers[i] = fmt.Sprint(a.Number)
		}
		condition += ` AND EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = c.oid AND contype = 'p' AND NOT condeferrable
  AND pg_catalog.arraycontained(conkey, '{` + strings.Join(numbers, ",") + `}'))`
	}
	if !table.Partitioned && !table.Inherited {
		condition += " AND NOT (relhassubclass AND EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhparent = c.oid))"
	}
	return "EXISTS (SELECT FROM pg_catalog.pg_class c WHERE " + condition + ")"
}

// mismatchClasses are those of the errors that a statement gets if a table, a column, a grant or an enum's label is gone, or a column
// has another type.
var mismatchClasses = []string{"0A", "3F", "42", string(pgerr.InvalidTextRepresentation)}

// staleIfMismatch marks the error of planning a statement, if a newer catalog may put it right.
func staleIfMismatch(err error) error {
	code := string(pgerr.From(err).Code)
	if slices.ContainsFunc(mismatchClasses, func(class string) bool { return strings.HasPrefix(code, class) }) {
		return fmt.Errorf("%w: %w", source.ErrStale, err)
	}
	return err
}
