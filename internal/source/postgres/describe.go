package postgres

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"pgsmj/catalog"
	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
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
		KnowsLag   bool   // it can say how far a standby is behind
		Extensions []string
		SearchPath string // the role's
		TextSearch string // the role's default_text_search_config
		Monetary   string // the role's lc_monetary
		MoneyScale int    // the decimals that money has under it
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
		Selectable, Heap   bool
		Visible            bool // some of it may be read
		Secured            bool // by row
		Parent, Child      bool // by inheritance or partitioning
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

// Describe implements catalog.Source. Calls must not overlap.
func (s *Source) Describe(ctx context.Context, registry *catalog.Registry, last *catalog.Description) (*catalog.Description, error) {
	if last == nil {
		s.stamp = stamp{}
	}
	var info databaseInfo
	var now stamp
	var changed bool
	err := s.pool.Borrow(ctx, func(c *conn) (err error) {
		now, changed, err = s.stamp.stampNow(ctx, c)
		if !changed {
			return err
		}
		document, err := c.readCatalog(ctx)
		if err != nil {
			return err
		}
		return json.Unmarshal(document, &info)
	})
	if err != nil {
		return nil, s.translate(ctx, err)
	}
	s.pool.Failing.Store(false)
	if !changed {
		s.stamp = now
		return last, nil
	}
	l := &loader{
		source: s, registry: registry, info: &info, dialect: newDialect(s.name, &info, &prober{source: s}),
		description: &catalog.Description{Schemas: info.Schemas, Notes: catalog.Notes{
			SchemaComments: info.SchemaComments, Comments: map[value.OID]string{}, Domains: map[value.OID]*catalog.Domain{},
		}},
		calls:      newCallGraph(&info),
		types:      map[value.OID]*typeInfo{},
		collations: map[value.OID]*collate.Collation{},
	}
	if err := l.loadCollations(ctx); err != nil {
		return nil, err
	}
	l.loadTypes()
	l.loadFunctions()
	for i := range info.Tables {
		l.description.Tables = append(l.description.Tables, l.table(&info.Tables[i]))
	}
	now.took = time.Since(now.readAt)
	s.stamp = now
	if info.Partial {
		s.stamp = stamp{}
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
	calls       *callGraph
	types       map[value.OID]*typeInfo
	collations  map[value.OID]*collate.Collation
}

func (l *loader) loadTypes() {
	for i, info := range l.info.Types {
		l.types[info.OID] = &l.info.Types[i]
	}
	// Of two types that are alike, the first stands for those of other sources, so every source must take them in one order.
	rank := func(info typeInfo) int64 { return value.Truth(info.Schema != "public") }
	bySchema := func(a, b typeInfo) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Schema, b.Schema)) }
	for _, info := range slices.SortedStableFunc(slices.Values(l.info.Types), bySchema) {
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
		t = l.registry.Type(l.newType(info), l.constraints(info))
		if l.dialect.typeNames[t] != "" { // The source has an identical type in another schema, and tells the two apart.
			t = l.registry.Type(l.newType(info), l.constraints(info)+info.Schema)
		}
		l.description.Types = append(l.description.Types, catalog.Type{Type: t, RemoteSchema: info.Schema})
		l.description.Notes.Comments[t.OID], l.description.Notes.Domains[t.OID] = l.info.TypeComments[oid], info.Domain
	}
	l.dialect.types[oid], l.dialect.typeNames[t] = t, qualified(info.Schema, info.Name)
	return t
}

// constraints returns text that two sources' domains share only if they accept the same values. It is empty for other types.
func (l *loader) constraints(info *typeInfo) string {
	definition := l.calls.types[info.OID]
	if info.Domain == nil || definition == nil {
		return ""
	}
	return cmp.Or(l.calls.digest(definition), l.source.name)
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
	byOID := map[value.OID]*value.Type{}
	for _, t := range value.NativeTypes() {
		if t.IsOID() && t != value.ObjectID {
			opaque, array := *t, *t.Array
			opaque.Codec, opaque.Layout = nil, value.BytesLayout
			opaque.Array, array.Element = &array, &opaque
			value.DefineArray(&array)
			byOID[opaque.OID], byOID[array.OID] = &opaque, &array
		}
	}
	return byOID
}()
