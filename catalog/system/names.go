package system

import (
	"cmp"
	"slices"
	"strings"

	"pgsmj/catalog"
	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// searchPath returns the schemas that bare names are looked for in, besides the implicit ones. By default that is all.
func (v *View) searchPath() []string {
	if v.Path.Schemas == nil {
		return append([]string{"public"}, slices.DeleteFunc(v.Catalog.Schemas(), func(name string) bool { return name == "public" })...)
	}
	return slices.DeleteFunc(slices.Clone(v.Path.Schemas), func(name string) bool { return v.schemaNamed(name) == nil })
}

func (v *View) onPath(schema string) bool {
	return schema == "pg_catalog" || schema == catalog.TemporarySchema || slices.Contains(v.Path.Schemas, schema) ||
		v.Path.Schemas == nil && schema != "information_schema"
}

// findsClass reports whether a bare name finds c.
func (v *View) findsClass(c *class) bool {
	if !c.isRelation() {
		return v.onPath(c.schema)
	}
	found, _ := v.Catalog.Outline(catalog.Name{Table: c.name}, v.Path)
	return found != nil && found.OID == c.oid
}

// isVisible is findsClass, but under the default path a name that two sources share hides neither's table from a listing.
func (v *View) isVisible(c *class) bool {
	return v.onPath(c.schema) && (v.Path.Schemas == nil || v.findsClass(c))
}

func (v *View) findsType(t *value.Type) bool {
	found, _ := v.Catalog.Type("", t.Name)
	return found == t && v.onPath(t.Schema)
}

func (v *View) className(c *class) string { return qualifyUnless(v.findsClass(c), c.schema, c.name) }

func qualifyUnless(bare bool, schema, name string) string {
	if bare {
		return algebra.QuoteName(name)
	}
	return algebra.QuoteName(schema) + "." + algebra.QuoteName(name)
}

func (v *View) schemaNamed(name string) *object {
	for s := range each(v, schemas) {
		if s.name == name || name == "pg_temp" && s.name == catalog.TemporarySchema {
			return s
		}
	}
	return nil
}

// Name implements value.Objects.
func (v *View) Name(kind *value.Type, oid value.OID) string {
	switch kind {
	case value.RegType:
		return v.formatType(oid, value.NoTypmod, false)
	case value.RegClass:
		c := findClass(v.directories(), oid)
		if c == nil && oid != 0 {
			c = findClass(v.detailed(), oid)
		}
		if c != nil {
			return v.className(c)
		}
	case value.RegNamespace:
		if s := find(v, schemas, oid); s != nil {
			return algebra.QuoteName(s.name)
		}
	case value.RegRole:
		if name := v.roleWithOID(oid); name != "" {
			return algebra.QuoteName(name)
		}
	case value.RegCollation:
		if c := find(v, collations, oid); c != nil {
			return algebra.QuoteName(c.Name)
		}
	case value.RegOperator:
		if f := find(v, operators, oid); f != nil {
			return v.operatorName(f)
		}
	default:
		if f := find(v, functions, oid); f != nil {
			return v.functionName(f, kind == value.RegProcedure)
		}
	}
	return ""
}

func (v *View) functionName(f *algebra.Function, withArguments bool) string {
	schema := functionSchema(f)
	if !withArguments {
		return qualifyUnless(v.onPath(schema) && len(v.Catalog.Functions("", f.Name)) == 1, schema, f.Name)
	}
	return qualifyUnless(v.onPath(schema), schema, f.Name) + "(" + strings.Join(lists.Map(f.Args, v.typeName), ",") + ")"
}

// Find implements value.Objects.
func (v *View) Find(kind *value.Type, text string) (value.OID, error) {
	switch kind {
	case value.RegType:
		t, _, err := v.ParseType(text)
		if err == nil {
			return t.OID, nil
		}
		if c, _ := v.classNamed(text, v.directories()); c != nil && c.rowType != 0 {
			return c.rowType, nil
		}
		return 0, err
	case value.RegClass:
		c, err := v.classNamed(text, v.directories())
		if err != nil {
			return 0, err
		}
		return c.oid, nil
	case value.RegOperator:
		return v.operatorNamed(text)
	case value.RegProc, value.RegProcedure:
		return v.functionNamed(text, kind == value.RegProcedure)
	}
	name, err := splitName(text)
	switch {
	case err != nil:
		return 0, err
	case kind == value.RegCollation:
		if c := v.Catalog.Collation(name.Table); c != nil {
			return collationOID(v.Catalog, c), nil
		}
		return 0, pgerr.New(pgerr.UndefinedObject, `collation "%s" for encoding "UTF8" does not exist`, name)
	case name.Schema != "":
		return 0, errNameSyntax
	case kind == value.RegRole:
		if err := v.checkRole(name.Table); err != nil {
			return 0, err
		}
		return v.RoleOID(name.Table), nil
	}
	if s := v.schemaNamed(name.Table); s != nil {
		return s.oid, nil
	}
	return 0, definition.NoSchema(name.Table)
}

// classNamed looks for a table or a view in some directories, and then for an index, a sequence or a composite type.
func (v *View) classNamed(text string, tables [2]*directory) (*class, error) {
	name, err := splitName(text)
	if err != nil {
		return nil, err
	}
	table, err := v.Catalog.Outline(name, v.Path)
	if err == nil {
		return findClass(tables, table.OID), v.listingError()
	}
	for _, c := range v.detailed()[0].parts[name.Table] {
		if c.schema == name.Schema || name.Schema == "" && v.onPath(c.schema) {
			return c, nil
		}
	}
	return nil, cmp.Or(v.listingError(), err)
}

func (v *View) functionNamed(text string, withArguments bool) (value.OID, error) {
	written, list, found := strings.Cut(text, "(")
	if withArguments && !found {
		return 0, errNoArguments
	}
	name, err := splitName(written)
	if err != nil {
		return 0, err
	}
	args, err := v.typesNamed(argumentNames(list))
	if err != nil {
		return 0, err
	}
	candidates := lists.Filter(v.Catalog.Functions(name.Schema, name.Table), func(f *algebra.Function) bool {
		return !withArguments || slices.Equal(f.Args, args)
	})
	switch len(candidates) {
	case 0:
		return 0, pgerr.New(pgerr.UndefinedFunction, `function "%s" does not exist`, text)
	case 1:
		return v.Catalog.Listed(candidates[0]).OID, nil
	}
	return 0, pgerr.New(pgerr.AmbiguousFunction, `more than one function named "%s"`, text)
}

// argumentNames splits what follows the left parenthesis of a signature.
func argumentNames(list string) []string {
	return splitList(strings.TrimSuffix(strings.TrimSpace(list), ")"))
}

func (v *View) typesNamed(names []string) ([]*value.Type, error) {
	found := make([]*value.Type, len(names))
	for i, name := range names {
		t, _, err := v.ParseType(name)
		if err != nil {
			return nil, err
		}
		found[i] = t
	}
	return found, nil
}

var (
	errNameSyntax  = pgerr.New(pgerr.InvalidName, "invalid name syntax")
	errNoArguments = pgerr.New(pgerr.InvalidTextRepresentation, "expected a left parenthesis")
)

// splitName reads a name of up to three parts, each of which may be quoted.
func splitName(text string) (catalog.Name, error) {
	var parts []string
	var isQuoted bool
	for rest, more := text, true; more; rest, more = strings.CutPrefix(rest, ".") {
		rest = strings.TrimSpace(rest)
		part := namePart.FindString(rest)
		rest = strings.TrimSpace(rest[len(part):])
		if part == "" || rest != "" && rest[0] != '.' {
			return catalog.Name{}, errNameSyntax
		}
		parts, isQuoted = append(parts, unquote(part)), part[0] == '"'
	}
	name, err := catalog.NameOf(parts)
	name.Unquoted = !isQuoted
	return name, err
}

// unquote returns the name that an identifier stands for. As in PostgreSQL, only ASCII letters are folded.
func unquote(identifier string) string {
	if inner, quoted := strings.CutPrefix(identifier, `"`); quoted {
		return strings.ReplaceAll(inner[:len(inner)-1], `""`, `"`)
	}
	return strings.Map(func(c rune) rune {
		if 'A' <= c && c <= 'Z' {
			return c + 'a' - 'A'
		}
		return c
	}, identifier)
}
