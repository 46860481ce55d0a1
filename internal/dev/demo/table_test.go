package demo

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

func TestPrintTable(t *testing.T) {
	var out strings.Builder
	printTable(&out, &pgconn.Result{
		FieldDescriptions: []pgconn.FieldDescription{
			{Name: "town", DataTypeOID: pgtype.TextOID}, {Name: "sales", DataTypeOID: pgtype.Int8OID},
		},
		Rows: [][][]byte{{[]byte("Malmö"), []byte("7")}, {nil, []byte("12")}},
	})
	const want = `
 town  | sales
-------+-------
 Malmö |     7
       |    12
`
	if got := "\n" + out.String(); got != want {
		t.Errorf("got%swant%s", got, want)
	}
}
