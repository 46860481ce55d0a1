package value

import (
	"testing"

	"pgregory.net/rapid"
)

func TestPagesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		types := drawTypes(t, NativeTypes())
		w := NewPageWriter(types)
		var reader PageReader
		for range 2 {
			var arena Arena
			all, got, want := NewBatch(types), NewBatch(types), NewBatch(types)
			for range 2 {
				b := drawBatch(t, types)
				w.Add(b)
				all.Rows += b.Rows
				for i, v := range all.Columns {
					v.Append(b.Columns[i], &arena)
				}
			}
			var chosen []int32
			for range 2 {
				rows := rapid.SliceOfN(rapid.Int32Range(0, int32(all.Rows-1)), 1, 30).Draw(t, "rows")
				page := w.AppendPage([]byte("before"), rows)[len("before"):]
				reader.Read(page[:len(page):len(page)], got)
				chosen = append(chosen, rows...)
			}
			want.Gather(all, chosen)
			checkIdentical(t, got, want)
			w.Reset()
		}
	})
}

func TestCloseNumbersTakeFewBytes(t *testing.T) {
	b := NewBatch([]*Type{Int8, Int8})
	b.Resize(BatchRows)
	for row := range b.Rows {
		b.Columns[0].Ints[row], b.Columns[1].Ints[row] = 1<<40+int64(row), int64(row%200-100)
	}
	w := NewPageWriter([]*Type{Int8, Int8})
	w.Add(b)
	if size := len(w.AppendPage(nil, AllRows(b.Rows))); size > 4*b.Rows+64 {
		t.Errorf("%d rows take %d bytes", b.Rows, size)
	}
}
