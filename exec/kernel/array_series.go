package kernel

import (
	"bytes"
	"cmp"
	"slices"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/numeric"
)

func init() {
	registerGenerator(stateless(integerSeries), "generate_series(int4,int4)", "generate_series(int4,int4,int4)",
		"generate_series(int8,int8)", "generate_series(int8,int8,int8)")
	registerGenerator(stateless(numericSeries), "generate_series(numeric,numeric)", "generate_series(numeric,numeric,numeric)")
	registerGenerator(timeSeries, "generate_series(timestamp,timestamp,interval)",
		"generate_series(timestamptz,timestamptz,interval)", "generate_series(timestamptz,timestamptz,interval,text)")
	registerGenerator(unnestArray, "unnest(anyarray)")
	registerGenerator(distinctElements, "distinct_elements(anyarray)")
	registerGenerator(subscriptSeries, "generate_subscripts(anyarray,int4)", "generate_subscripts(anyarray,int4,bool)")
}

// stateless lifts a generator that needs nothing of the site.
func stateless(g Generator) GeneratorFactory {
	return func(*Site) (Generator, error) { return g, nil }
}

var errZeroStep = pgerr.New(pgerr.InvalidParameterValue, "step size cannot equal zero")

func integerSeries(args []*value.Vector, row int, yield func(value.Datum) error) error {
	step := int64(1)
	if len(args) == 3 {
		step = args[2].Ints[row]
	}
	if step == 0 {
		return errZeroStep
	}
	return yieldIntegers(args[0].Ints[row], args[1].Ints[row], step, yield)
}

func yieldIntegers(n, stop, step int64, yield func(value.Datum) error) error {
	for direction := cmp.Compare(step, 0); cmp.Compare(n, stop) != direction; n += step {
		if err := yield(value.Datum{Int: n}); err != nil || cmp.Compare(n+step, n) != direction { // It would wrap around.
			return err
		}
	}
	return nil
}

func numericSeries(args []*value.Vector, row int, yield func(value.Datum) error) error {
	for i, name := range []string{"start value", "stop value", "step size"}[:len(args)] {
		switch n := args[i].Numerics[row]; {
		case n.IsNaN():
			return pgerr.New(pgerr.InvalidParameterValue, "%s cannot be NaN", name)
		case !n.IsFinite():
			return pgerr.New(pgerr.InvalidParameterValue, "%s cannot be infinity", name)
		}
	}
	n, stop, step := args[0].Numerics[row], args[1].Numerics[row], numeric.FromInt(1)
	if len(args) == 3 {
		step = args[2].Numerics[row]
	}
	if step.Sign() == 0 {
		return errZeroStep
	}
	var err error
	for err == nil && numeric.Compare(n, stop) != step.Sign() {
		err = yield(value.Datum{Numeric: n})
		if err == nil {
			n, err = n.Add(step)
		}
	}
	return err
}

func timeSeries(site *Site) (Generator, error) {
	return func(args []*value.Vector, row int, yield func(value.Datum) error) (err error) {
		zone := datetime.UTC
		if len(args) == 4 {
			zone, err = datetime.LookupZone(string(args[3].Bytes[row]))
			if err != nil {
				return err
			}
		} else if site.Result == value.TimestampTZ {
			zone = site.Settings.Zone
		}
		ts, stop, step := args[0].Ints[row], args[1].Ints[row], args[2].Intervals[row]
		direction := datetime.CompareIntervals(step, datetime.Interval{})
		if direction == 0 {
			return errZeroStep
		}
		if !step.IsFinite() {
			return pgerr.New(pgerr.InvalidParameterValue, "step size cannot be infinite")
		}
		for err == nil && cmp.Compare(ts, stop) != direction {
			// PostgreSQL takes the step first, and so fails on the last value before the end of time.
			current := ts
			ts, err = zone.Add(ts, step)
			if err == nil {
				err = yield(value.Datum{Int: current})
			}
		}
		return err
	}, nil
}

func unnestArray(site *Site) (Generator, error) {
	elements, err := newElements(site.Args[0])
	return func(args []*value.Vector, row int, yield func(value.Datum) error) error {
		return value.ReadElementBatches(args[0].Bytes[row], elements, func() error {
			for i := range elements.Len() {
				if err := yield(elements.Datum(i)); err != nil {
					return err
				}
			}
			return nil
		})
	}, err
}

// distinctElements is unnest without NULLs and repeats, for a join on = ANY.
func distinctElements(site *Site) (Generator, error) {
	elements, err := newElements(site.Args[0])
	batch, encoder := &value.Batch{Columns: []*value.Vector{elements}}, value.Key{{}}.Encoder()
	var order []int
	return func(args []*value.Vector, row int, yield func(value.Datum) error) error {
		value.ReadElements(args[0].Bytes[row], elements)
		batch.Rows, order = elements.Len(), order[:0]
		for i, isNull := range elements.Nulls {
			if !isNull {
				order = append(order, i)
			}
		}
		keys := encoder.Encode(batch)
		slices.SortFunc(order, func(a, b int) int { return bytes.Compare(keys[a], keys[b]) })
		for _, i := range slices.CompactFunc(order, func(a, b int) bool { return bytes.Equal(keys[a], keys[b]) }) {
			if err := yield(elements.Datum(i)); err != nil {
				return err
			}
		}
		return nil
	}, err
}

func subscriptSeries(site *Site) (Generator, error) {
	_, err := newElements(site.Args[0])
	var dims []value.Dimension
	return func(args []*value.Vector, row int, yield func(value.Datum) error) error {
		dims = value.AppendDimensions(dims[:0], args[0].Bytes[row])
		n := args[1].Ints[row]
		if n < 1 || n > int64(len(dims)) {
			return nil
		}
		lower, upper := int64(dims[n-1].Lower), int64(dims[n-1].Upper())
		if len(args) == 3 && args[2].Ints[row] != 0 {
			return yieldIntegers(upper, lower, -1, yield)
		}
		return yieldIntegers(lower, upper, 1, yield)
	}, err
}
