//go:build !serverless

package kernel_test

import (
	"bytes"
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"pgsmj/exec/kernel"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
	"pgsmj/internal/dev/pgcluster/pgtest"
	"pgsmj/internal/source"
)

var combinationLimit = flag.Int("combinations", 400, "the most combinations of samples to try per signature and style")

// incomparable matches the kernels that are pgsmj's own, those that need a session, and those that deal in records, sets
// of arrays or types that a database defines, which the integration tests compare.
var incomparable = regexp.MustCompile(
	`^(comparable_|distinct_elements|check_|current_|set_config|session_user|version\(|pg_sleep|pg_\w*backend|pg_client_encoding|pg_input_is_valid|` +
		`array_to_json|jsonb?_each|regexp_matches)|\((citext|anyenum|record)`)

// comparedOnRandomInput matches the kernels of extensions, and those whose result's type only a query can give.
var comparedOnRandomInput = regexp.MustCompile(`^(levenshtein|similarity|unaccent|%|<->)\(text|^jsonb?_to_record`)

// reportedDisagreements bounds what one signature prints.
const reportedDisagreements = 8

func TestKernelConformance(t *testing.T) {
	oracles, version := newServerOracles(t, sessionStyles[:2]), pgtest.Cluster(t).Version()
	functions, later := readCatalogFunctions(t), readLaterChanges(t, version)
	library := &sampleLibrary{oracle: oracles[0], version: version, byFile: map[string][]sampleValue{}}
	for _, signature := range slices.Concat(kernel.Signatures(), kernel.GeneratorSignatures()) {
		if incomparable.MatchString(signature) || comparedOnRandomInput.MatchString(signature) || later.cover(signature) {
			continue
		}
		t.Run(signature, func(t *testing.T) {
			declared, ok := functions[signature]
			if !ok {
				t.Fatalf("PostgreSQL %d has no such signature; if a later one has, list it in testdata/since", version)
			}
			random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(signature))), 0))
			for _, f := range declared.instances() {
				if f.returnsSet {
					f.result = f.result.Array
				}
				samples := make([][]sampleValue, len(f.args))
				for position := range f.args {
					samples[position] = library.forArgument(t, f, position)
				}
				for _, oracle := range oracles {
					calls := slices.DeleteFunc(combineSamples(samples, random), func(call []sampleValue) bool {
						return later.cover(signature, sampleInputs(call)...)
					})
					checkKernel(t, oracle, f, calls)
				}
			}
		})
	}
}

// sampleValue is a well-formed argument. Kernels and the server both get its binary form, which no setting affects.
type sampleValue struct {
	input  string
	binary []byte // nil for NULL
	text   string // as the server writes it, which is how an opaque value is held
}

func sampleInputs(call []sampleValue) (inputs []string) {
	for _, arg := range call {
		inputs = append(inputs, arg.input)
	}
	return inputs
}

// sampleLibrary finds and keeps the samples for arguments.
type sampleLibrary struct {
	oracle  *serverOracle
	version int
	byFile  map[string][]sampleValue
}

func (l *sampleLibrary) forArgument(t *testing.T, f catalogFunction, position int) []sampleValue {
	t.Helper()
	typ, own := f.args[position], fmt.Sprint(f.name, ".", position)
	samples := l.fromFile(t, typ, own+"."+typ.Name)
	if samples == nil {
		samples = l.fromFile(t, typ, own)
	}
	if shared := sharedSampleFile(f.signature, position); samples == nil && shared != "" {
		samples = l.fromFile(t, typ, shared)
	}
	if samples == nil && position == 1 {
		samples = l.wellFormed(t, typ, constrainedSecondArgument[f.signature])
	}
	if samples == nil {
		samples = l.fromFile(t, typ, typ.Name)
	}
	if samples == nil {
		t.Fatalf("testdata/samples/%s.txt has no well-formed sample", typ.Name)
	}
	return append(slices.Clip(samples), sampleValue{input: "NULL"})
}

func (l *sampleLibrary) fromFile(t *testing.T, typ *value.Type, name string) []sampleValue {
	t.Helper()
	key := name + " as " + typ.Name
	if _, ok := l.byFile[key]; !ok {
		l.byFile[key] = l.wellFormed(t, typ, readSampleFile(t, name, l.version))
	}
	return l.byFile[key]
}

func (l *sampleLibrary) wellFormed(t *testing.T, typ *value.Type, inputs []string) (samples []sampleValue) {
	t.Helper()
	for _, input := range inputs {
		text := strings.TrimPrefix(input, rarePrefix)
		if read, data := l.oracle.read(t, typ, pgtype.TextFormatCode, []byte(text)); read.code == "" {
			samples = append(samples, sampleValue{input, data, read.text})
		}
	}
	return samples
}

// combineSamples returns every combination of one sample per argument or, if those are too many, a selection.
func combineSamples(samples [][]sampleValue, random *rand.Rand) (calls [][]sampleValue) {
	add := func(choose func(among int) int) {
		call := make([]sampleValue, len(samples))
		for position, choices := range samples {
			call[position] = choices[choose(len(choices))]
		}
		calls = append(calls, call)
	}
	total, longest := 1, 0
	for _, choices := range samples {
		total, longest = min(total*len(choices), *combinationLimit+1), max(longest, len(choices))
	}
	if total <= *combinationLimit {
		for digits := range total {
			add(func(among int) (choice int) {
				choice, digits = digits%among, digits/among
				return choice
			})
		}
		return calls
	}
	// The diagonal uses every sample, and pairs equal ones, which chance seldom does.
	for i := range longest {
		add(func(among int) int { return i % among })
	}
	for range *combinationLimit {
		add(random.IntN)
	}
	return calls
}

