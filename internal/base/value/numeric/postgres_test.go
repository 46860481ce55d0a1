//go:build !serverless

package numeric

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

// outcome is a result's text, or an error's SQLSTATE and message.
func outcome(n Numeric, err error) string {
	if err != nil {
		return fmt.Sprint(pgerr.From(err).Code, " ", err)
	}
	return n.String()
}

func serverOutcome(t *testing.T, result *pgconn.Result) string {
	t.Helper()
	if result.Err == nil {
		return string(result.Rows[0][0])
	}
	failure, ok := result.Err.(*pgconn.PgError) //nolint:errorlint // pgconn does not wrap it
	if !ok {
		t.Fatal(result.Err)
	}
	return failure.Code + " " + failure.Message
}

var operations = map[string]func(a, b Numeric) (Numeric, error){
	"a + b":                  Numeric.Add,
	"a - b":                  Numeric.Sub,
	"a * b":                  Numeric.Mul,
	"a / b":                  Numeric.Div,
	"a % b":                  Numeric.Mod,
	"div(a, b)":              Numeric.DivTrunc,
	"gcd(a, b)":              Numeric.GCD,
	"lcm(a, b)":              Numeric.LCM,
	"sqrt(a)":                func(a, _ Numeric) (Numeric, error) { return a.Sqrt(RootScale(a)) },
	"ceil(a)":                func(a, _ Numeric) (Numeric, error) { return a.Ceil().Checked() },
	"floor(a)":               func(a, _ Numeric) (Numeric, error) { return a.Floor().Checked() },
	"round(a, -3)":           func(a, _ Numeric) (Numeric, error) { return a.Round(-3).Checked() },
	"trunc(a, 2)":            func(a, _ Numeric) (Numeric, error) { return a.Trunc(2), nil },
	"trim_scale(a)":          func(a, _ Numeric) (Numeric, error) { return a.Trunc(a.MinScale()), nil },
	"a::numeric(18, 3)":      func(a, _ Numeric) (Numeric, error) { return a.Fit(18, 3) },
	"numeric_cmp(a, b)":      func(a, b Numeric) (Numeric, error) { return FromInt(int64(Compare(a, b))), nil },
	"(" + sumOfBothSQL + ")": sumOfBoth,
}

const sumOfBothSQL = "SELECT sum(x) FROM unnest(ARRAY[a, b]) x"

func sumOfBoth(a, b Numeric) (Numeric, error) {
	var sum Sum
	sum.Add(a)
	sum.Add(b)
	return sum.Result()
}

func TestOperationsMatchPostgreSQL(t *testing.T) {
	conn := pgtest.Connect(t)
	pairs := [][2]string{
		{"9e131071", "9e131071"}, {strings.Repeat("9", maxIntegerDigits) + ".5", "0.5"},
		{"15e-16383", "0.1"}, {"1e-1500", "3"}, {"7", "3e1500"},
	}
	for seed := range 600 {
		pairs = append(pairs, [2]string{numerics.Example(2 * seed).String(), numerics.Example(2*seed + 1).String()})
	}
	for _, pair := range pairs {
		a, b := parsed(pair[0]), parsed(pair[1])
		params := [][]byte{a.AppendBinary(nil), []byte(pair[1])}
		for expression, operation := range operations {
			sql := "SELECT " + expression + " FROM (VALUES ($1::numeric, $2::numeric)) v(a, b)"
			result := conn.ExecParams(t.Context(), sql, params, nil, []int16{1, 0}, nil).Read()
			if got, want := outcome(operation(a, b)), serverOutcome(t, result); got != want {
				t.Fatalf("%s of %.200s: got %.200s, want %.200s", expression, pair, got, want)
			}
		}
		sent := pgtest.Query(t, conn, "SELECT encode(numeric_send($1), 'hex')", pair[0])[0][0]
		if got := hex.EncodeToString(params[0]); got != sent {
			t.Fatalf("binary form of %.200s: got %.200s, want %.200s", pair[0], got, sent)
		}
	}
}

func TestUnusualBinaryMatchesPostgreSQL(t *testing.T) {
	conn := pgtest.Connect(t)
	for name, words := range map[string]string{
		"negative zero":       "0000 0005 4000 0002",
		"zeros at both ends":  "0004 0001 0000 0001 0000 0007 0000 0000",
		"digits beyond scale": "0003 0000 4000 0001 0001 270f 270f",
		"all beyond scale":    "0001 8000 4000 0002 0001",
		"greatest weight":     "0001 7fff 0000 0000 270f",
		"NaN with digits":     "0001 0000 c000 0000 0001",
		"bad sign":            "0000 0000 1000 0000",
		"bad scale":           "0000 0000 0000 4000",
		"bad digit":           "0001 0000 0000 0000 2710",
		"missing digit":       "ffff 0000 0000 0000 0001",
		"short header":        "0000 0000",
	} {
		data, err := hex.DecodeString(strings.ReplaceAll(words, " ", ""))
		if err != nil {
			t.Fatal(err)
		}
		result := conn.ExecParams(t.Context(), "SELECT $1::numeric", [][]byte{data}, nil, []int16{1}, nil).Read()
		if got, want := outcome(ParseBinary(data)), serverOutcome(t, result); got != want {
			t.Errorf("%s: got %.200s, want %.200s", name, got, want)
		}
	}
}
