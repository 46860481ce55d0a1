package numeric

import (
	"bytes"
	"encoding/binary"
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"
)

// The properties run from a fixed seed, unless -rapid.seed gives another.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// finites favours the edges of the narrow path, trailing zeros, and scales on both sides of every table's end.
var finites = rapid.Custom(func(t *rapid.T) Numeric {
	factor := rapid.OneOf(rapid.Int64(), rapid.Int64Range(-200, 200), rapid.SampledFrom([]int64{
		math.MinInt64, math.MaxInt64, math.MaxInt64 / 10, 1e18 - 1, 1 << 32, -5,
	}))
	coef := big.NewInt(factor.Draw(t, "coefficient"))
	switch rapid.IntRange(0, 5).Draw(t, "shape") {
	case 4:
		coef = shiftWide(coef, rapid.Int32Range(0, 100).Draw(t, "zeros"))
	case 5:
		coef.Mul(coef, big.NewInt(factor.Draw(t, "factor")))
	}
	return fromWide(coef, rapid.OneOf(rapid.Int32Range(0, 4), rapid.Int32Range(0, 100)).Draw(t, "scale"))
})

var numerics = rapid.OneOf(finites, finites, finites, finites, finites,
	rapid.SampledFrom([]Numeric{NaN(), infinity(1), infinity(-1)}))

func rational(n Numeric) *big.Rat { return new(big.Rat).SetFrac(n.widened(), widePowerOfTen(n.scale)) }

func must(n Numeric, err error) Numeric {
	if err != nil {
		panic(err)
	}
	return n
}

func parsed(text string) Numeric { return must(Parse([]byte(text))) }

// expect compares text, and so scale too, and that a coefficient is wide only if it must be.
func expect(t rapid.TB, what string, got Numeric, want string) {
	t.Helper()
	if got.String() != parsed(want).String() || got.wide != nil && got.wide.IsInt64() {
		t.Fatalf("%s = %v (wide: %t), want %s", what, got, got.wide != nil, want)
	}
}

func TestArithmeticIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := finites.Draw(t, "a"), finites.Draw(t, "b")
		x, y, scale := rational(a), rational(b), int(max(a.scale, b.scale))
		expect(t, "sum", must(a.Add(b)), new(big.Rat).Add(x, y).FloatString(scale))
		expect(t, "difference", must(a.Sub(b)), new(big.Rat).Sub(x, y).FloatString(scale))
		expect(t, "product", must(a.Mul(b)), new(big.Rat).Mul(x, y).FloatString(int(a.scale+b.scale)))
		expect(t, "rounded", a.Round(b.scale), x.FloatString(int(b.scale)))
		if !b.isZero() {
			expect(t, "quotient", must(a.Div(b)), new(big.Rat).Quo(x, y).FloatString(int(QuotientScale(a, b))))
			whole := must(must(a.DivTrunc(b)).Mul(b))
			expect(t, "quotient × divisor + remainder", must(whole.Add(must(a.Mod(b)))), x.FloatString(scale))
		}
		if got, want := Compare(a, b), x.Cmp(y); got != want {
			t.Fatalf("Compare = %d, want %d", got, want)
		}
	})
}

func TestFloatsAreNearest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := finites.Draw(t, "n")
		want64, _ := rational(n).Float64()
		want32, _ := rational(n).Float32()
		if n.Float64() != want64 || n.Float32() != want32 {
			t.Fatalf("got %v and %v, want %v and %v", n.Float64(), n.Float32(), want64, want32)
		}
	})
}

func TestKeysSortAsValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := numerics.Draw(t, "a")
		step := FromScaled(1, rapid.Int32Range(0, 120).Draw(t, "step"))
		for _, b := range []Numeric{numerics.Draw(t, "b"), a.Round(a.scale + 3), must(a.Add(step)), must(a.Mul(step))} {
			x, y := a.AppendKey(nil), b.AppendKey([]byte{0})[1:]
			order := Compare(a, b)
			if bytes.Compare(x, y) != order || order != 0 && (bytes.HasPrefix(x, y) || bytes.HasPrefix(y, x)) {
				t.Fatalf("%v has key %x and %v has key %x", a, x, b, y)
			}
			if y[0] == 0x00 || y[0] == 0xFF {
				t.Fatalf("%v has key %x, which starts as NULL does", b, y)
			}
		}
	})
}

