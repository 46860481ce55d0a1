package postgres

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/source"
	"pgsmj/internal/source/drain"
)

func words(numbers ...int) (data []byte) {
	for _, n := range numbers {
		data = binary.BigEndian.AppendUint32(data, uint32(n))
	}
	return data
}

func message(kind byte, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat([]byte{kind}, words(4+len(body)), body)
}

// dataRow is an int4 and a text.
func dataRow(n int, text string) []byte {
	return slices.Concat(twoFields, words(4, n, len(text)), []byte(text))
}

var (
	twoFields = []byte{0, 2}
	described = message('T', twoFields)
	firstRow  = slices.Concat(described, message('D', dataRow(1, "one")))
	complete  = message('C', []byte("SELECT 1\x00"))
	ready     = message('Z', []byte("T"))
	ending    = slices.Concat(complete, ready)
)

// decodeResponse has a pretend server answer a scan in pieces of the given size, and then hang up.
func decodeResponse(t *testing.T, response []byte, pieceSize int) (rows []string, err error) {
	t.Helper()
	client, server := net.Pipe()
	defer client.Close()
	go func() {
		defer server.Close()
		for piece := range slices.Chunk(response, pieceSize) {
			if _, err := server.Write(piece); err != nil {
				return
			}
		}
	}()
	pg, err := pgconn.Construct(&pgconn.HijackedConn{Conn: hungUp(), Config: mustParse(t, "")})
	if err != nil {
		t.Fatal(err)
	}
	c := &conn{PgConn: pg}
	defer c.Discard()
	r := &reader{snapshot: &snapshot{source: &Source{name: "crm"}, main: c, Shared: drain.Share(c)}}
	<-r.snapshot.Free
	d := newDecoder(&source.Query{
		Plan: &algebra.Scan{Table: &algebra.Table{Bytes: 64}}, Columns: []*algebra.Column{{Type: value.Int4}, {Type: value.Text}},
	}, nil, nil)
	copying := &transfer{ctx: t.Context(), reader: r, buffer: d.buffer, conn: c, socket: client, unwatch: func() {}}
	err = d.run(copying, func(b *value.Batch) error {
		if b.Rows > value.BatchRows {
			t.Errorf("a batch of %d rows", b.Rows)
		}
		for row := range b.Rows {
			number, text := b.Columns[0].Datum(row), b.Columns[1].Datum(row)
			rows = append(rows, fmt.Sprintf("%d %s %t", number.Int, text.Bytes, text.Null))
		}
		return nil
	})
	return rows, err
}

func hungUp() net.Conn {
	client, server := net.Pipe()
	server.Close()
	return client
}

func TestDecodingInPiecesOfAnySize(t *testing.T) {
	long := strings.Repeat("longer than the buffer ", 100)
	response := slices.Concat(
		message('C', []byte("SET\x00")), message('1'), message('2'), described,
		message('D', dataRow(1, "")), message('N', []byte("Ma notice\x00\x00")), message('D', dataRow(-2, long)),
		message('D', twoFields, words(4, 3, -1)), bytes.Repeat(message('D', dataRow(4, "four")), 20), ending)
	want := append([]string{"1  false", "-2 " + long + " false", "3  true"}, slices.Repeat([]string{"4 four false"}, 20)...)
	for _, size := range []int{1, 2, 3, 5, 7, 64, 1000, len(response)} {
		if got, err := decodeResponse(t, response, size); err != nil || !slices.Equal(got, want) {
			t.Errorf("in pieces of %d: got %.20q and %v", size, got, err)
		}
	}
}

func TestMalformedRows(t *testing.T) {
	second := func(parts ...[]byte) []byte { return slices.Concat(firstRow, message('D', parts...), ending) }
	for name, response := range map[string][]byte{
		"no description":             slices.Concat(message('D', dataRow(1, "one")), ending),
		"an empty row":               second(),
		"too few fields":             second([]byte{0, 1}, words(4, 1)),
		"a missing field":            second(twoFields, words(4, 1)),
		"a field beyond its row":     second(twoFields, words(4, 1, 9), []byte("short")),
		"a negative length":          second(twoFields, words(4, 1, -2)),
		"bytes after the row":        second(dataRow(1, "one"), []byte{0}),
		"a row after the completion": slices.Concat(firstRow, complete, message('D', []byte{0, 1}, words(-1)), ready),
		"no completion":              slices.Concat(firstRow, ready),
		"a message of no length":     slices.Concat(firstRow, []byte{'D'}, words(3), ending),
		"a garbled error":            slices.Concat(firstRow, message('E', []byte("Mno end")), ready),
	} {
		if _, err := decodeResponse(t, response, 1000); !pgerr.Is(err, pgerr.ProtocolViolation) {
			t.Errorf("%s: got %v, want 08P01", name, err)
		}
	}
	if _, err := decodeResponse(t, second(twoFields, words(8, 0, 1, -1)), 1000); err == nil {
		t.Error("eight bytes were read as an int4")
	}
}

