package engine

import (
	"context"
	"errors"
	"slices"

	"pgsmj/catalog"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/compile/bind"
	"pgsmj/internal/source"
)

// PostgreSQL stores money as a count of the currency's smallest unit, and lc_monetary says what that unit is. The same stored 1000 is
// $10.00 or ¥1,000. Money travels as text, so a statement has one lc_monetary, and only sources that share it may handle its money.

var errOtherMoney = errors.New("has another lc_monetary than the statement's money")

func holdsMoney(t *value.Type) bool {
	return t.Holds(func(part *value.Type) bool { return part.Name == "money" && part.OID < value.FirstUserOID })
}

func isMoney(e *algebra.Expr) bool { return holdsMoney(e.Type) }

// monetaryOf returns the lc_monetary of a statement's money. It is empty if there is no choice to make.
func monetaryOf(current *catalog.Catalog, bound *bind.Bound) (string, error) {
	var all []source.Evaluator
	for _, s := range current.Sources() {
		if evaluator, able := s.(source.Evaluator); able {
			all = append(all, evaluator)
		}
	}
	isPlain := func(e source.Evaluator) bool { return e.Monetary() == source.PlainMoney }
	if !slices.ContainsFunc(all, func(e source.Evaluator) bool { return !isPlain(e) }) {
		return "", nil
	}
	of := func(t *algebra.Table) string {
		if at := slices.IndexFunc(all, func(e source.Evaluator) bool { return e.Name() == t.Source }); at >= 0 {
			return all[at].Monetary()
		}
		return source.PlainMoney
	}
	if !algebra.ContainsExpr(bound.Root, isMoney) && !slices.ContainsFunc(algebra.Types(bound.Output), holdsMoney) &&
		!slices.ContainsFunc(bound.Params, holdsMoney) {
		return "", nil
	}
	var locales []string
	for c := range bound.ReadColumns() {
		isScanned := c.Attribute != nil && (c.Table.View == nil || c.Table.Stored != nil)
		if isScanned && holdsMoney(c.Type) {
			locales = append(locales, of(c.Table))
		}
	}
	if bound.Stores && slices.ContainsFunc(algebra.Types(bound.Output), holdsMoney) {
		locales = append(locales, source.PlainMoney)
	}
	tables := algebra.Tables(bound.Root)
	if len(locales) == 0 { // Money that the statement makes is in the currency of the databases that it reads.
		for _, e := range all {
			if slices.ContainsFunc(tables, func(t *algebra.Table) bool { return t.Source == e.Name() }) {
				locales = append(locales, e.Monetary())
			}
		}
	}
	slices.Sort(locales)
	locales = slices.Compact(locales)
	switch {
	case len(locales) > 1:
		return "", pgerr.Unsupported("money under lc_monetary %q beside money under %q", locales[0], locales[1]).
			WithDetail("Their currencies have different units. Temporary tables and materialized views hold money with two decimals.").
			WithHint("Cast each to numeric in a statement, or in a view at its source, that has only that money.")
	case len(locales) == 1:
		return locales[0], nil
	case len(tables) > 0 || slices.ContainsFunc(all, isPlain):
		return source.PlainMoney, nil
	}
	return all[0].Monetary(), nil
}

// moneyless is an evaluator that may compute anything but money.
type moneyless struct{ source.Evaluator }

func (m moneyless) Prepare(e *algebra.Expr, caller *source.Delegator) (source.Routine, error) {
	if isMoney(e) || slices.ContainsFunc(e.Args, isMoney) {
		return nil, errOtherMoney
	}
	return m.Evaluator.Prepare(e, caller)
}

func (m moneyless) Receive(ctx context.Context, t *value.Type, data []byte, caller *source.Delegator) ([]byte, bool, error) {
	if holdsMoney(t) {
		return nil, false, nil
	}
	return m.Evaluator.Receive(ctx, t, data, caller)
}

// moneylessDialect is the dialect of such a source.
type moneylessDialect struct{ source.Dialect }

func (m moneylessDialect) Vet(e *algebra.Expr) error {
	if e.Contains(isMoney) {
		return errOtherMoney
	}
	return m.Dialect.Vet(e)
}

func (m moneylessDialect) Write(query *source.Query) (string, error) {
	if algebra.ContainsExpr(query.Plan, isMoney) {
		return "", errOtherMoney
	}
	return m.Dialect.Write(query)
}
