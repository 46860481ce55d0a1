package aggregate

import (
	"strings"

	"pgsmj/exec/eval"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// Accumulator holds one aggregate's state for many groups. It is not safe for concurrent use.
type Accumulator interface {
	// Resize sets the number of groups. New ones have seen nothing.
	Resize(groups int)
	// Add folds row i of args into groups[i], and keeps none of their bytes. args are the function's own arguments:
	// FILTER, DISTINCT and ORDER BY are the caller's business.
	Add(groups []int32, args []*value.Vector) error
	// Results fills out with the results of the groups from first on, which may go on to get more rows. Its bytes are
	// valid until the next call of any other method, or of this one.
	Results(first int, out *value.Vector) error
	// Size returns the memory held, in bytes.
	Size() int64
}

// precounted is an Accumulator that must know how many values a group has before it gets any.
type precounted interface {
	// expect adds counts[i] to the count of groups[i].
	expect(groups []int32, counts []int64)
}

// Fold is an aggregate that is computed here. Others, such as avg, are expressions over folds. Every fold but count is
// NULL over no rows.
type Fold struct {
	Result *value.Type
	// Start returns an accumulator of arguments.
	Start func() Accumulator
	// Combine returns an accumulator of the results over parts of a group, which gives the result over the whole.
	// It is nil if results do not combine.
	Combine func() Accumulator

	// A fold that can be computed in parts has begin, from arguments to partial results, and finish, from those to results.
	partial       *value.Type
	begin, finish func() Accumulator
	// needsCount says that begin only counts the values, because Start returns a precounted.
	needsCount bool
	// strict says that rows whose first argument is NULL make no difference.
	strict bool
}

// IsFold reports whether an aggregate call has a fold.
func IsFold(call *algebra.Expr) bool {
	fold, err := foldFor(new(eval.Env), call)
	return fold != nil || err != nil
}

// NewFold returns the fold for an aggregate call, or says that there is none.
func NewFold(env *eval.Env, call *algebra.Expr) (*Fold, error) {
	fold, err := foldFor(env, call)
	if fold == nil && err == nil {
		err = pgerr.Unsupported("the aggregate %s", call.Func.Signature()).At(call.Location)
	}
	return fold, err
}

func foldFor(env *eval.Env, call *algebra.Expr) (*Fold, error) {
	if call.Func.OID >= value.FirstUserOID {
		return nil, nil
	}
	t, args := call.Type, call.Arguments()
	switch name := call.Func.Name; name {
	case "count":
		fold := combining(t, newCounter, func() Accumulator { return &counter{partial: true} })
		fold.strict = len(args) > 0
		return fold, nil
	case "sum":
		if t == value.Int8 {
			return selfCombining(t, addIntegers), nil // Partial sums of small integers stay bigints.
		}
		return combining(t, sum(args[0].Type), sum(t)), nil
	case "min", "bool_and", "every":
		start, err := extreme(env, t, call.InputCollation, -1)
		return selfCombining(t, start), err
	case "max", "bool_or":
		start, err := extreme(env, t, call.InputCollation, 1)
		return selfCombining(t, start), err
	case "any_value":
		return selfCombining(t, anyValue(t)), nil
	case "bit_and", "bit_or", "bit_xor":
		if t.Layout == value.IntLayout {
			return selfCombining(t, bitwise[name]), nil
		}
	case "var_pop", "var_samp", "variance", "stddev_pop", "stddev_samp", "stddev":
		return variance(name, t), nil
	case "percentile_cont", "percentile_disc":
		return percentile(t, args[0].Type, args[1].Type, name == "percentile_cont"), nil
	case "mode":
		collator, err := t.EqualityCollator(call.InputCollation)
		return mode(t, collator), err
	case "string_agg":
		return collecting(t, true, stringAgg), nil
	case "array_agg":
		if !t.Opaque() {
			return collecting(t, false, func() *collector { return arrayAgg(t, call.Func.Args[0].Name == "anyarray") }), nil
		}
	case "range_agg", "range_intersect_agg":
		if !t.Opaque() {
			return collecting(t, true, func() *collector { return rangeCollectors[name](args[0].Type.Underlying(), t) }), nil
		}
	case "json_agg", "json_agg_strict", "jsonb_agg", "jsonb_agg_strict":
		return collecting(t, false, func() *collector { return jsonFormOf(name).array(args[0].Type, env.Settings) }), nil
	default:
		if strings.Contains(name, "_object_agg") {
			start := func() *collector { return jsonFormOf(name).object(args[0].Type, args[1].Type, env.Settings) }
			return collecting(t, false, start), nil
		}
		if statistic := regressions[name]; statistic != nil {
			return floatStatistic(statistic), nil
		}
	}
	return nil, nil
}

// combining returns a strict fold whose partial results are results, or nil if start is.
func combining(result *value.Type, start, combine func() Accumulator) *Fold {
	if start == nil {
		return nil
	}
	return &Fold{Result: result, Start: start, Combine: combine, partial: result, begin: start, finish: combine, strict: true}
}

func selfCombining(result *value.Type, start func() Accumulator) *Fold {
	return combining(result, start, start)
}
