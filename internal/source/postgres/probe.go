package postgres

import (
	"slices"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

// probed returns the condition that keeps only the rows which a probe finds for some outer rows:
//
//	ctid = ANY (ARRAY(SELECT q.ctid FROM (VALUES …) k, LATERAL (SELECT ctid FROM t WHERE … ORDER BY … LIMIT 1) q))
//
// Another partition may have a row at the same place, which only costs that row's transfer.
func (d *dialect) probed(probe *algebra.Probe, outer [][]*algebra.Expr) (string, error) {
	if len(outer) == 0 {
		return "false", nil
	}
	// The place is only passed on, so any type will do for it.
	place := &algebra.Column{Name: "ctid", Type: value.Int8, Typmod: value.NoTypmod, Attribute: &algebra.Attribute{Name: "ctid", Type: value.Int8}}
	scan := *probe.Scan
	scan.Output = append(slices.Clip(scan.Output), place)
	first := &algebra.Limit{
		Input: &algebra.Sort{Input: &algebra.Filter{Input: &scan, Conditions: probe.Conditions}, Keys: probe.Order},
		Count: algebra.NewInt(value.Int8, probe.Count), Offset: algebra.NewNull(value.Int8),
	}
	w := d.newWriter()
	w.inPlan, w.Qualify = true, true
	b := w.Node(&algebra.Join{Left: &algebra.Values{Output: probe.Outer, Rows: outer}, Right: first, Lateral: true}, algebra.SetOf(place))
	return "ctid = ANY (ARRAY(" + w.Select(b, w.Bound[place].sql) + "))", w.Refusal
}
