package numeric

import (
	"math"
	"math/big"
	"math/bits"
)

// Sum adds up values exactly. The zero value is an empty sum. A Sum may be moved, but two copies must not both be used.
type Sum struct {
	// The total's coefficient is running + carried.
	running int128
	carried *big.Int // nil until something does not fit running
	scale   int32    // the greatest so far
	form    form
}

func (s *Sum) AddInt(i int64) { s.Add(FromInt(i)) }

func (s *Sum) Add(n Numeric) {
	if n.scale == s.scale && n.narrow() {
		if sum, ok := s.running.plus(int128From(n.coef)); ok {
			s.running = sum
			return
		}
	}
	s.form = formOfSum(s.form, n.form)
	s.add(int128From(n.coef), n.wide, n.scale)
}

// Merge adds all that was added to other.
func (s *Sum) Merge(other *Sum) {
	s.form = formOfSum(s.form, other.form)
	s.add(other.running, other.carried, other.scale)
}

// add adds (small + large) × 10^-scale, where large may be nil.
func (s *Sum) add(small int128, large *big.Int, scale int32) {
	if scale > s.scale {
		earlier := *s
		*s = Sum{scale: scale, form: s.form}
		s.add(earlier.running, earlier.carried, earlier.scale)
	}
	places := s.scale - scale
	if large != nil {
		s.carry(large, places)
	}
	if shifted, ok := small.shifted(places); ok {
		if sum, ok := s.running.plus(shifted); ok {
			s.running = sum
			return
		}
	}
	s.carry(small.widened(), places)
}

func (s *Sum) carry(coef *big.Int, places int32) {
	if s.carried == nil {
		s.carried = new(big.Int)
	}
	s.carried.Add(s.carried, shiftWide(coef, places))
}

// Result returns the total so far, at the greatest scale that was added. An empty sum is 0.
func (s *Sum) Result() (Numeric, error) { return s.total().Checked() }

func (s *Sum) total() Numeric {
	if s.form != finite {
		return Numeric{form: s.form}
	}
	if coef := int64(s.running.lo); s.carried == nil && int128From(coef) == s.running {
		return Numeric{coef: coef, scale: s.scale}
	}
	coef := s.running.widened()
	if s.carried != nil {
		coef.Add(coef, s.carried)
	}
	return fromWide(coef, s.scale)
}

// int128 is an integer in two's complement. Its operations report false on overflow.
type int128 struct {
	hi int64
	lo uint64
}

func int128From(i int64) int128 { return int128{hi: i >> 63, lo: uint64(i)} }

func (a int128) plus(b int128) (int128, bool) {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	hi := a.hi + b.hi + int64(carry)
	return int128{hi: hi, lo: lo}, (hi^a.hi)&(hi^b.hi) >= 0
}

// shifted returns a × 10^places.
func (a int128) shifted(places int32) (int128, bool) {
	for places > 0 && a != (int128{}) {
		step := min(places, narrowDigits-1)
		carry, lo := bits.Mul64(a.lo, powersOfTen[step])
		hi, ok := shiftNarrow(a.hi, step)
		if !ok || hi > math.MaxInt64-int64(carry) {
			return a, false
		}
		a, places = int128{hi: hi + int64(carry), lo: lo}, places-step
	}
	return a, true
}

func (a int128) widened() *big.Int {
	wide := big.NewInt(a.hi)
	return wide.Lsh(wide, 64).Add(wide, new(big.Int).SetUint64(a.lo))
}
