package aggregate

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"pgsmj/exec/kernel"
	"pgsmj/internal/base/value"
)

// percentiles is percentile_disc or percentile_cont. It knows a group's count beforehand, and gets its values together
// and in order, so it keeps only those that the fractions point at. Its arguments are the fractions and the value.
type percentiles struct {
	continuous bool
	counts     []int64
	results    []value.Datum

	// The rest describes the group in progress.
	group     int32
	seen      int64
	fractions *value.Vector
	dims      []value.Dimension
	isArray   bool
	wanted    []probe       // by position
	picked    *value.Vector // for each fraction the value at or below it, and then for each the one above
}

// probe says that the value at a position, from 0, goes to a row of picked.
type probe struct {
	position int64
	row      int
}

func percentile(result, fractions, values *value.Type, continuous bool) *Fold {
	return &Fold{
		Result: result, partial: value.Int8, needsCount: true,
		begin: func() Accumulator { return &counter{argument: 1} },
		Start: func() Accumulator {
			return &percentiles{
				continuous: continuous, group: -1, isArray: fractions != value.Float8,
				fractions: value.NewVector(value.Float8, 1), picked: &value.Vector{Type: values.Underlying()},
			}
		},
	}
}

func (p *percentiles) Resize(groups int) {
	p.counts = resized(p.counts, groups)
	if groups == 0 {
		p.group, p.results = -1, p.results[:0]
	}
	for len(p.results) < groups {
		p.results = append(p.results, value.Datum{Null: true})
	}
}

func (p *percentiles) Size() int64 { return int64(len(p.results)+p.picked.Len()) * datumSize }

func (p *percentiles) expect(groups []int32, counts []int64) {
	for i, group := range groups {
		p.counts[group] += counts[i]
	}
}

func (p *percentiles) Add(groups []int32, args []*value.Vector) error {
	fractions, values := args[0], args[1]
	for row, group := range groups {
		if fractions.Nulls[row] || p.isArray && p.counts[group] == 0 {
			continue
		}
		if group != p.group {
			if err := p.startGroup(group, fractions, row); err != nil {
				return err
			}
		}
		if values.Nulls[row] {
			continue
		}
		for ; len(p.wanted) > 0 && p.wanted[0].position == p.seen; p.wanted = p.wanted[1:] {
			d := values.Datum(row)
			d.Bytes = bytes.Clone(d.Bytes)
			p.picked.Set(p.wanted[0].row, d)
		}
		p.seen++
		if p.seen == p.counts[group] {
			if err := p.finishGroup(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *percentiles) startGroup(group int32, fractions *value.Vector, row int) error {
	p.group, p.seen, p.wanted = group, 0, nil
	if p.isArray {
		p.dims = value.ReadArray(fractions.Bytes[row], p.fractions)
	} else {
		p.fractions.Floats[0] = fractions.Floats[row]
	}
	count := float64(p.counts[group])
	p.picked.Resize(2 * p.fractions.Len())
	for i, fraction := range p.fractions.Floats {
		p.picked.Nulls[i] = true
		if p.fractions.Nulls[i] {
			continue
		}
		if err := kernel.CheckFraction(fraction); err != nil {
			return err
		}
		if p.continuous {
			at := fraction * (count - 1)
			p.wanted = append(p.wanted, probe{int64(at), i}, probe{int64(math.Ceil(at)), p.fractions.Len() + i})
		} else {
			p.wanted = append(p.wanted, probe{max(0, int64(math.Ceil(fraction*count))-1), i})
		}
	}
	slices.SortFunc(p.wanted, func(a, b probe) int { return cmp.Compare(a.position, b.position) })
	return nil
}

func (p *percentiles) finishGroup() error {
	for i, fraction := range p.fractions.Floats {
		if at := float64(fraction * float64(p.seen-1)); p.continuous && !p.fractions.Nulls[i] && at != math.Floor(at) {
			if err := interpolate(p.picked, i, p.fractions.Len()+i, at-math.Floor(at)); err != nil {
				return err
			}
		}
	}
	p.picked.Resize(p.fractions.Len())
	if p.isArray {
		p.results[p.group] = value.Datum{Bytes: value.AppendArray(nil, p.dims, p.picked)}
	} else {
		p.results[p.group] = p.picked.Datum(0)
	}
	return nil
}

// interpolate moves the float or interval at low a part of the way to the one at high.
func interpolate(v *value.Vector, low, high int, part float64) error {
	if v.Type.Layout == value.FloatLayout {
		v.Floats[low] += float64(part * (v.Floats[high] - v.Floats[low]))
		return nil
	}
	way, err := v.Intervals[high].Sub(v.Intervals[low])
	if err == nil {
		way, err = way.Mul(part)
	}
	if err == nil {
		v.Intervals[low], err = way.Add(v.Intervals[low])
	}
	return err
}

func (p *percentiles) Results(first int, out *value.Vector) error {
	for row := range out.Nulls {
		out.Set(row, p.results[first+row])
	}
	return nil
}
