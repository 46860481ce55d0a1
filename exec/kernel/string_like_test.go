//go:build !serverless

package kernel_test

import (
	"math/rand/v2"
	"testing"
)

// Patterns need far more variety than the sample files give.
func TestRandomLikePatterns(t *testing.T) {
	oracle, functions := newServerOracles(t, sessionStyles[:1])[0], readCatalogFunctions(t)
	random := rand.New(rand.NewPCG(3, 4))
	draw := func(longest int, pieces ...string) sampleValue {
		text := ""
		for range random.IntN(longest + 1) {
			text += pieces[random.IntN(len(pieces))]
		}
		return sampleValue{input: text, binary: append([]byte{}, text...)}
	}
	for _, signature := range []string{"~~(text,text)", "!~~*(text,text)", "~~(bytea,bytea)"} {
		var calls [][]sampleValue
		for range 2000 {
			pattern := draw(7, "%", "%", "%", "_", "_", "a", "a", "A", "é", `\`)
			for range 4 {
				calls = append(calls, []sampleValue{draw(7, "a", "a", "a", "A", "é", "é", "%", `\`), pattern})
			}
		}
		checkKernel(t, oracle, functions[signature], calls)
	}
}
