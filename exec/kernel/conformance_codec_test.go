//go:build !serverless

package kernel_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

func TestCodecConformance(t *testing.T) {
	oracles, version := newServerOracles(t, sessionStyles), pgtest.Cluster(t).Version()
	for _, typ := range append(value.NativeTypes(), sampledContainers()...) {
		// References and stored expressions mean something only in a catalog, where the integration tests compare them.
		if typ.Opaque() || typ.IsOID() && typ != value.ObjectID || typ == value.NodeTree {
			continue
		}
		t.Run(typ.Name, func(t *testing.T) {
			inputs := readSampleFile(t, typ.Name, version)
			if len(inputs) == 0 && typ == value.Unknown {
				inputs = readSampleFile(t, value.Text.Name, version)
			}
			if len(inputs) == 0 {
				t.Fatalf("testdata/samples/%s.txt has no samples", typ.Name)
			}
			for _, input := range inputs {
				input = strings.TrimPrefix(input, rarePrefix)
				for _, oracle := range oracles {
					checkCodec(t, oracle, typ, input)
				}
				checkTruncations(t, oracles[0], typ, input)
			}
		})
	}
}

// checkCodec reads a value from text and from binary, and each time writes it in both.
func checkCodec(t *testing.T, oracle *serverOracle, typ *value.Type, input string) {
	t.Helper()
	want, wantBinary := oracle.read(t, typ, pgtype.TextFormatCode, []byte(input))
	check := func(form string, format int16, data []byte) bool {
		got, gotBinary := readWithCodec(typ, format, data, &oracle.settings)
		switch {
		case !got.agrees(want):
			t.Errorf("%.200q from %s, %s style: got %v, want %v", input, form, oracle.name, got, want)
		case !bytes.Equal(gotBinary, wantBinary):
			t.Errorf("%.200q from %s, %s style: got binary %.100x, want %.100x", input, form, oracle.name, gotBinary, wantBinary)
		default:
			return true
		}
		return false
	}
	if check("text", pgtype.TextFormatCode, []byte(input)) && want.code == "" {
		check("binary", pgtype.BinaryFormatCode, wantBinary)
	}
}

// checkTruncations cuts a binary form short. The codec must refuse it, or read what the server does.
func checkTruncations(t *testing.T, oracle *serverOracle, typ *value.Type, input string) {
	t.Helper()
	const longestCut = 24           // past every header and every fixed width
	const invalidEncoding = "22021" // text is validated before it reaches a codec
	_, whole := oracle.read(t, typ, pgtype.TextFormatCode, []byte(input))
	for length := range min(len(whole), longestCut) {
		cut := whole[:length]
		got, _ := readWithCodec(typ, pgtype.BinaryFormatCode, cut, &oracle.settings)
		if got.code != "" && got.code != string(pgerr.InternalError) {
			continue
		}
		want, _ := oracle.read(t, typ, pgtype.BinaryFormatCode, cut)
		if !got.agrees(want) && (want.code != invalidEncoding || got.code != "") {
			t.Errorf("binary %x: got %v, want %v", cut, got, want)
		}
	}
}

// readWithCodec is pgsmj's counterpart of serverOracle.read.
func readWithCodec(typ *value.Type, format int16, input []byte, settings *value.Settings) (verdict, []byte) {
	// Codecs work in the middle of vectors and buffers, so neither starts empty here.
	const row, prefix = 1, "prefix"
	var text, data []byte
	err := func() (err error) {
		defer pgerr.Recover(&err)
		v, input := value.NewVector(typ, row+1), slices.Clip(bytes.Clone(input))
		if format == pgtype.BinaryFormatCode {
			err = typ.Codec.ParseBinary(v, row, input)
		} else {
			err = typ.Codec.ParseText(v, row, input, settings)
		}
		if err == nil {
			text, data = typ.Codec.AppendText([]byte(prefix), v, row, settings), typ.Codec.AppendBinary([]byte(prefix), v, row)
		}
		return err
	}()
	if err != nil {
		return refusal(err), nil
	}
	if !bytes.HasPrefix(text, []byte(prefix)) || !bytes.HasPrefix(data, []byte(prefix)) {
		return refusal(pgerr.Bug("the codec overwrote what it was to append to")), nil
	}
	return verdict{text: string(text[len(prefix):])}, data[len(prefix):]
}
