//go:build !serverless

package value

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// floatsHardToPrint favours powers of two, whose neighbours are unequally far, and floats whose shortest decimal is a
// midpoint or a tie.
func floatsHardToPrint(c *floatCodec) (floats []float64) {
	add := func(f float64) {
		if c.bitSize == 32 {
			f = float64(float32(f))
		}
		floats = append(floats, f)
	}
	for exponent := -1074; exponent <= 1023; exponent++ {
		add(math.Ldexp(1, exponent))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		add(math.Float64frombits(random.Uint64()))
		add(float64(math.Float32frombits(random.Uint32())))
		add(math.Ldexp(random.Float64(), c.mantissaBits-8+random.IntN(24)))
		add(float64(random.IntN(10000)-5000) * math.Pow10(random.IntN(36)-10))
	}
	return floats
}

func TestFloatTextMatchesPostgreSQL(t *testing.T) {
	conn := pgtest.Connect(t)
	for typ, codec := range map[*Type]*floatCodec{Float4: float4Codec, Float8: float8Codec} {
		v := &Vector{Type: typ, Floats: floatsHardToPrint(codec)}
		inputs := make([]string, len(v.Floats))
		for row, f := range v.Floats {
			inputs[row] = strconv.FormatFloat(f, 'e', 20, 64)
		}
		for _, extra := range []int{1, 0, -3, -15} {
			pgtest.Exec(t, conn, fmt.Sprint("SET extra_float_digits = ", extra))
			printed := pgtest.Query(t, conn, "SELECT unnest($1::"+typ.Name+"[])", "{"+strings.Join(inputs, ",")+"}")
			for row, input := range inputs {
				if got := codec.AppendText(nil, v, row, &Settings{ExtraFloatDigits: extra}); string(got) != printed[row][0] {
					t.Errorf("%s %s with %d extra digits: got %s, want %s", typ, input, extra, got, printed[row][0])
				}
			}
		}
	}
}
