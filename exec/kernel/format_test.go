//go:build !serverless

package kernel_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

// TestRandomTemplates tries combinations of to_char's patterns that nobody would write down as samples.
func TestRandomTemplates(t *testing.T) {
	oracle, functions := newServerOracles(t, sessionStyles[1:2])[0], readCatalogFunctions(t)
	library := &sampleLibrary{oracle: oracle, version: pgtest.Cluster(t).Version(), byFile: map[string][]sampleValue{}}
	random := rand.New(rand.NewPCG(*randomSeed, 2))
	for signature, pieces := range map[string]string{
		"to_char(numeric,text)":     "9 9 9 9 9 9 0 0 0 . . , , FM S MI $",
		"to_char(float8,text)":      `9 9 9 9 9 9 99 0 0 . D , G FM S MI PL SG PR L th TH B RN EEEE "x"`,
		"to_char(timestamptz,text)": `Y Y I D D M M S S H H W F T Z O C A B P Q J R N FM TM TH th 1 2 4 , . d y m on ay " \`,
		"to_char(interval,text)":    "YY Y DD MM HH HH24 MI SS MS US FF2 FM TH AM :",
	} {
		f, choices := functions[signature], strings.Fields(pieces)
		values := library.forArgument(t, f, 0)
		var calls [][]sampleValue
		for range 2 * *randomCalls {
			var template string
			for range 1 + random.IntN(8) {
				template += choices[random.IntN(len(choices))]
			}
			for range 4 {
				calls = append(calls, []sampleValue{
					values[random.IntN(len(values))], {input: rarePrefix + strconv.Quote(template), binary: []byte(template)},
				})
			}
		}
		checkKernel(t, oracle, f, calls)
	}
}
