package demo

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

var numberTypes = []uint32{pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID}

// printTable lays a result out much as psql does, with numbers to the right.
func printTable(out io.Writer, result *pgconn.Result) {
	var header, rule [][]byte
	var widths []int // negative to align left, as fmt has it
	for i, field := range result.FieldDescriptions {
		width := utf8.RuneCountInString(field.Name)
		for _, row := range result.Rows {
			width = max(width, utf8.RuneCount(row[i]))
		}
		header, rule = append(header, []byte(field.Name)), append(rule, []byte(strings.Repeat("-", width)))
		if !slices.Contains(numberTypes, field.DataTypeOID) {
			width = -width
		}
		widths = append(widths, width)
	}
	printRow := func(row [][]byte, margin, separator string) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = fmt.Sprintf("%*s", widths[i], cell)
		}
		fmt.Fprintln(out, strings.TrimRight(margin+strings.Join(cells, separator)+margin, " "))
	}
	printRow(header, " ", " | ")
	printRow(rule, "-", "-+-")
	for _, row := range result.Rows {
		printRow(row, " ", " | ")
	}
}