func TestResponseCutShortIsAnError(t *testing.T) {
	response := slices.Concat(firstRow, message('D', dataRow(2, "two")), ending)
	for length := range response {
		if _, err := decodeResponse(t, response[:length], 1000); !pgerr.Is(err, pgerr.ConnectionFailure) {
			t.Errorf("after %d bytes: got %v, want 08006", length, err)
		}
	}
}

func TestErrorAmongRows(t *testing.T) {
	for fields, want := range map[string]pgerr.Code{
		"VERROR\x00C22012\x00Mdivision by zero\x00\x00":       pgerr.DivisionByZero,
		"VFATAL\x00C57P01\x00Mterminating connection\x00\x00": pgerr.ConnectionFailure,
	} {
		_, err := decodeResponse(t, slices.Concat(firstRow, message('E', []byte(fields)), message('Z', []byte("E"))), 1000)
		if !pgerr.Is(err, want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRenumberingNestedTypes(t *testing.T) {
	const theirMood, theirPair = 20001, 20002
	mood := &value.Type{OID: 30001, Category: value.EnumCategory}
	pair := &value.Type{OID: 30002, Category: value.CompositeCategory}
	pairs := &value.Type{OID: 30003, Category: value.ArrayCategory, Element: pair}
	d := &dialect{types: map[value.OID]*value.Type{theirMood: mood, theirPair: pair}}
	// An array of NULL and (7, 'glad').
	form := func(moodOID, pairOID int) []byte {
		element := append(words(2, int(value.Int4.OID), 4, 7, moodOID, 4), "glad"...)
		return append(words(1, 1, pairOID, 2, 1, -1, len(element)), element...)
	}
	if data := form(theirMood, theirPair); !d.renumber(pairs, data) || !bytes.Equal(data, form(30001, 30002)) {
		t.Errorf("got %x", data)
	}
	sound := form(theirMood, theirPair)
	for name, data := range map[string][]byte{
		"an unknown element type": form(theirMood, 20009),
		"an unknown field type":   form(20009, theirPair),
		"a short element":         slices.Clone(sound[:len(sound)-1]),
		"too many dimensions":     append(words(1<<30), sound[4:]...),
		"nothing":                 nil,
	} {
		if d.renumber(pairs, data) {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestRandomDamageGivesRowsOrAClearError(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		first, second := dataRow(1, "one"), dataRow(2, "two")
		first[random.IntN(len(first))] ^= byte(random.IntN(2) * random.IntN(256))
		second[random.IntN(len(second))] ^= byte(random.IntN(256))
		rows, err := decodeResponse(t, slices.Concat(described, message('D', first), message('D', second), ending), 1000)
		if err == nil && len(rows) != 2 || err != nil && pgerr.From(err).Code == pgerr.InternalError {
			t.Fatalf("%x and %x gave %q and %v", first, second, rows, err)
		}
	}
}

// FuzzRows checks that whatever a source sends, the outcome does not depend on how it arrives.
func FuzzRows(f *testing.F) {
	f.Add(slices.Concat(firstRow, message('D', dataRow(2, "two")), ending))
	f.Add(slices.Concat(firstRow, message('E', []byte("SERROR\x00VERROR\x00C22012\x00Mno\x00\x00")), ready))
	f.Fuzz(func(t *testing.T, response []byte) {
		for rest := response; len(rest) >= messageHeader; { // A source is trusted with the size of a row.
			size := 1 + int(binary.BigEndian.Uint32(rest[1:]))
			if size > 1<<20 {
				return
			}
			rest = rest[min(size, len(rest)):]
		}
		whole, wholeErr := decodeResponse(t, response, len(response)+1)
		pieces, piecesErr := decodeResponse(t, response, 7)
		if (wholeErr == nil) != (piecesErr == nil) || wholeErr == nil && !slices.Equal(whole, pieces) {
			t.Fatalf("whole: %q, %v; in pieces: %q, %v", whole, wholeErr, pieces, piecesErr)
		}
	})
}
