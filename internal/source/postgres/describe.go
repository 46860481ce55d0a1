package postgres

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"pgsmj/catalog"
	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// describeSQL returns all of the catalog but its tables, as one JSON document.
//
//go:embed describe.sql
var describeSQL string

const (
	pageSize = 8192
	// tidRangeVersion is the first that reads a range of ctids without scanning the whole table.
	tidRangeVersion = 140000
	defaultOID      = 100 // of the collation "default"
)

// The documents that describeSQL and tablesSQL return.
type (
	databaseInfo struct {
		Version    int
		Encoding   string
		CanExport  bool
		Isolation  string // of a transaction that names none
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
		Tables     []tableInfo // of a catalog that is read whole

		SchemaNames    map[value.OID]string
		UsedCollations []value.OID // by some table's columns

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
		Table                  value.OID // whose row type it is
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
		Locked             bool // so that its expressions, indexes and constraints are missing
		Version            version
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
	before := detailsOf(last)
	now, err := s.stampNow(ctx, before.rowTypeTables())
	if err != nil {
		return nil, err
	}
	altered, err := before.checkUsed(ctx, now.Snapshot)
	if err != nil {
		return nil, err
	}
	s.pool.Failing.Store(false)
	if len(altered) == 0 && !before.isOutgrown() && !s.stamp.isOutdatedBy(now) {
		if now.Estimates == s.stamp.Estimates {
			s.stamp.Snapshot = now.Snapshot
		}
		return trimmed(last), nil
	}
	var found *contents
	if now.Large {
		found, err = s.readOutlines(ctx, registry, now, before, altered)
	} else {
		found, err = s.readWhole(ctx)
	}
	if err != nil {
		return nil, err
	}
	l, err := s.load(ctx, registry, found)
	if err != nil {
		return nil, err
	}
	if now.Large {
		l.description.Details = newDetails(l, now, before)
	}
	now.took = time.Since(now.readAt)
	s.stamp = now
	if slices.ContainsFunc(l.info.Tables, func(t tableInfo) bool { return t.Locked }) {
		s.stamp = stamp{}
	}
	s.dialect.Store(l.dialect)
	return trimmed(l.description), nil
}

// contents is what a reading has found.
type contents struct {
	info     databaseInfo
	outlines []*algebra.Table // in place of info.Tables
}

// describeQuery looks for the types and collations of the relations in some buckets. Those of the rest have the known types.
func describeQuery(in buckets, knownTypes []value.OID) catalogQuery {
	return catalogQuery{sql: fmt.Sprintf(describeSQL, in.ofAttributes(), oidArray(knownTypes))}
}

func (s *Source) readWhole(ctx context.Context) (*contents, error) {
	results, err := s.readCatalog(ctx, describeQuery(allBuckets, nil), tablesQuery("true", false))
	if err != nil {
		return nil, err
	}
	found := new(contents)
	if err := json.Unmarshal([]byte(results[0][0]), &found.info); err != nil {
		return nil, err
	}
	err = json.Unmarshal([]byte("["+strings.Join(results[1], ",")+"]"), &found.info.Tables)
	return found, err
}

func (s *Source) load(ctx context.Context, registry *catalog.Registry, found *contents) (*loader, error) {
	info := &found.info
	l := &loader{
		source: s, registry: registry, info: info, dialect: newDialect(s.name, info, &prober{source: s}),
		description: &catalog.Description{Schemas: info.Schemas, Tables: found.outlines, Notes: catalog.Notes{
			SchemaComments: info.SchemaComments, Comments: map[value.OID]string{}, Domains: map[value.OID]*catalog.Domain{},
		}},
		types:      map[value.OID]*typeInfo{},
		collations: map[value.OID]*collate.Collation{},
	}
	if err := l.loadCollations(ctx); err != nil {
		return nil, err
	}
	l.calls = newCallGraph(info, found.outlines)
	l.loadTypes()
	l.loadFunctions()
	l.calls = nil // It is large, and details keep the loader.
	for i := range info.Tables {
		l.description.Tables = append(l.description.Tables, l.table(&info.Tables[i]))
	}
	return l, nil
}

// loader turns the documents into a description and a dialect.
type loader struct {
	source      *Source
	registry    *catalog.Registry
	info        *databaseInfo
	description *catalog.Description
	dialect     *dialect
	calls       *callGraph
	types       map[value.OID]*typeInfo
	collations  map[value.OID]*collate.Collation
	probed      map[value.OID]bool // the collations that are ready for columns to have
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
	if info.Domain == nil || l.calls.types[info.OID] == nil {
		return ""
	}
	return cmp.Or(l.calls.digest(l.calls.types[info.OID]), l.source.name)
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
