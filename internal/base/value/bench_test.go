package value_test

import (
	"math/rand/v2"
	"testing"

	"pgsmj/exec/exectest"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
)

// perRow measures work on a full batch.
func perRow(b *testing.B, name string, work func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			work()
		}
		exectest.ReportPerRow(b, value.BatchRows)
	})
}

// benchBatch has a key, an integer and a numeric.
func benchBatch(keyType *value.Type) *value.Batch {
	random := rand.New(rand.NewPCG(1, 0))
	return exectest.NewTable(keyType, value.BatchRows, func(int) uint32 { return random.Uint32N(10_000_000) }).Batches[0]
}

func BenchmarkPackedRow(b *testing.B) {
	for _, keyType := range exectest.KeyTypes {
		batch, packed := benchBatch(keyType), []byte(nil)
		pack := func() {
			packed = packed[:0]
			for row := range batch.Rows {
				packed = value.AppendRow(packed, batch.Columns, row)
			}
		}
		perRow(b, "pack/"+keyType.Name, pack)
		pack()
		perRow(b, "unpack/"+keyType.Name, func() {
			for row, rest := 0, packed; len(rest) > 0; row++ {
				rest = value.ReadRow(rest, batch.Columns, row)
			}
		})
	}
}

func BenchmarkKey(b *testing.B) {
	for _, keyType := range exectest.KeyTypes {
		batch, encoder := benchBatch(keyType), value.Key{{Column: 0}}.Encoder()
		perRow(b, keyType.Name, func() { encoder.Encode(batch) })
	}
	batch, encoder := benchBatch(value.Int8), value.Key{{Column: 2}}.Encoder()
	perRow(b, "numeric", func() { encoder.Encode(batch) })
}

func BenchmarkTextOutput(b *testing.B) {
	batch, times := benchBatch(value.Int8), value.NewVector(value.TimestampTZ, value.BatchRows)
	for row, n := range batch.Columns[0].Ints {
		times.Ints[row] = 750e12 + n*9_876_543 // microseconds, over three years from 2023
	}
	for _, c := range []struct {
		name, zone string
		vector     *value.Vector
	}{
		{"int8", "UTC", batch.Columns[0]},
		{"numeric", "UTC", batch.Columns[2]},
		{"timestamptz", "UTC", times},
		{"timestamptz with daylight saving", "Europe/Berlin", times},
	} {
		zone, err := datetime.LoadZone(c.zone)
		if err != nil {
			b.Fatal(err)
		}
		settings, text := &value.Settings{Settings: datetime.Settings{Zone: zone}}, []byte(nil)
		perRow(b, c.name, func() {
			text = text[:0]
			for row := range c.vector.Len() {
				text = c.vector.AppendText(text, row, settings)
			}
		})
	}
}
