package postgres

import (
	"encoding/binary"
	"testing"

	"pgsmj/exec/exectest"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
)

// BenchmarkDecodeCopy decodes rows of a key, an integer and a numeric.
func BenchmarkDecodeCopy(b *testing.B) {
	for _, keyType := range exectest.KeyTypes {
		b.Run(keyType.Name, func(b *testing.B) {
			batch := exectest.NewTable(keyType, value.BatchRows, func(row int) uint32 { return uint32(row) }).Batches[0]
			query, rows := &source.Query{Plan: &algebra.Scan{Table: new(algebra.Table)}}, make([][]byte, batch.Rows)
			for i := range rows {
				rows[i] = binary.BigEndian.AppendUint16(nil, uint16(len(batch.Columns)))
			}
			for _, v := range batch.Columns {
				query.Columns = append(query.Columns, &algebra.Column{Type: v.Type})
				for i := range rows {
					field := v.Type.Codec.AppendBinary(nil, v, i)
					rows[i] = append(append(rows[i], words(len(field))...), field...)
				}
			}
			d := newDecoder(query, nil, nil)
			d.stage = inRows
			var messages []byte
			for _, row := range rows {
				messages = append(append(append(messages, 'D'), words(4+len(row))...), row...)
			}
			for b.Loop() {
				d.addRows(messages, 0)
				if err := d.flush(messages, func(*value.Batch) error { return nil }); err != nil || d.batch.Rows != len(rows) {
					b.Fatalf("got %d rows: %v", d.batch.Rows, err)
				}
			}
			exectest.ReportPerRow(b, len(rows))
		})
	}
}
