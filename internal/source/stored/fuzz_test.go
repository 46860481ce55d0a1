package stored

import (
	"fmt"
	"slices"
	"testing"

	"pgsmj/catalog/builtin"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/spillstore"
)

// blockList stands for a volume whose checksums all pass.
type blockList [][]byte

func (l blockList) Get(number uint32, buffer []byte) ([]byte, error) {
	if int(number) >= len(l) {
		return nil, spillstore.ErrDamaged
	}
	return append(buffer[:0], l[number]...), nil
}

type sampleColumn struct {
	typ   *value.Type
	texts [2]string
}

func sampleColumns() []sampleColumn {
	return []sampleColumn{
		{value.Int8, [2]string{"-7", "5000000000"}},
		{value.Text, [2]string{"", "é"}},
		{value.Float8, [2]string{"1.5", "NaN"}},
		{value.Numeric, [2]string{"Infinity", "-123456789012345678901234567890.50"}},
		{value.Interval, [2]string{"1 mon", "-00:00:01"}},
		{value.TimestampTZ, [2]string{"2024-01-01 00:00:00+00", "infinity"}},
		{value.UUID, [2]string{"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000-0000-0000-0000-000000000000"}},
		{value.JSONB, [2]string{`{"a": [1]}`, "null"}},
		{value.Numeric.Array, [2]string{"{}", "{{1.0,NULL},{2,3}}"}},
		{value.UUID.Array, [2]string{"{NULL}", "{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}"}},
		{builtin.TypeNamed("int4range"), [2]string{"empty", "[1,)"}},
		{builtin.TypeNamed("int4multirange"), [2]string{"{}", "{[1,2),[4,5)}"}},
	}
}

// sampleRun writes two blocks, the second of which is a row of NULLs. It returns their rows as text too.
func sampleRun(tb testing.TB) (table *algebra.Table, run *algebra.Run, blocks blockList, texts []string) {
	tb.Helper()
	must := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	table, batch := &algebra.Table{Name: "v"}, &value.Batch{Rows: 3}
	var types []*value.Type
	for i, column := range sampleColumns() {
		v := value.NewVector(column.typ, batch.Rows)
		for row, text := range column.texts {
			must(v.Type.Codec.ParseText(v, row, []byte(text), textSettings))
		}
		v.Nulls[2] = true
		table.Attributes = append(table.Attributes, &algebra.Attribute{Number: int16(i + 1), Type: v.Type})
		types, batch.Columns = append(types, v.Type), append(batch.Columns, v)
	}
	vault, err := spillstore.OpenVault(tb.TempDir(), nil, 0, must)
	must(err)
	volume, err := vault.Create()
	must(err)
	defer volume.Release()
	w := NewWriter(volume, types, []int{0})
	w.BlockRows = 2
	must(w.Add(batch))
	run, err = w.Finish()
	must(err)
	must(volume.Open(run.Checksum))
	for number := range uint32(3) {
		block, err := volume.Get(number, nil)
		must(err)
		blocks = append(blocks, block)
	}
	return table, run, blocks, appendTexts(nil, batch)
}

func appendTexts(texts []string, b *value.Batch) []string {
	for row := range b.Rows {
		for _, v := range b.Columns {
			if v.Nulls[row] {
				texts = append(texts, "NULL")
			} else {
				texts = append(texts, string(v.AppendText(nil, row, textSettings)))
			}
		}
	}
	return texts
}

// readAll reads a run in two ranges of its key, which meet within the first block.
func readAll(t *testing.T, table *algebra.Table, run *algebra.Run, blocks blockList) (texts []string, err error) {
	r, err := newReader(table, run, blocks)
	if err != nil {
		return nil, err
	}
	zero := value.NewVector(value.Int8, 1)
	query := &source.Query{Streams: 2, Ranges: &algebra.Ranges{Bounds: newKeys().of(zero)}}
	for _, a := range table.Attributes {
		query.Columns = append(query.Columns, &algebra.Column{Type: a.Type, Attribute: a})
	}
	scan := r.Scan(query, nil)
	for part := 0; part < query.Streams && err == nil; part++ {
		err = scan.ReadPart(t.Context(), part, func(b *value.Batch) error {
			texts = appendTexts(texts, b)
			return nil
		})
	}
	return texts, err
}

func TestRunReadsBackUnlessCutShortOrExtended(t *testing.T) {
	table, run, blocks, want := sampleRun(t)
	if got, err := readAll(t, table, run, blocks); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
	for number, whole := range blocks {
		variants := [][]byte{append(slices.Clone(whole), 0)}
		for length := range whole {
			variants = append(variants, whole[:length])
		}
		for _, variant := range variants {
			damaged := slices.Clone(blocks)
			damaged[number] = variant
			if _, err := readAll(t, table, run, damaged); !pgerr.Is(err, pgerr.DataCorrupted) {
				t.Fatalf("block %d with %d of its %d bytes: got %v, want XX001", number, len(variant), len(whole), err)
			}
		}
	}
}

// checkDamaged expects XX001, or else values that can be printed and are not far larger than the run.
func checkDamaged(t *testing.T, table *algebra.Table, run *algebra.Run, blocks blockList) {
	t.Helper()
	texts, err := readAll(t, table, run, blocks)
	if err != nil && !pgerr.Is(err, pgerr.DataCorrupted) {
		t.Fatalf("%x: got %v, want XX001", blocks, err)
	}
	if size := len(fmt.Sprint(texts)); size > 1<<24 {
		t.Fatalf("%x: its values take %d bytes", blocks, size)
	}
}

func TestAnyByteMayBeDamaged(t *testing.T) {
	table, run, blocks, _ := sampleRun(t)
	for _, block := range blocks {
		for at, old := range block {
			for _, block[at] = range []byte{0, 1, 0x7F, 0x80, 0xF8, 0xFE, 0xFF, old + 1, old} {
				checkDamaged(t, table, run, blocks)
			}
		}
	}
}

func FuzzRun(f *testing.F) {
	table, run, blocks, _ := sampleRun(f)
	f.Add(blocks[0], blocks[1], blocks[2])
	f.Fuzz(func(t *testing.T, index, first, second []byte) {
		checkDamaged(t, table, run, blockList{index, first, second})
	})
}
