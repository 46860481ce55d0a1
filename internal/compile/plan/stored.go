package plan

import (
	"bytes"
	"slices"
	"time"

	"pgsmj/exec"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/memory"
	"pgsmj/internal/source"
	"pgsmj/internal/source/stored"
)

// A materialized view is sorted already, so its scan has an ordering. Hashing would scatter each block over all streams, so they
// are ranges of the first key instead. The other input of a join is then divided at the same bounds: by its sort, or, if it is
// such a scan too, by adopting them.

// rangePartitioning is how an ordering's streams are divided, if that is by ranges. Its bounds may change until a join relies on them.
type rangePartitioning struct {
	*algebra.Ranges
	settled bool
}

// align reports whether two inputs can be divided alike, and if so sees that they are.
func (r *rangePartitioning) align(other *rangePartitioning) bool {
	if r == nil || other == nil || r == other {
		return r == other
	}
	if !other.settled {
		other.Bounds = r.Bounds
	} else if !r.settled {
		r.Bounds = other.Bounds
	}
	r.settled, other.settled = true, true
	return slices.EqualFunc(r.Bounds, other.Bounds, bytes.Equal)
}

// storedStreams returns how many streams each of a plan's materialized views is read in. That is the same for all, so that any
// two can be merged. A plan that only returns their rows has one, which keeps them in order.
func (p *planner) storedStreams(root algebra.Node) int {
	rows, combines := 0.0, false
	algebra.WalkNodes(root, func(n algebra.Node) {
		switch n := n.(type) {
		case *algebra.Scan:
			rows += n.Table.Rows
		case *algebra.Join, *algebra.Group, *algebra.Window:
			combines = true
		}
	})
	if !combines {
		return 1
	}
	return p.partitions(rows)
}

// storedScan reads a materialized view. The conditions on its key rule out blocks, and are then tested as any others.
func (p *planner) storedScan(n *algebra.Scan, conditions []*algebra.Expr, needed algebra.ColumnSet) *step {
	waiting, conditions := split(conditions, isLate)
	query := &source.Query{
		Source: n.Table.Source, Plan: n, Tables: []*algebra.Table{n.Table}, Columns: needed.With(conditions...).Filter(n.Output), Streams: p.storedParts(),
	}
	for _, e := range conditions {
		if stored.Prunes(n.Table, e) {
			query.InexactFilters = append(query.InexactFilters, e)
		} else if e.Contains(isSpooled) && stored.Prunes(n.Table, e.Replace(nullForSpooled)) {
			waiting = append(waiting, late(e, nil, 1))
		}
	}
	p.addQuery(query)
	s := &step{
		op: &exec.Scan{Query: query, Late: waiting}, columns: query.Columns, streams: query.Streams,
		rows: max(1, p.rows(n)*selectivity(waiting...)), label: "Stored Scan", target: scanTarget(n),
	}
	run := n.Table.Stored.Run
	var keys []*algebra.Expr
	for _, position := range run.Key {
		key := n.Output[position].Ref()
		keys = append(keys, key)
		s.order = append(s.order, orderKey{exprs: []*algebra.Expr{key}})
	}
	if keys != nil {
		query.Ranges = run.Ranges(query.Streams)
		s.order[0].ranges = &rangePartitioning{Ranges: query.Ranges}
		s.details = []detail{p.list("Stored Order", keys)}
	}
	if query.InexactFilters != nil {
		s.details = append(s.details, p.condition("Block Cond", query.InexactFilters))
	}
	s.details = slices.Concat(s.details, p.runtimeFilterDetail(waiting), []detail{
		note("Age", time.Since(run.Refreshed).Round(time.Second).String()), note("Size", memory.Format(run.Bytes)),
	}, parallelism("Streams", query.Streams))
	return p.filter(s, conditions)
}

func nullForSpooled(e *algebra.Expr) *algebra.Expr {
	if !isSpooled(e) {
		return nil
	}
	return algebra.NewNull(e.Type)
}
