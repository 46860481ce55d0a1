package postgres

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/source"
)

// A scan is divided into parts, each one statement, that any connection can take. A table is divided by its pages, unless an index
// can find the few keys that a join wants of it: then the keys are divided.
const (
	// There are more ranges than streams, so that they finish together whatever their speeds. Each range may repeat an index
	// scan, though, so a table with a filter has fewer, and one with a list of keys to parse has no more than it must.
	rangesPerStream         = 8
	filteredRangesPerStream = 2
	// rangePages is the least that is worth a range beyond each stream's first.
	rangePages = 1024

	// A batch of keys is worth another connection from the one size, and is planned quickly up to the other.
	minBatchKeys = 1000
	maxBatchKeys = 50_000
)

// part is a statement for some of a scan's rows.
type part struct {
	sql string
	// avoided, if set, is a step that the planner is told to avoid, such as seqscan.
	avoided string
}

// request returns the messages that run a part and then some commands, whose results are in text. An error skips all that follow it.
func (p part) request(formats []int16, commands []string) (messages []pgproto3.FrontendMessage) {
	run := func(commands ...string) {
		for _, sql := range commands {
			messages = append(messages, &pgproto3.Parse{Query: sql}, &pgproto3.Bind{}, &pgproto3.Execute{})
		}
	}
	if p.avoided != "" { // The costs that this adds would set off the JIT.
		run("SET LOCAL enable_"+p.avoided+" = off", "SET LOCAL jit = off")
	}
	messages = append(messages,
		&pgproto3.Parse{Query: p.sql}, &pgproto3.Bind{ResultFormatCodes: formats}, &pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{})
	if p.avoided != "" {
		run("SET LOCAL enable_"+p.avoided+" TO DEFAULT", "SET LOCAL jit TO DEFAULT")
	}
	run(commands...)
	return append(messages, &pgproto3.Sync{})
}

// divide returns parts that together read what the query does.
func (r *reader) divide(query *source.Query, restrictions []source.Restriction) []part {
	scan := algebra.DivisibleScan(query.Plan)
	restrictions = slices.DeleteFunc(slices.Clone(restrictions), func(one source.Restriction) bool {
		_, err := r.restricted(query, []source.Restriction{one}, nil)
		return err != nil
	})
	slices.SortStableFunc(restrictions, func(a, b source.Restriction) int { return cmp.Compare(a.Fraction, b.Fraction) })
	write := func(searched *source.Restriction, bounds ...string) string {
		sql, _ := r.restricted(query, restrictions, searched, bounds...) // Each has been tried.
		return sql
	}
	if slices.ContainsFunc(restrictions, func(one source.Restriction) bool { return one.Probe != nil }) {
		return []part{{sql: write(nil)}}
	}
	streams := min(query.Streams, r.snapshot.source.pool.Size()) // More could not all have a connection.
	lists := 0
	for i, one := range restrictions {
		if one.Keys == nil {
			continue
		}
		lists++
		if one.Keys.Len() == 0 && scan != nil {
			return nil
		} else if scan != nil && scan.Sample == nil && (one.SuitsIndex(scan.Table) || suitsIndexAlone(one, query)) {
			return inBatches(&restrictions[i], streams, func() part { return part{write(&restrictions[i]), "seqscan"} })
		}
	}
	if query.FirstRows {
		return []part{{write(nil), "sort"}}
	}
	perStream := rangesPerStream
	if lists > 0 || algebra.OnlyScan(query.Plan) == nil { // Each range returns its own groups.
		perStream = 1
	} else if query.Plan != algebra.Node(scan) {
		perStream = filteredRangesPerStream
	}
	if query.Streams == 1 || r.pages[scan.Table] < 2 {
		return []part{{sql: write(nil)}}
	}
	pages := r.pages[scan.Table]
	// A range always names the table itself, never a partition, so its row security applies. On a partitioned table, each reads
	// the same pages of every partition.
	parts := make([]part, min(max(pages/rangePages, streams), streams*perStream, pages))
	for i := range parts {
		bounds := fmt.Sprintf("ctid >= '(%d,0)'", pages*i/len(parts))
		if i < len(parts)-1 {
			bounds += fmt.Sprintf(" AND ctid < '(%d,0)'", pages*(i+1)/len(parts))
		}
		parts[i].sql = write(nil, bounds)
	}
	return parts
}

// suitsIndexAlone is SuitsIndex for a query that reads nothing but the key, and so may never visit the table.
func suitsIndexAlone(list source.Restriction, query *source.Query) bool {
	const saving = 3
	scan, key := algebra.DivisibleScan(query.Plan), list.Condition.Args[0].Plain()
	read := algebra.SetOf(query.Columns...)
	algebra.WalkNodes(query.Plan, func(n algebra.Node) { read = read.With(algebra.Exprs(n)...) })
	list.Fraction /= saving
	return slices.Equal(read.Filter(scan.Output), []*algebra.Column{key.Column}) && list.SuitsIndex(scan.Table)
}

// inBatches calls write with each batch of a list's keys in the list's place.
func inBatches(list *source.Restriction, streams int, write func() part) []part {
	whole, keys := *list, list.Keys.Len()
	parts := make([]part, max(1, min(keys/minBatchKeys, 2*streams), (keys+maxBatchKeys-1)/maxBatchKeys))
	for i := range parts {
		*list = whole.Part(keys*i/len(parts), keys*(i+1)/len(parts))
		parts[i] = write()
	}
	return parts
}

// restricted writes a query with its restrictions, and some conditions on its scan. In the scan of a table, lists other than
// the one to be searched are hidden from the planner, which would estimate each key, and might use the wrong index.
func (r *reader) restricted(query *source.Query, restrictions []source.Restriction, searched *source.Restriction, bounds ...string) (string, error) {
	scan := algebra.DivisibleScan(query.Plan)
	w := r.dialect.newWriter()
	w.scanConditions, w.late = bounds, map[*algebra.Expr]func() string{}
	for _, one := range restrictions {
		w.late[one.Late] = func() string {
			if one.Probe != nil {
				sql, err := r.dialect.probed(one.Probe, one.Outer)
				w.RefuseIf(err != nil, "cannot run the probe")
				return sql
			}
			if one.Keys == nil {
				return w.Expression(one.Condition).sql
			}
			test := w.Expression(one.AnyOf()).sql
			if scan != nil && scan.Table.Splittable && one.Keys.Len() > minBatchKeys/10 && (searched == nil || searched.Late != one.Late) {
				return "COALESCE(" + test + ", false)"
			}
			return test
		}
	}
	return w.statement(query)
}
