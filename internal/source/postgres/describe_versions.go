package postgres

import (
	"context"
	_ "embed" // for partsSQL
	"fmt"
	"strconv"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

//go:embed describe_parts.sql
var partsSQL string

// sumsSQL adds up partsSQL for each object that meets a condition.
const sumsSQL = "SELECT object, sum(structure), sum(estimates) FROM (%s) parts WHERE %s GROUP BY object"

// sums are partsSQL's numbers, added up.
type sums struct{ Structure, Estimates int64 }

// version says from which catalog rows a table was described.
type version struct {
	Objects []value.OID // the table, its indexes, constraints and sequences, and the relations that their SQL names
	sums
}

// versionedTable is a table in full, with what tells whether it is still so.
type versionedTable struct {
	table   *algebra.Table
	version version
	partial bool // it was locked, so some definitions are missing
	parent  bool // it depends on its descendants too, which are not in the version, since there may be thousands
}

// compare reports whether the table's structure has changed, and whether its estimates have.
func (t *versionedTable) compare(now map[value.OID]sums) (altered, drifted bool) {
	var total sums
	for _, object := range t.version.Objects {
		total.Structure += now[object].Structure
		total.Estimates += now[object].Estimates
	}
	return t.partial || total.Structure != t.version.Structure, total.Estimates != t.version.Estimates
}

// sumsOf returns the present sums of some objects.
func (s *Source) sumsOf(ctx context.Context, objects []value.OID) (map[value.OID]sums, error) {
	return s.readSums(ctx, byIndex, "object = ANY ("+oidArray(objects)+")")
}

// allSums returns the present sums of all that users have made.
func (s *Source) allSums(ctx context.Context) (map[value.OID]sums, error) {
	return s.readSums(ctx, "", fmt.Sprint("object >= ", value.FirstUserOID))
}

func (s *Source) readSums(ctx context.Context, settings, condition string) (map[value.OID]sums, error) {
	rows, err := s.ask(ctx, settings+fmt.Sprintf(sumsSQL, partsSQL, condition))
	if err != nil {
		return nil, err
	}
	byObject := make(map[value.OID]sums, len(rows))
	for _, row := range rows { // The server has written numbers.
		object, _ := parseOID(row[0])
		structure, _ := strconv.ParseInt(row[1], 10, 64)
		estimates, _ := strconv.ParseInt(row[2], 10, 64)
		byObject[object] = sums{structure, estimates}
	}
	return byObject, nil
}

func parseOID(text string) (value.OID, error) {
	n, err := strconv.ParseUint(text, 10, 32)
	return value.OID(n), err
}

func oidArray(oids []value.OID) string {
	text := []byte("'{")
	for i, oid := range oids {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendUint(text, uint64(oid), 10)
	}
	return string(text) + "}'::oid[]"
}