func TestKeysAtTheLimits(t *testing.T) {
	var previous []byte
	for _, text := range []string{
		"-inf", "-9e131071", "-1e65536", "-1e65534", "-1", "-1e-300", "-1e-16383", "0",
		"1e-16383", "1e-52", "1e-51", "1", "1e70", "1e71", "1e65534", "1e65536", "9e131071", "inf", "nan",
	} {
		key := parsed(text).AppendKey(nil)
		if bytes.Compare(previous, key) >= 0 {
			t.Errorf("%s has key %x, which is not after %x", text, key, previous)
		}
		previous = key
	}
}

func TestFormsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := numerics.Draw(t, "n")
		expect(t, "from text", parsed(n.String()), n.String())
		expect(t, "from binary", must(ParseBinary(n.AppendBinary(nil))), n.String())
		packed := n.AppendPacked([]byte{7})[1:]
		for _, following := range []int{0, 9} {
			got, size := Unpack(append(packed, bytes.Repeat([]byte{0xA5}, following)...))
			expect(t, "unpacked", got, n.String())
			if size != len(packed) {
				t.Fatalf("read %d bytes of %d", size, len(packed))
			}
		}
	})
}

func TestSumEqualsRepeatedAdd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nearOverflow := rapid.SampledFrom([]Numeric{FromInt(math.MaxInt64), FromInt(math.MinInt64), FromScaled(1, 19)})
		addends := rapid.SampledFrom([]*rapid.Generator[Numeric]{finites, numerics, nearOverflow}).Draw(t, "addends")
		var whole Sum
		var halves [2]Sum
		var want Numeric
		for i, n := range rapid.SliceOfN(addends, 0, 20).Draw(t, "values") {
			whole.Add(n)
			halves[i%2].Add(n)
			want = must(want.Add(n))
			expect(t, "running sum", must(whole.Result()), want.String())
		}
		halves[0].Merge(&halves[1])
		expect(t, "merged sum", must(halves[0].Result()), want.String())
	})
}

func TestOrdinaryValuesDoNotAllocate(t *testing.T) {
	sent, rate, buf := parsed("-1234567.89").AppendBinary(nil), parsed("0.075"), make([]byte, 0, 128)
	var sum Sum
	allocations := testing.AllocsPerRun(10, func() {
		sum = Sum{}
		price := must(ParseBinary(sent))
		tax := must(price.Mul(rate))
		total, _ := Unpack(must(price.Add(tax)).Round(2).AppendPacked(buf))
		sum.AddInt(math.MaxInt64)
		sum.Add(price)
		sum.Add(tax)
		sum.Add(must(total.Div(FromInt(3))))
		total.AppendKey(total.AppendBinary(total.AppendText(buf)))
	})
	if allocations != 0 {
		t.Errorf("got %v allocations", allocations)
	}
}

func BenchmarkHotPaths(b *testing.B) {
	n, buf := parsed("12345.67"), make([]byte, 0, 64)
	sent, packed := n.AppendBinary(nil), n.AppendPacked(nil)
	var sum Sum
	for name, step := range map[string]func(){
		"ParseBinary":  func() { n, _ = ParseBinary(sent) },
		"AppendText":   func() { buf = n.AppendText(buf[:0]) },
		"AppendBinary": func() { buf = n.AppendBinary(buf[:0]) },
		"AppendKey":    func() { buf = n.AppendKey(buf[:0]) },
		"AppendPacked": func() { buf = n.AppendPacked(buf[:0]) },
		"Unpack":       func() { n, _ = Unpack(packed) },
		"Sum":          func() { sum.Add(n) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				step()
			}
		})
	}
}

func TestReadShortAgreesWithParseBinary(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 0)), 0
	for range 50_000 {
		count := random.IntN(6)
		header := []int{count, random.IntN(7) - 3, []int{0, 0, signNegative, 0xC000, 1}[random.IntN(5)], random.IntN(12)}
		var data []byte
		for _, field := range header {
			data = binary.BigEndian.AppendUint16(data, uint16(field))
		}
		for range count + random.IntN(20)/19 {
			data = binary.BigEndian.AppendUint16(data, uint16([]int{0, 9999, random.IntN(10_100), random.IntN(1 << 16)}[random.IntN(4)]))
		}
		data = append(data, "trailing bytes"...)[:len(data)]
		var got Numeric
		if !got.ReadShort(data) {
			continue
		}
		taken++
		if want, err := ParseBinary(data); err != nil || got != want {
			t.Fatalf("%x: got %s, want %s or %v", data, got, want, err)
		}
	}
	if taken < 1000 {
		t.Errorf("only %d values were short", taken)
	}
}
