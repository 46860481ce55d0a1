package postgres

import (
	"cmp"
	"context"
	_ "embed" // for outlinesSQL
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/lists"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

//go:embed describe_outlines.sql
var outlinesSQL string

const (
	// maxTables bounds the memory of a source's outlines, at about 600 bytes each.
	maxTables = 500_000
	// bucketCount is a prime, since tables that are alike have their OIDs at even steps.
	bucketCount = 251
)

// buckets is a set of relations, each of which is in the bucket that the remainder of its OID numbers. The stamp has a digest of each
// bucket, so that after a change only a small part of a large catalog is read again.
type buckets map[int]bool

// allBuckets stands for every relation.
var allBuckets buckets

func bucketOf(relation value.OID) int { return int(relation % bucketCount) }

func changedBuckets(last, now stamp) buckets {
	changed := buckets{}
	for bucket := range bucketCount {
		if last.Buckets[bucket] != now.Buckets[bucket] {
			changed[bucket] = true
		}
	}
	return changed
}

// ofClasses returns the set as a condition on pg_class.
func (b buckets) ofClasses() string {
	if b == nil {
		return "true"
	}
	numbers := lists.Map(slices.Sorted(maps.Keys(b)), func(bucket int) string { return fmt.Sprint(bucket) })
	return fmt.Sprintf("oid::int8 %% %d = ANY ('{%s}')", bucketCount, strings.Join(numbers, ","))
}

// ofAttributes returns the set as a condition on pg_attribute.
func (b buckets) ofAttributes() string {
	if b == nil {
		return fmt.Sprint("attrelid >= ", value.FirstUserOID)
	}
	return fmt.Sprintf("attrelid = ANY (ARRAY(SELECT oid FROM pg_class WHERE oid >= %d AND %s))", value.FirstUserOID, b.ofClasses())
}

func outlinesQuery(in buckets) catalogQuery {
	return catalogQuery{sql: fmt.Sprintf(outlinesSQL, in.ofAttributes(), in.ofClasses())}
}

// readOutlines reads a large catalog, or what it can tell has changed since before, which may be nil. That includes the altered relations.
func (s *Source) readOutlines(ctx context.Context, registry *catalog.Registry, now stamp, before *details, altered []value.OID) (*contents, error) {
	if now.Tables > maxTables {
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "source %q has %d tables and views, and the limit is %d", s.name, now.Tables, maxTables)
	}
	if before != nil && before.stamp.Definitions == now.Definitions && !before.isOutgrown() {
		changed := changedBuckets(before.stamp, now)
		for _, relation := range altered {
			changed[bucketOf(relation)] = true
		}
		if found, err := before.readChanges(ctx, now, changed); found != nil || err != nil {
			return found, err
		}
	}
	results, err := s.readCatalog(ctx, describeQuery(allBuckets, nil), outlinesQuery(allBuckets))
	if err != nil {
		return nil, err
	}
	var known []*algebra.Table
	if before != nil {
		known = before.description.Tables
	}
	return s.outlined(registry, results[0][0], results[1], nil, known)
}

// readChanges reads some buckets again. It returns nil if others have changed since now: a table could then be missed, or seen twice.
func (d *details) readChanges(ctx context.Context, now stamp, changed buckets) (*contents, error) {
	knownTypes := lists.Map(d.info.Types, func(t typeInfo) value.OID { return t.OID })
	results, err := d.source.readCatalog(ctx, describeQuery(changed, knownTypes), outlinesQuery(changed), stampQuery(now, d.rowTypeTables()))
	if err != nil {
		return nil, err
	}
	latest, err := now.next(results[2][0])
	if err != nil || latest.Definitions != now.Definitions {
		return nil, err
	}
	for bucket := range changedBuckets(now, latest) {
		if !changed[bucket] {
			return nil, nil
		}
	}
	kept := make([]*algebra.Table, 0, len(d.description.Tables)+len(results[1]))
	var known []*algebra.Table
	for _, table := range d.description.Tables {
		if changed[bucketOf(table.RemoteOID)] {
			known = append(known, table)
		} else {
			kept = append(kept, table)
		}
	}
	found, err := d.source.outlined(d.registry, results[0][0], results[1], kept, known)
	if err != nil {
		return nil, err
	}
	collations := slices.Concat(found.info.UsedCollations, d.info.UsedCollations)
	found.info.UsedCollations = slices.Compact(slices.Sorted(slices.Values(collations)))
	return found, nil
}

// outlined adds to tables those of outlinesSQL's lines, and sorts them. It reuses the known ones that are the same.
func (s *Source) outlined(registry *catalog.Registry, document string, lines []string, tables, known []*algebra.Table) (*contents, error) {
	found := new(contents)
	if err := json.Unmarshal([]byte(document), &found.info); err != nil {
		return nil, err
	}
	byOID := make(map[value.OID]*algebra.Table, len(known))
	for _, table := range known {
		byOID[table.RemoteOID] = table
	}
	for _, line := range lines {
		o, err := parseOutline(line, found.info.SchemaNames)
		if err != nil {
			return nil, err
		}
		if o.schema == "" { // It is the system's.
			continue
		}
		table := byOID[o.oid]
		if table == nil || outlineOf(table) != o {
			table = o.table(s.name)
			registry.NameTable(table)
		}
		tables = append(tables, table)
	}
	slices.SortFunc(tables, func(a, b *algebra.Table) int {
		return cmp.Or(strings.Compare(a.RemoteSchema, b.RemoteSchema), strings.Compare(a.Name, b.Name))
	})
	found.outlines = tables
	return found, nil
}

// outline is a line of outlinesSQL's.
type outline struct {
	oid                            value.OID
	schema, name, kind             string
	partition, selectable, visible bool
}

func parseOutline(line string, schemas map[value.OID]string) (outline, error) {
	var fields [6]string
	for i := range fields {
		fields[i], line, _ = strings.Cut(line, " ")
	}
	oid, err := parseOID(fields[0])
	if err != nil {
		return outline{}, err
	}
	schema, err := parseOID(fields[1])
	return outline{
		oid: oid, schema: schemas[schema], name: line, kind: fields[2],
		partition: fields[3] == "t", selectable: fields[4] == "t", visible: fields[5] == "t",
	}, err
}

func outlineOf(t *algebra.Table) outline {
	return outline{
		oid: t.RemoteOID, schema: t.RemoteSchema, name: t.Name, kind: t.RemoteKind,
		partition: t.IsPartition, selectable: !t.Forbidden, visible: !t.Hidden,
	}
}

func (o outline) table(source string) *algebra.Table {
	return &algebra.Table{
		Outline: true, Source: source, RemoteSchema: o.schema, RemoteOID: o.oid, Name: o.name,
		RemoteKind: o.kind, IsView: o.kind == "v", IsPartition: o.partition, Forbidden: !o.selectable, Hidden: !o.visible,
	}
}
