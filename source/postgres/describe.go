package postgres

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"pgsmj/algebra"
	"pgsmj/catalog"
	"pgsmj/catalog/builtin"
	"pgsmj/value"
	"pgsmj/value/collate"
)

// describeSQL returns the whole catalog as one JSON document, and so from one snapshot.
//
//go:embed describe.sql
var describeSQL string

const (
	pageSize = 8192
	// tidRangeVersion is the first that reads a range of ctids without scanning the whole table.
	tidRangeVersion = 140000
	defaultOID      = 100 // of the collation "default"
)

// The document that describeSQL returns.
type (
	databaseInfo struct {
		Version    int
		Encoding   string
		CanExport  bool
		Isolation  string // of a transaction that names none
		Partial    bool   // some definitions are missing
		Functions  []value.OID
		Schemas    []string
		Collations []collationInfo
		Types      []typeInfo
		Tables     []tableInfo

		OwnFunctions []functionInfo
		Operators    []operatorInfo
		Casts        []castInfo

		SchemaComments                 map[string]string
		TypeComments, FunctionComments map[value.OID]string
	}
	collationInfo struct {
		OID                            value.OID
		Schema, Name                   string
		Provider, Locale, Ctype, Rules string
		Deterministic                  bool
	}
	typeInfo struct {
		OID                    value.OID
		Schema, Name, Category string
		Size                   int16
		Collatable             bool
		ArrayOf, Element, Base value.OID
		Typmod                 int32
		Delimiter              string
		Domain                 *catalog.Domain
		Labels                 []string
		Fields                 []columnInfo
	}
	tableInfo struct {
		OID                value.OID
		Schema, Name, Kind string
		Partition          bool
		Inherited          bool
		Selectable, Heap   bool
		Visible            bool // some of it may be read
		Secured            bool // by row
		Rows               float64
		Pages              int64
		PrimaryKey         []int16
		Columns            []columnInfo
		Analyzed           bool
		Comment            string
		Indexes            []indexInfo
		Constraints        []*algebra.Constraint
	}
	indexInfo struct {
		algebra.Index
		Stored []columnInfo
	}
	columnInfo struct {
		Name            string
		Number          int16
		Type, Collation value.OID
		Typmod          int32
		NotNull         bool
		Distinct, Nulls float64
		Width           int
		Frequent        []string

		Default, PrettyDefault, Comment, Identity, Generated string
		Sequence                                             *algebra.Sequence
	}
)

// Describe implements catalog.Loader. Calls must not overlap.
func (s *Source) Describe(ctx context.Context, registry *catalog.Registry, last *catalog.Description) (*catalog.Description, error) {
	if last == nil {
		s.stamp = stamp{}
	}
	var info databaseInfo
	var now stamp
	var changed bool
	err := s.pool.Borrow(ctx, func(c *conn) (err error) {
		if now, changed, err = s.stamp.stampNow(ctx, c); !changed {
			return err
		}
		got, err := c.exchange(ctx, describeSQL)
		if err != nil {
			return err
		}
		return json.Unmarshal([]byte(got.rows[0][0]), &info)
	})
	if err != nil {
		return nil, s.translate(ctx, err)
	}
	s.pool.Failing.Store(false)
	if s.stamp = now; !changed {
		return last, nil
	}
	if s.stamp.took = time.Since(now.readAt); info.Partial {
		s.stamp = stamp{}
	}
	l := &loader{
		source: s, registry: registry, info: &info, dialect: newDialect(s.name, &info),
		description: &catalog.Description{Schemas: info.Schemas, Notes: catalog.Notes{
			SchemaComments: info.SchemaComments, Comments: map[value.OID]string{}, Domains: map[value.OID]*catalog.Domain{},
		}},
		types:      map[value.OID]*typeInfo{},
		collations: map[value.OID]*collate.Collation{},
	}
	l.loadCollations()
	l.loadTypes()
	l.loadFunctions()
	for i := range info.Tables {
		l.description.Tables = append(l.description.Tables, l.table(&info.Tables[i]))
	}
	s.dialect.Store(l.dialect)
	return l.description, nil
}

// loader turns the document into a description and a dialect.
type loader struct {
	source      *Source
	registry    *catalog.Registry
	info        *databaseInfo
	description *catalog.Description
	dialect     *dialect
	types       map[value.OID]*typeInfo
	collations  map[value.OID]*collate.Collation
}

func (l *loader) loadCollations() {
	for _, info := range l.info.Collations {
		spec := collate.Spec{
			Provider: collate.Provider(info.Provider[0]), Locale: info.Locale, Rules: info.Rules, Nondeterministic: !info.Deterministic,
		}
		if spec.Provider == collate.Libc {
			spec.Locale, spec.Ctype = inUTF8(info.Locale), inUTF8(info.Ctype)
		}
		name := qualified(info.Schema, info.Name)
		c := &collate.Collation{Spec: spec, Schema: info.Schema, Name: info.Name}
		if l.dialect.utf8 { // Another encoding cannot hold the probes.
			c.Reference = func(probes []string) ([]string, error) { return l.source.sortText(name, probes) }
		}
		c = l.registry.Collation(c)
		l.collations[info.OID], l.description.Collations = c, append(l.description.Collations, c)
		if info.OID == defaultOID {
			l.dialect.defaultCollation, l.dialect.sharesDefault = spec, spec == c.Spec
		}
		if l.dialect.collationNames[spec] == "" || info.OID == defaultOID {
			l.dialect.collationNames[spec] = name
		}
	}
}

