package copyformat

import (
	"bytes"
	"fmt"
	"io"
	"testing"
	"testing/iotest"

	"pgsmj/internal/base/value"
)

func readAll(in io.Reader, options Options) (fields string) {
	r := NewReader(in, "t", &options)
	for {
		row, err := r.Next()
		for i := 0; i < len(options.Columns) && err == nil; i++ {
			var field Field
			field, err = row.Field(i)
			fields += fmt.Sprintf("%q %t,", field.Data, field.Data == nil)
		}
		r.Release()
		if err != nil {
			return fmt.Sprint(fields, err == io.EOF) //nolint:errorlint // The reader returns it bare.
		}
	}
}

// FuzzReader checks that what a client's COPY data means does not depend on how it arrives.
func FuzzReader(f *testing.F) {
	f.Add(uint8(Text), []byte("1\ta\\tb\\101\\x41\n\\N\t\r\n\\.\n"))
	f.Add(uint8(CSV), []byte("1,\"a\"\"\r\nb\"\r\n,\"\"\r\n"))
	f.Add(uint8(Binary), []byte("PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x01a\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, format uint8, data []byte) {
		options := Options{Format: Format(format % 3), Columns: []Column{{Name: "a", Type: value.Text}, {Name: "b", Type: value.Text}}}
		if err := options.SetMarkers(Markers{}); err != nil {
			t.Fatal(err)
		}
		if whole, pieces := readAll(bytes.NewReader(data), options), readAll(iotest.OneByteReader(bytes.NewReader(data)), options); whole != pieces {
			t.Fatalf("whole: %s\nin pieces: %s", whole, pieces)
		}
	})
}
