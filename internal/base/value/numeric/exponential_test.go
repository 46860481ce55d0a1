package numeric

import "testing"

// A server judges these functions in package kernel. Here are the results that only some of its versions give.
func TestScaleOfWholePowers(t *testing.T) {
	for _, c := range []struct {
		base, exponent Numeric
		rule           WholePowerScale
		want           string
	}{
		{FromScaled(100, 1), FromInt(2), SixteenDigits, "100.00000000000000"},
		{FromScaled(100, 1), FromInt(2), SixteenDecimals, "100.0000000000000000"},
		{FromInt(10), FromInt(-20), SixteenDigits, "0.000000000000000000010000000000000000"},
		{FromInt(10), FromInt(-20), SixteenDecimals, "0.0000000000000000"},
		{FromInt(1000), FromInt(7), SixteenDigits, "1000000000000000000000"},
	} {
		if got, err := c.base.Power(c.exponent, c.rule); err != nil || got.String() != c.want {
			t.Errorf("%v ^ %v by rule %d: got %v, %v, want %s", c.base, c.exponent, c.rule, got, err, c.want)
		}
	}
}

func BenchmarkSeries(b *testing.B) {
	for name, f := range map[string]func(Numeric) (Numeric, error){
		"ln": Numeric.Ln, "exp": Numeric.Exp, "power": func(n Numeric) (Numeric, error) { return n.Power(FromScaled(37, 2), SixteenDigits) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := f(FromScaled(1825, 2)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
