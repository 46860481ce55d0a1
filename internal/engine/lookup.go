package engine

import (
	"context"
	"slices"

	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/plan"
)

// genericPlan is what a prepared statement keeps once it has run as a lookup: a plan for any arguments, and what that holds under.
type genericPlan struct {
	tried    bool
	plan     *plan.Plan // nil if there is none
	settings planSettings
	binary   []bool
}

type planSettings struct {
	values               value.Settings
	pushdown, forceSpill bool
	workers              int
}

func (o *Options) planSettings() planSettings {
	settings := planSettings{values: o.Values, pushdown: o.Pushdown, forceSpill: o.ForceSpill, workers: o.Workers}
	settings.values.Now, settings.values.Objects = 0, nil
	return settings
}

// mayLookUp reports whether the query can go without a transaction at its source. A lookup is under way before it is
// acquired, so neither EXPLAIN nor DECLARE can have one, and it sets nothing, not even a timeout.
func (q *Query) mayLookUp() bool {
	return q.client.held == nil && !q.needsTransaction && !q.prepared.Explain && len(q.options.Snapshots) == 0 && q.options.LockTimeout == 0
}

func (q *Query) isLookup() bool { return q.plan.Lookup != nil && q.mayLookUp() }

// genericPlan returns the statement's plan for any arguments, or nil. It is made for the second execution, since most
// statements have only one.
func (q *Query) genericPlan(ctx context.Context) *plan.Plan {
	kept := q.shared.generic
	if kept == nil || !q.mayLookUp() {
		return nil
	}
	if settings := q.options.planSettings(); !kept.tried || kept.settings != settings || !slices.Equal(kept.binary, q.binary) {
		defer q.StopWith(ctx)()
		*kept = genericPlan{tried: true, settings: settings, binary: q.binary}
		kept.plan = plan.Generic(q.prepared.bound.Query, q.prepared.Params, q.planOptions())
	}
	return kept.plan
}
