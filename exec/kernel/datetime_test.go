//go:build !serverless

package kernel_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"pgsmj/exec/kernel"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

// TestDateKernelsAcrossZones adds to the conformance test what fixed samples in UTC miss: random values, in zones
// whose clocks change.
func TestDateKernelsAcrossZones(t *testing.T) {
	version := pgtest.Cluster(t).Version()
	functions, later := readCatalogFunctions(t), readLaterChanges(t, version)
	dated := regexp.MustCompile(`[(,](date|time|timestamp|timestamptz|interval)[,)]|^make_`)
	for i, name := range []string{"America/New_York", "Australia/Lord_Howe", "America/Sao_Paulo", "Pacific/Apia"} {
		oracle, style := dateOracle(t, sessionStyles[i], name), sessionStyles[i]
		library := &sampleLibrary{oracle: oracle, version: version, byFile: map[string][]sampleValue{}}
		random := rand.New(rand.NewPCG(uint64(i), 0))
		for _, signature := range kernel.Signatures() {
			f, declared := functions[signature]
			if !declared || !dated.MatchString(signature) || slices.ContainsFunc(f.args, isPolymorphic) {
				continue
			}
			t.Run(style.name+"/"+signature, func(t *testing.T) {
				samples := make([][]sampleValue, len(f.args))
				for position := range f.args {
					samples[position] = library.forArgument(t, f, position)
				}
				var calls [][]sampleValue
				for range *combinationLimit / 4 {
					if call := randomDateCall(f, samples, random); !later.cover(signature, sampleInputs(call)...) {
						calls = append(calls, call)
					}
				}
				if len(calls) > 0 {
					checkKernel(t, oracle, f, calls)
				}
			})
		}
	}
}

func dateOracle(t *testing.T, style sessionStyle, zone string) *serverOracle {
	t.Helper()
	var err error
	style.zone = zone
	style.settings.Zone, err = datetime.LoadZone(zone)
	if err != nil {
		t.Fatal(err)
	}
	return newServerOracles(t, []sessionStyle{style})[0]
}

// randomDateCall keeps a call's dates and timestamps close to each other, and mostly to a change of the clocks.
func randomDateCall(f catalogFunction, samples [][]sampleValue, random *rand.Rand) (call []sampleValue) {
	const minute, day = 60_000_000, 24 * 60 * 60_000_000
	// 2024-03-10, 2024-11-03, 2024-04-07, 2024-10-06, 2017-10-15, 2018-02-18, 2011-12-30 and 1883-11-18.
	changes := []int64{8835, 9073, 8863, 9045, 6497, 6623, 4381, -42412}
	around := func(limit int64) int64 { return random.Int64N(2*limit+1) - limit }
	date := changes[random.IntN(len(changes))]
	if random.IntN(3) == 0 {
		date = around(2_000_000)
	}
	for position, typ := range f.args {
		micros := around(96) * 15 * minute
		if random.IntN(2) == 0 {
			micros = around(day)
		}
		var data []byte
		switch typ {
		case value.Date:
			data = binary.BigEndian.AppendUint32(nil, uint32(date+around(1)))
		case value.Time:
			data = binary.BigEndian.AppendUint64(nil, uint64(max(micros, -micros)))
		case value.Timestamp, value.TimestampTZ:
			data = binary.BigEndian.AppendUint64(nil, uint64(date*day+micros))
		case value.Interval:
			data = binary.BigEndian.AppendUint64(nil, uint64(micros*around(2)))
			data = binary.BigEndian.AppendUint32(data, uint32(around(1)*around(40)))
			data = binary.BigEndian.AppendUint32(data, uint32(around(1)*around(30)))
		}
		if data == nil || random.IntN(10) == 0 {
			call = append(call, samples[position][random.IntN(len(samples[position]))])
		} else {
			call = append(call, sampleValue{input: fmt.Sprintf(`\x%x`, data), binary: data})
		}
	}
	return call
}
