package aggregate

import (
	"encoding/binary"
	"math"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
)

// plainNaN is the NaN that PostgreSQL writes, which a client of the binary format can tell from others.
const plainNaN = 0x7FF8 << 48

var errFloatOverflow = pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: overflow")

// moments summarizes floats x, or pairs (y, x): their count, their sums, and the sums of the products of their
// deviations from the means. It is updated by the method of Youngs and Cramer, rounding where PostgreSQL does, so that
// rows in the same order give the same digits. Converting a product to float64 keeps it from being fused with a sum.
type moments struct{ n, sx, sy, sxx, syy, sxy float64 }

func (m *moments) fields() [6]*float64 {
	return [...]*float64{&m.n, &m.sx, &m.sy, &m.sxx, &m.syy, &m.sxy}
}

func isInf(f float64) bool { return math.IsInf(f, 0) }

func (m *moments) add(args []*value.Vector, row int) error {
	x, y := args[len(args)-1].Floats[row], 0.0
	if len(args) == 2 {
		y = args[0].Floats[row]
	}
	old := *m
	m.n, m.sx, m.sy = m.n+1, m.sx+x, m.sy+y
	dx, dy := float64(x*m.n)-m.sx, float64(y*m.n)-m.sy
	switch {
	case old.n == 0: // The deviations are 0, or NaN for a value that is not finite.
		m.sxx, m.syy, m.sxy = dx*dx, dy*dy, math.Abs(dx*dy)
	case len(args) == 1:
		m.sxx += dx * dx / (m.n * old.n)
	default:
		scale := 1 / (m.n * old.n)
		m.sxx += float64(dx * dx * scale)
		m.syy += float64(dy * dy * scale)
		m.sxy += float64(dx * dy * scale)
	}
	return m.checkRange(isInf(old.sx) || isInf(x), isInf(old.sy) || isInf(y))
}

// checkRange fails if finite inputs have given an infinite sum. Deviations from an infinite mean are NaN.
func (m *moments) checkRange(infiniteX, infiniteY bool) error {
	if !infiniteX && (isInf(m.sx) || isInf(m.sxx)) || !infiniteY && (isInf(m.sy) || isInf(m.syy)) ||
		!infiniteX && !infiniteY && isInf(m.sxy) {
		return errFloatOverflow
	}
	for _, sum := range [...]*float64{&m.sxx, &m.syy, &m.sxy} {
		if isInf(*sum) || math.IsNaN(*sum) {
			*sum = math.Float64frombits(plainNaN)
		}
	}
	return nil
}

func (m *moments) pack(dst []byte) ([]byte, error) {
	for _, field := range m.fields() {
		dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(*field))
	}
	return dst, nil
}

func (m *moments) merge(packed []byte) error {
	var other moments
	for i, field := range other.fields() {
		*field = math.Float64frombits(binary.LittleEndian.Uint64(packed[8*i:]))
	}
	switch {
	case m.n == 0:
		*m = other
	case other.n > 0:
		old := *m
		m.n, m.sx, m.sy = m.n+other.n, m.sx+other.sx, m.sy+other.sy
		dx, dy, weight := old.sx/old.n-other.sx/other.n, old.sy/old.n-other.sy/other.n, old.n*other.n
		m.sxx += other.sxx + weight*dx*dx/m.n
		m.syy += other.syy + weight*dy*dy/m.n
		m.sxy += other.sxy + weight*dx*dy/m.n
		return m.checkRange(isInf(old.sx) || isInf(other.sx), isInf(old.sy) || isInf(other.sy))
	}
	return nil
}

// floatStatistic returns the fold for a function of some rows' moments, which says whether it is defined for them.
func floatStatistic(of func(*moments) (float64, bool)) *Fold {
	return summarizing(value.Float8, func(m *moments, out *value.Vector, row int) error {
		result, defined := of(m)
		out.Floats[row], out.Nulls[row] = result, !defined || m.n == 0
		return nil
	})
}

var regressions = map[string]func(m *moments) (float64, bool){
	"regr_sxx":       func(m *moments) (float64, bool) { return m.sxx, true },
	"regr_syy":       func(m *moments) (float64, bool) { return m.syy, true },
	"regr_sxy":       func(m *moments) (float64, bool) { return m.sxy, true },
	"regr_avgx":      func(m *moments) (float64, bool) { return m.sx / m.n, true },
	"regr_avgy":      func(m *moments) (float64, bool) { return m.sy / m.n, true },
	"covar_pop":      func(m *moments) (float64, bool) { return m.sxy / m.n, true },
	"covar_samp":     func(m *moments) (float64, bool) { return m.sxy / (m.n - 1), m.n > 1 },
	"corr":           func(m *moments) (float64, bool) { return m.sxy / math.Sqrt(m.sxx*m.syy), m.sxx != 0 && m.syy != 0 },
	"regr_slope":     func(m *moments) (float64, bool) { return m.sxy / m.sxx, m.sxx != 0 },
	"regr_intercept": func(m *moments) (float64, bool) { return (m.sy - m.sx*m.sxy/m.sxx) / m.n, m.sxx != 0 },
	"regr_r2": func(m *moments) (float64, bool) {
		if m.syy == 0 { // A level line fits perfectly.
			return 1, m.sxx != 0
		}
		return m.sxy * m.sxy / (m.sxx * m.syy), m.sxx != 0
	},
}
