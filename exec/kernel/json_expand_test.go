package kernel_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"pgsmj/exec/kernel"
	"pgsmj/pgcluster/pgtest"
	"pgsmj/value"
	"pgsmj/value/collate"
)

func TestJSONAndRegexGenerators(t *testing.T) {
	oracle, functions := newServerOracles(t, sessionStyles[:1])[0], readCatalogFunctions(t)
	library := &sampleLibrary{oracle: oracle, version: pgtest.Cluster(t).Version(), byFile: map[string][]sampleValue{}}
	for signature, f := range functions {
		ours := strings.HasPrefix(signature, "json") || strings.HasPrefix(signature, "regexp")
		if !ours || kernel.LookupGenerator(signature) == nil {
			continue
		}
		if f.result.Name == "record" {
			item := value.Field{Name: "value", Type: f.args[0]}
			if strings.HasSuffix(f.name, "_text") {
				item.Type = value.Text
			}
			f.result = value.RecordOf([]value.Field{{Name: "key", Type: value.Text}, item})
		}
		var samples [][]sampleValue
		for position := range f.args {
			withNull := library.forArgument(t, f, position)
			samples = append(samples, withNull[:len(withNull)-1])
		}
		for _, call := range combineSamples(samples, rand.New(rand.NewPCG(1, 2))) {
			got, want := generateLocally(t, f, call, &oracle.settings), generateOnServer(t, oracle, f, call)
			allowed := slices.Equal(got, []verdict{delegated}) && mayDelegate(call, slices.Concat(want, []verdict{{}})[0])
			if !allowed && !slices.Equal(got, want) {
				t.Errorf("%s %.100q: got %v, want %v", signature, sampleInputs(call), got, want)
			}
		}
	}
}

// generateLocally returns a verdict for each result, and then one for the error if there is any.
func generateLocally(t *testing.T, f catalogFunction, call []sampleValue, s *value.Settings) (results []verdict) {
	t.Helper()
	var args []*value.Vector
	for i, typ := range f.args {
		args = append(args, value.NewVector(typ, 1))
		if err := typ.Codec.ParseBinary(args[i], 0, call[i].binary); err != nil {
			t.Fatal(err)
		}
	}
	generate, err := kernel.LookupGenerator(f.signature)(&kernel.Site{
		Env: &kernel.Env{Settings: s}, Collation: collate.C, Args: f.args, Result: f.result, Arena: new(value.Arena),
	})
	if err != nil {
		t.Fatal(err)
	}
	out := value.NewVector(f.result, 1)
	err = generate(args, 0, func(d value.Datum) error {
		result := verdict{null: d.Null}
		if out.Set(0, d); !d.Null {
			result.text = string(out.AppendText(nil, 0, s))
		}
		results = append(results, result)
		return nil
	})
	if err != nil {
		return append(results, refusal(err))
	}
	return results
}

func generateOnServer(t *testing.T, oracle *serverOracle, f catalogFunction, call []sampleValue) (results []verdict) {
	t.Helper()
	var params [][]byte
	var types []uint32
	for i, arg := range call {
		params, types = append(params, arg.binary), append(types, uint32(f.args[i].OID))
	}
	query := "SELECT " + f.expression([]string{"$1", "$2", "$3"}[:len(call)])
	result := oracle.conn.ExecParams(t.Context(), query, params, types, []int16{pgtype.BinaryFormatCode}, nil).Read()
	if refused, ok := errors.AsType[*pgconn.PgError](result.Err); ok {
		return []verdict{{code: refused.Code, message: refused.Message}}
	} else if result.Err != nil {
		t.Fatal(result.Err)
	}
	for _, row := range result.Rows {
		results = append(results, verdict{null: row[0] == nil, text: string(row[0])})
	}
	return results
}
