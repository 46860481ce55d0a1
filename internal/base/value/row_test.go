package value

import (
	"bytes"
	"flag"
	"math"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/base/value/numeric"
)

// The draws are the same on every run, unless -rapid.seed says otherwise.
func init() { _ = flag.Set("rapid.seed", "1") }

// documents are in jsonb's order.
var documents = []string{
	`[]`, `null`, `""`, `"a"`, `-1`, `2`, `10`, `false`, `true`, `[9]`, `[1, 2]`, `{}`, `{"a": 1}`, `{"a": [1]}`,
}

// Values are drawn mostly from small sets, so that ties and near misses are common.
var (
	someInts = rapid.OneOf(rapid.Int64Range(-2, 2), rapid.Int64(), rapid.Custom(func(t *rapid.T) int64 {
		edge := rapid.SampledFrom([]int64{-1, 1}).Draw(t, "sign") << rapid.IntRange(0, 63).Draw(t, "bit")
		return edge + rapid.Int64Range(-1, 1).Draw(t, "offset")
	}))
	someFloats = rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{
		0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), math.Copysign(math.NaN(), -1),
	}))
	someNumerics = rapid.OneOf(
		rapid.SampledFrom([]string{"0", "0.00", "1", "1.0", "-1", "-1.00", "10", "NaN", "Infinity", "-Infinity"}),
		rapid.StringMatching(`-?[0-9]{1,30}(\.[0-9]{1,30})?(e-?[0-9]{1,2})?`))
	someTexts = rapid.OneOf(
		rapid.StringOfN(rapid.RuneFrom([]rune("aAb \x01é\U0010FFFF")), 0, 3, -1),
		rapid.Map(rapid.IntRange(124, 130), func(n int) string { return strings.Repeat("a", n) }))
	someBytes = rapid.SampledFrom([]byte{0, 1, 0xFE, 0xFF})
)

func drawDatum(t *rapid.T, typ *Type) (d Datum) {
	switch {
	case rapid.IntRange(0, 7).Draw(t, "null") == 7:
		d.Null = true
	case typ.Layout == IntLayout:
		d.Int = someInts.Draw(t, "int")
	case typ.Layout == FloatLayout:
		d.Float = someFloats.Draw(t, "float")
	case typ.Layout == NumericLayout:
		var err error
		d.Numeric, err = numeric.Parse([]byte(someNumerics.Draw(t, "numeric")))
		if err != nil {
			t.Fatal(err)
		}
	case typ.Layout == IntervalLayout:
		const day = 86400e6
		d.Interval = datetime.Interval{
			Micros: rapid.OneOf(someInts, rapid.SampledFrom([]int64{0, day, -day, 30 * day})).Draw(t, "micros"),
			Days:   rapid.OneOf(rapid.Int32(), rapid.SampledFrom([]int32{0, 1, -1, 30})).Draw(t, "days"),
			Months: rapid.OneOf(rapid.Int32(), rapid.Int32Range(-1, 1)).Draw(t, "months"),
		}
	case typ == JSON || typ == JSONB:
		d.Bytes = []byte(rapid.SampledFrom(documents).Draw(t, "document"))
	case typ == UUID:
		d.Bytes = rapid.SliceOfN(someBytes, 16, 16).Draw(t, "uuid")
	case typ == Inet || typ == CIDR:
		size := rapid.SampledFrom([]int{4, 16}).Draw(t, "size")
		address, _ := netip.AddrFromSlice(rapid.SliceOfN(someBytes, size, size).Draw(t, "address"))
		d.Bytes = AppendNetwork(nil, netip.PrefixFrom(address, rapid.IntRange(0, 8*size).Draw(t, "bits")))
	case typ == Bytea:
		d.Bytes = rapid.SliceOfN(someBytes, 0, 3).Draw(t, "bytea")
	default:
		d.Bytes = []byte(someTexts.Draw(t, "text"))
	}
	return d
}

func drawBatch(t *rapid.T, types []*Type) *Batch {
	b := NewBatch(types)
	b.Resize(rapid.IntRange(2, 12).Draw(t, "rows"))
	for _, v := range b.Columns {
		for row := range b.Rows {
			v.Set(row, drawDatum(t, v.Type))
		}
	}
	return b
}

func drawTypes(t *rapid.T, from []*Type) []*Type {
	return rapid.SliceOfN(rapid.SampledFrom(from), 0, 6).Draw(t, "types")
}

// checkIdentical tells apart even equal values, such as 1.0 and 1.00.
func checkIdentical(t *rapid.T, got, want *Batch) {
	if got.Rows != want.Rows {
		t.Fatalf("got %d rows, want %d", got.Rows, want.Rows)
	}
	for i, v := range want.Columns {
		for row := range want.Rows {
			a, b := got.Columns[i].Datum(row), v.Datum(row)
			if a.Null != b.Null || a.Int != b.Int || math.Float64bits(a.Float) != math.Float64bits(b.Float) ||
				a.Interval != b.Interval || !bytes.Equal(a.Bytes, b.Bytes) ||
				!bytes.Equal(a.Numeric.AppendText(nil), b.Numeric.AppendText(nil)) {
				t.Fatalf("row %d, %s: got %+v, want %+v", row, v.Type, a, b)
			}
		}
	}
}

func TestPackedRowsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		types := drawTypes(t, NativeTypes())
		want, got := drawBatch(t, types), drawBatch(t, types) // Reading must not depend on what was there.
		var packed []byte
		for row := range want.Rows {
			packed = AppendRow(packed, want.Columns, row)
		}
		got.Resize(want.Rows)
		packed = slices.Clip(packed)
		for row := range want.Rows {
			packed = ReadRow(packed, got.Columns, row)
		}
		checkIdentical(t, got, want)
		if len(packed) > 0 {
			t.Fatalf("%d bytes are left over", len(packed))
		}
	})
}

func TestUnpackerOutlivesItsInput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		types := drawTypes(t, NativeTypes())
		unpacker := NewUnpacker(types)
		for range 3 {
			want := drawBatch(t, types)
			for row := range want.Rows {
				packed := AppendRow(nil, want.Columns, row)
				unpacker.Add(packed)
				clear(packed)
			}
			checkIdentical(t, unpacker.Trimmed(), want)
			unpacker.Reset()
		}
	})
}

func TestUnpackerFillsByRowsOrBytes(t *testing.T) {
	for width, want := range map[int]int{1: BatchRows, BatchBytes / 4: 4} {
		v, unpacker := NewVector(Text, 1), NewUnpacker([]*Type{Text})
		for v.Bytes[0] = make([]byte, width); !unpacker.Full(); {
			unpacker.Add(AppendRow(nil, []*Vector{v}, 0))
		}
		if got := unpacker.Trimmed().Columns[0].Len(); got != want {
			t.Errorf("a batch has %d rows of %d bytes, want %d", got, width, want)
		}
	}
}
