package engine

import (
	"context"
	"slices"

	"pgsmj/plan"
	"pgsmj/value"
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
func (r *Rows) mayLookUp() bool {
	return r.client.held == nil && !r.careful && !r.prepared.Explain && len(r.options.Snapshots) == 0 && r.options.LockTimeout == 0
}

// genericPlan returns the statement's plan for any arguments, or nil. It is made for the second execution, since most
// statements have only one.
func (r *Rows) genericPlan(ctx context.Context) *plan.Plan {
	kept := r.shared.generic
	if kept == nil || !r.mayLookUp() {
		return nil
	}
	if settings := r.options.planSettings(); !kept.tried || kept.settings != settings || !slices.Equal(kept.binary, r.binary) {
		defer r.stopWith(ctx)()
		*kept = genericPlan{tried: true, settings: settings, binary: r.binary}
		kept.plan = plan.Generic(r.prepared.bound.Query, r.prepared.Params, r.planOptions())
	}
	return kept.plan
}
