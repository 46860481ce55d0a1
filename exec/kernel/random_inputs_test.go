//go:build !serverless

package kernel_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"pgsmj/internal/base/value"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

// These tests compare kernels and codecs with a server on inputs that nobody would write down as samples.

var (
	randomCalls = flag.Int("calls", 300, "how many random calls to try per signature")
	randomSeed  = flag.Uint64("seed", 1, "the seed of the random calls")
)

// inputDice makes random inputs.
type inputDice struct{ *rand.Rand }

func newInputDice() inputDice { return inputDice{rand.New(rand.NewPCG(*randomSeed, 2))} }

// pick returns one of some words, in which _ stands for a space and ~ for nothing.
func (d inputDice) pick(words string) string {
	choices := strings.Fields(words)
	return strings.ReplaceAll(strings.ReplaceAll(choices[d.IntN(len(choices))], "_", " "), "~", "")
}

// join returns from one word up to so many.
func (d inputDice) join(most int, words string) (text string) {
	for range 1 + d.IntN(most) {
		text += d.pick(words)
	}
	return text
}

func (d inputDice) digits(most int) string { return d.join(most, "0 1 2 3 4 5 6 7 8 9") }

func (d inputDice) numeric() string {
	switch d.IntN(8) {
	case 0:
		return d.pick("~ -") + d.digits(2)
	case 1:
		return d.pick("1. 0.") + d.join(12, d.pick("0 9")) + d.digits(8)
	case 2:
		return d.digits(20) + "e" + d.pick("~ -") + d.digits(2)
	case 3:
		return d.pick("~ -") + d.digits(1) + "." + d.digits(30)
	case 4:
		return d.pick("1 1.0 10.00 0.5 2 9.999 3.1622776601683793") + "e" + strconv.Itoa(d.IntN(9)-4)
	}
	return d.digits(3) + "." + d.digits(4)
}

// checkRandomCalls compares a kernel on the arguments that draw returns, which must be well formed. prefix marks each of them.
func checkRandomCalls(t *testing.T, oracle *serverOracle, f catalogFunction, prefix string, draw func() []string) {
	t.Helper()
	calls := make([][]sampleValue, *randomCalls)
	for i := range calls {
		for position, input := range draw()[:len(f.args)] {
			got, data := readWithCodec(f.args[position], pgtype.TextFormatCode, []byte(input), &oracle.settings)
			if got.code != "" {
				t.Fatalf("%q: %v", input, got)
			}
			calls[i] = append(calls[i], sampleValue{input: prefix + input, binary: append([]byte{}, data...), text: got.text})
		}
	}
	t.Run(f.signature, func(t *testing.T) { checkKernel(t, oracle, f, calls) })
}

func TestRandomNumericSeries(t *testing.T) {
	oracle, functions, d := newServerOracles(t, sessionStyles[:1])[0], readCatalogFunctions(t), newInputDice()
	for _, signature := range []string{"exp(numeric)", "ln(numeric)", "log(numeric)", "log(numeric,numeric)"} {
		checkRandomCalls(t, oracle, functions[signature], "", func() []string { return []string{d.numeric(), d.numeric()} })
	}
	checkRandomCalls(t, oracle, functions["power(numeric,numeric)"], "", func() []string {
		// Most exponents are small, since a result of 100,000 digits is slow to compare.
		return []string{d.numeric(), d.pick("~ ~ -") + d.pick("2 2.00 3 0.5 "+d.digits(2)+" "+d.digits(1)+"."+d.digits(20)+" "+d.digits(2)+"e9")}
	})
}

// templateInputs has, for some patterns of to_timestamp, texts that fit them well or badly.
var templateInputs = [][2]string{
	{"YYYY IYYY Y,YYY", "2024 1999 0001 24 0 -44 2,024 20245"}, {"YY Y YYY IY CC", "24 99 00 5 519 20 -3"}, {"MM FMMM MMth", "01 2 12 13 00 2nd"},
	{"DD FMDD DDTH", "01 9 29 31 32 3rd"}, {"Mon MONTH TMMonth RM", "feb March SEPT viii XI"}, {"Dy day D ID", "Sun tuesday 1 7 3"},
	{"DDD IDDD WW IW W Q", "001 60 366 53 2 05"}, {"J", "2460000 0 1"}, {"HH24 HH12 HH", "00 02 12 7 23 24"}, {"MI SS SSSS", "00 30 5 59 60 3601"},
	{"MS US FF2 FF5", "5 25 007 123456 9999995"}, {"AM p.m. BC a.d.", "am PM P.M. bc AD b.c."}, {"TZH TZM", "+05 -03 30 _8 16"}, {"FX", "~"},
}

func TestRandomDatetimeInputs(t *testing.T) {
	oracle, functions, d := newServerOracles(t, sessionStyles[1:2])[0], readCatalogFunctions(t), newInputDice()
	inputs := templateInputs
	if pgtest.Cluster(t).Version() >= 17 {
		inputs = append(inputs, [2]string{"TZ OF", "EST cest MSK z +05:30 -8 xyz"})
	}
	const gaps = `~ ~ ~ - - _ _ : __ _-_ / x é "T" "_" 1`
	draw := func() []string {
		var text, format string
		for range 1 + d.IntN(5) {
			field, gap := inputs[d.IntN(len(inputs))], d.pick(gaps)
			format += gap + d.pick(field[0])
			if d.IntN(4) == 0 {
				gap = d.pick(gaps)
			}
			text += strings.Trim(gap, `"`) + d.pick(field[1])
		}
		return []string{text, format}
	}
	for _, signature := range []string{"to_date(text,text)", "to_timestamp(text,text)"} {
		checkRandomCalls(t, oracle, functions[signature], rarePrefix, draw)
	}
}

func TestRandomNumberInputs(t *testing.T) {
	oracle, d := newServerOracles(t, sessionStyles[:1])[0], newInputDice()
	checkRandomCalls(t, oracle, readCatalogFunctions(t)["to_number(text,text)"], "", func() []string {
		return []string{d.join(8, "1 2 3 45 0 0 9 . . , _ - + < $ é"), d.join(8, `9 9 9 9 99 0 . D , G FM S MI PL SG PR L th B _ "é"`)}
	})
}

func TestRandomRanges(t *testing.T) {
	oracle, functions, d := newServerOracles(t, sessionStyles[:1])[0], readCatalogFunctions(t), newInputDice()
	span := func() string {
		lower := d.IntN(12)
		bounds := fmt.Sprint(lower, ",", lower+d.IntN(4))
		return d.pick("[ (") + d.pick(strings.Repeat(bounds+" ", 9)+",3 9,") + d.pick(") ]")
	}
	for _, symbol := range strings.Fields("+ - * @> && -|- &<") {
		for _, f := range functions[symbol+"(anymultirange,anymultirange)"].instances() {
			checkRandomCalls(t, oracle, f, "", func() []string {
				return []string{"{" + span() + "," + span() + "," + span() + "}", "{" + span() + "," + span() + "}"}
			})
		}
	}
}

func TestRandomNetworkInputs(t *testing.T) {
	oracle, d := newServerOracles(t, sessionStyles[:1])[0], newInputDice()
	for range *randomCalls {
		pieces := [...]string{"0. 10. 1. 224. 192. 0 01 255 . 0x a", "0: 0: 0: 0: 1: ffff: : :: 0 1 A 1.2 ."}[d.IntN(2)]
		input := d.join(9, pieces) + d.pick("~ ~ /0 /8 /08 /24 /32 /64 /128")
		checkCodec(t, oracle, [...]*value.Type{value.Inet, value.CIDR}[d.IntN(2)], input)
	}
}