// mayDelegate keeps kernels from passing by doing nothing: they must compute what is neither an error nor marked as rare.
func mayDelegate(call []sampleValue, want verdict) bool {
	rare := func(arg sampleValue) bool { return strings.HasPrefix(arg.input, rarePrefix) }
	return want.code != "" || slices.ContainsFunc(call, rare)
}

// checkKernel makes each call alone, since an error ends a batch, and then all that succeeded as one batch.
func checkKernel(t *testing.T, oracle *serverOracle, f catalogFunction, calls [][]sampleValue) {
	t.Helper()
	var want []verdict
	if !f.unrepeatable {
		want = oracle.evaluate(t, f, calls)
	}
	run := newKernelRun(t, f, calls, &kernel.Env{
		Settings:  &oracle.settings,
		Delegator: &source.Delegator{Evaluators: []source.Evaluator{versionedSource{version: pgtest.Cluster(t).Version()}}},
	})
	disagreements := 0
	check := func(row int32, got verdict, how string) bool {
		if f.unrepeatable {
			// With arguments it may have grounds to refuse, but never to panic.
			if got.code == string(pgerr.InternalError) || got.code != "" && len(f.args) == 0 {
				t.Fatalf("%q: %v", sampleInputs(calls[row]), got)
			}
			return true
		}
		if got.agrees(want[row]) || got == delegated && mayDelegate(calls[row], want[row]) {
			return true
		}
		t.Errorf("%.100q as %v, %s, %s style: got %v, want %v", sampleInputs(calls[row]), f.args, how, oracle.name, got, want[row])
		disagreements++
		if disagreements == reportedDisagreements {
			t.FailNow()
		}
		return false
	}

	var succeeded []int32
	for row := range int32(len(calls)) {
		if got := run.batch([]int32{row})[0]; check(row, got, "alone") && got.code == "" {
			succeeded = append(succeeded, row)
		}
	}
	for i, got := range run.batch(succeeded) {
		check(succeeded[i], got, "in a batch")
	}
}

// versionedSource tells the kernels that follow a source's version which one to follow.
type versionedSource struct {
	source.Evaluator
	version int
}

func (s versionedSource) Version() int { return s.version }

// kernelRun is a kernel at one site, with a row of arguments per call.
type kernelRun struct {
	site   *kernel.Site
	kernel kernel.Kernel
	strict bool
	args   []*value.Vector
	out    *value.Vector
}

func newKernelRun(t *testing.T, f catalogFunction, calls [][]sampleValue, env *kernel.Env) *kernelRun {
	t.Helper()
	run := &kernelRun{
		site:   &kernel.Site{Env: env, Args: f.args, Result: f.result, Arena: new(value.Arena)},
		strict: f.strict && !f.returnsSet,
		out:    value.NewVector(f.result, len(calls)),
	}
	for position, typ := range f.args {
		if typ.Collatable {
			run.site.Collation = collate.C
		}
		arg := value.NewVector(typ, len(calls))
		for row, call := range calls {
			if data := call[position].binary; data == nil {
				arg.Nulls[row] = true
			} else if typ.Opaque() {
				arg.Bytes[row] = []byte(call[position].text)
			} else if err := typ.Codec.ParseBinary(arg, row, bytes.Clone(data)); err != nil {
				t.Fatalf("%s %q: %v", typ, call[position].input, err)
			}
		}
		run.args = append(run.args, arg)
	}
	var err error
	run.kernel, err = f.factory()(run.site)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// batch returns a verdict for each of rows. An error is the verdict of them all.
func (r *kernelRun) batch(rows []int32) []verdict {
	verdicts := make([]verdict, len(rows))
	if err := r.fill(verdicts, rows); err != nil {
		return slices.Repeat([]verdict{refusal(err)}, len(rows))
	}
	return verdicts
}

func (r *kernelRun) fill(verdicts []verdict, rows []int32) (err error) {
	defer pgerr.Recover(&err)
	r.site.Arena.Reset()
	var given []int32
	for _, row := range rows {
		null := r.strict && slices.ContainsFunc(r.args, func(arg *value.Vector) bool { return arg.Nulls[row] })
		// The value shows if the kernel counts on a zero, or writes nothing.
		r.out.Set(int(row), value.Datum{Null: null, Int: 77, Float: 77, Bytes: []byte("left over")})
		if !null {
			given = append(given, row)
		}
	}
	if err := r.kernel(r.args, r.out, given); err != nil {
		return err
	}
	for i, row := range rows {
		switch {
		case r.out.Nulls[row]:
			verdicts[i].null = true
		case r.out.Type.Opaque():
			verdicts[i].text = string(r.out.Bytes[row])
		default:
			verdicts[i].text = string(r.out.Type.Codec.AppendText(nil, r.out, int(row), r.site.Settings))
		}
	}
	return nil
}