// inUTF8 names the form of a libc locale that is for UTF-8, which is what pgsmj's text is whatever a source's encoding.
// It also gives en_US.utf8 and en_US.UTF-8 one spelling, so that they are known for one collation.
func inUTF8(locale string) string {
	if locale == "C" || locale == "POSIX" {
		return locale
	}
	locale, modifier, _ := strings.Cut(locale, "@")
	language, _, _ := strings.Cut(locale, ".")
	if modifier == "" || modifier == "euro" { // which only chooses an encoding
		return language + ".UTF-8"
	}
	return language + ".UTF-8@" + modifier
}

// sortText has the source sort some strings under one of its collations.
func (s *Source) sortText(collation string, texts []string) (sorted []string, err error) {
	if s.pool.Closed() {
		return nil, collate.ErrNoReference
	}
	ctx, cancel := context.WithTimeout(context.Background(), defaultConnectTimeout)
	defer cancel()
	list, err := json.Marshal(texts)
	if err != nil {
		return nil, err
	}
	err = s.pool.Borrow(ctx, func(c *conn) error {
		query := "SELECT s FROM pg_catalog.json_array_elements_text($1) s ORDER BY s COLLATE " + collation
		result := c.ExecParams(ctx, query, [][]byte{list}, nil, nil, nil).Read()
		for _, row := range result.Rows {
			sorted = append(sorted, string(row[0]))
		}
		return result.Err
	})
	return sorted, s.translate(context.Background(), err)
}

func (l *loader) loadTypes() {
	for i, info := range l.info.Types {
		l.types[info.OID] = &l.info.Types[i]
	}
	for _, info := range l.info.Types {
		l.typeOf(info.OID)
	}
}

// typeOf returns the type that has an OID at the source.
func (l *loader) typeOf(oid value.OID) *value.Type {
	if t := l.dialect.typeWithOID(oid); t != nil || oid == 0 {
		return t
	}
	info := l.types[oid]
	if info == nil {
		info = &typeInfo{Name: fmt.Sprintf("type%d", oid), Category: "U", Size: -1} // a field of a system catalog's row
	}
	var t *value.Type
	if info.ArrayOf != 0 {
		t = l.typeOf(info.ArrayOf).Array
	} else {
		t = l.registry.Type(l.newType(info))
		l.description.Types = append(l.description.Types, t)
		l.description.Notes.Comments[t.OID], l.description.Notes.Domains[t.OID] = l.info.TypeComments[oid], info.Domain
	}
	l.dialect.types[oid], l.dialect.typeNames[t] = t, qualified(info.Schema, info.Name)
	return t
}

func (l *loader) newType(info *typeInfo) *value.Type {
	t := &value.Type{
		Schema: catalog.SchemaName(l.source.name, info.Schema), Name: info.Name, SQLName: algebra.QuoteName(info.Name),
		Size: info.Size, Category: value.Category(info.Category[0]), Collatable: info.Collatable,
		Element: l.typeOf(info.Element), Labels: info.Labels,
	}
	if info.Delimiter != "" {
		t.Delimiter = info.Delimiter[0]
	}
	if info.Base != 0 {
		base, typmod := l.baseOf(info.Base, info.Typmod)
		t.Base, t.BaseTypmod = l.typeOf(base), typmod
	}
	for _, f := range info.Fields {
		t.Fields = append(t.Fields, value.Field{Name: f.Name, Type: l.typeOf(f.Type), Typmod: f.Typmod, Collation: l.collations[f.Collation]})
	}
	return t
}

// baseOf looks through domains. PostgreSQL does the same when it describes a result, and when it picks an operator.
func (l *loader) baseOf(oid value.OID, typmod int32) (value.OID, int32) {
	for info := l.types[oid]; info != nil && info.Base != 0; info = l.types[oid] {
		oid, typmod = info.Base, info.Typmod
	}
	return oid, typmod
}

func (d *dialect) typeWithOID(oid value.OID) *value.Type {
	return cmp.Or(foreignReferences[oid], builtin.TypeWithOID(oid), d.types[oid])
}

// foreignReferences stand for regclass and the like in a source's columns. Their OIDs mean nothing in pgsmj's catalog, so
// they pass through as the source's text.
var foreignReferences = func() map[value.OID]*value.Type {
	twins := map[value.OID]*value.Type{}
	for _, t := range value.NativeTypes() {
		if t.IsOID() && t != value.ObjectID {
			twin, array := *t, *t.Array
			twin.Codec, twin.Layout, twin.Array, array.Element = nil, value.BytesLayout, &array, &twin
			value.DefineArray(&array)
			twins[twin.OID], twins[array.OID] = &twin, &array
		}
	}
	return twins
}()
