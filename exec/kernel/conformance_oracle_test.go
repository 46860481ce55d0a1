//go:build !serverless

package kernel_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"pgsmj/exec/kernel"
	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/datetime"
	"pgsmj/internal/dev/pgcluster/pgtest"
)

// sessionStyle is one choice of settings, said in SQL and in Go.
type sessionStyle struct {
	name, zone, sql string
	settings        value.Settings
}

// sessionStyles covers every output style. Codecs run under all of them, and kernels under the first two.
var sessionStyles = []sessionStyle{
	{"default", "UTC", "", value.Settings{ExtraFloatDigits: 1}},
	{
		"sql", "America/New_York",
		"SET DateStyle = 'SQL, DMY'; SET IntervalStyle = sql_standard; SET extra_float_digits = 0; SET bytea_output = escape",
		value.Settings{ByteaEscape: true, Settings: datetime.Settings{
			DateStyle: datetime.SQL, DateOrder: datetime.DMY, IntervalStyle: datetime.IntervalSQLStandard,
		}},
	},
	{
		"postgres", "Asia/Kolkata",
		"SET DateStyle = 'Postgres, MDY'; SET IntervalStyle = postgres_verbose; SET extra_float_digits = -3",
		value.Settings{ExtraFloatDigits: -3, Settings: datetime.Settings{
			DateStyle: datetime.Postgres, IntervalStyle: datetime.IntervalPostgresVerbose,
		}},
	},
	{
		"german", "Europe/Berlin",
		"SET DateStyle = 'German, YMD'; SET IntervalStyle = iso_8601; SET extra_float_digits = 3",
		value.Settings{ExtraFloatDigits: 3, Settings: datetime.Settings{
			DateStyle: datetime.German, DateOrder: datetime.YMD, IntervalStyle: datetime.IntervalISO8601,
		}},
	},
}

// verdict is what a call or a conversion came to. Messages change between versions, so they are shown but not compared.
type verdict struct {
	null          bool
	text          string
	code, message string
}

// delegated is the verdict of a kernel that leaves a call to a source.
var delegated = verdict{code: "delegated"}

func refusal(err error) verdict {
	if errors.Is(err, kernel.ErrDelegate) {
		return delegated
	}
	e := pgerr.From(err)
	return verdict{code: string(e.Code), message: e.Message + e.Stack}
}

func (v verdict) agrees(other verdict) bool {
	return v.null == other.null && v.text == other.text && v.code == other.code
}

func (v verdict) String() string {
	switch {
	case v.code != "":
		return fmt.Sprintf("error %s (%.1500s)", v.code, v.message)
	case v.null:
		return "NULL"
	}
	return fmt.Sprintf("%.200q", v.text)
}

// serverOracle is a session of PostgreSQL's, and the settings that should make pgsmj behave like it.
type serverOracle struct {
	name     string
	conn     *pgconn.PgConn
	settings value.Settings // Now is that of the latest statement
}

func newServerOracles(t *testing.T, styles []sessionStyle) (oracles []*serverOracle) {
	t.Helper()
	for _, style := range styles {
		o := &serverOracle{name: style.name, conn: pgtest.Connect(t), settings: style.settings}
		pgtest.Exec(t, o.conn, "SET statement_timeout = '1min'; SET TimeZone = '"+style.zone+"'; "+style.sql)
		var err error
		o.settings.Zone, err = datetime.LoadZone(style.zone)
		if err != nil {
			t.Fatal(err)
		}
		oracles = append(oracles, o)
	}
	return oracles
}

// read has the server read a value in the given format. It returns the value's text, and its binary form.
func (o *serverOracle) read(t *testing.T, typ *value.Type, format int16, input []byte) (verdict, []byte) {
	t.Helper()
	result := o.conn.ExecParams(t.Context(), "SELECT now(), $1, $1",
		[][]byte{append([]byte{}, input...)}, []uint32{uint32(typ.OID)}, []int16{format},
		[]int16{pgtype.BinaryFormatCode, pgtype.TextFormatCode, pgtype.BinaryFormatCode}).Read()
	if refused, ok := errors.AsType[*pgconn.PgError](result.Err); ok {
		return verdict{code: refused.Code, message: refused.Message}, nil
	} else if result.Err != nil {
		t.Fatal(result.Err)
	}
	row := result.Rows[0]
	o.settings.Now = int64(binary.BigEndian.Uint64(row[0]))
	return verdict{text: string(row[1])}, append([]byte{}, row[2]...)
}

// attemptFunction catches the error of each call, so that one statement can make hundreds. format writes the result
// with its type's output function, which a cast to text does not always use.
const attemptFunction = `
	CREATE OR REPLACE FUNCTION pg_temp.attempt(%s OUT result text, OUT code text, OUT message text)
	LANGUAGE plpgsql AS $body$
	DECLARE
		typed %s;
	BEGIN
		typed := %s;
		result := CASE WHEN typed IS NOT NULL THEN format('%%s', typed) END;
	EXCEPTION WHEN OTHERS THEN
		code := SQLSTATE;
		message := SQLERRM;
	END $body$`

// evaluate has the server make each call.
func (o *serverOracle) evaluate(t *testing.T, f catalogFunction, calls [][]sampleValue) []verdict {
	t.Helper()
	var declarations, arrays string
	var names, casts []string
	var params [][]byte
	for i, typ := range f.args {
		names = append(names, "a"+strconv.Itoa(i))
		declarations += fmt.Sprintf("a%d pg_catalog.%q, ", i, typ.Name)
		casts = append(casts, fmt.Sprintf("a%d::pg_catalog.%q", i, typ.Name))
		arrays += fmt.Sprintf("unnest($%d::pg_catalog.%q[]), ", i+1, carrierOf(typ).Name)
		params = append(params, argumentArray(typ, calls, i))
	}
	pgtest.Exec(t, o.conn, "DROP FUNCTION IF EXISTS pg_temp.attempt;"+
		fmt.Sprintf(attemptFunction, declarations, "pg_catalog."+strconv.Quote(f.result.Name), f.expression(names)))

	query := fmt.Sprintf(`SELECT now(), attempt.*
		FROM ROWS FROM (%s generate_series(1, %d)) AS calls(%s), pg_temp.attempt(%s) ORDER BY n`,
		arrays, len(calls), strings.Join(append(names, "n"), ","), strings.Join(casts, ","))
	inBinary := []int16{pgtype.BinaryFormatCode}
	reader := o.conn.ExecParams(t.Context(), query, params, nil, inBinary, inBinary)
	var verdicts []verdict
	for reader.NextRow() {
		row := reader.Values()
		o.settings.Now = int64(binary.BigEndian.Uint64(row[0]))
		verdicts = append(verdicts, verdict{
			null: row[1] == nil && row[2] == nil, text: string(row[1]), code: string(row[2]), message: string(row[3]),
		})
	}
	if _, err := reader.Close(); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return verdicts
}

// carrierOf returns the type that arguments travel in: text for an array, since there are no arrays of arrays.
func carrierOf(typ *value.Type) *value.Type {
	if typ.Category == value.ArrayCategory {
		return value.Text
	}
	return typ
}

// argumentArray returns one argument of every call, as an array in binary form.
func argumentArray(typ *value.Type, calls [][]sampleValue, position int) (array []byte) {
	// One dimension, which may hold nulls; its type, length and lower bound.
	for _, word := range []uint32{1, 1, uint32(carrierOf(typ).OID), uint32(len(calls)), 1} {
		array = binary.BigEndian.AppendUint32(array, word)
	}
	for _, call := range calls {
		data := call[position].binary
		if data != nil && carrierOf(typ) != typ {
			data = []byte(call[position].text)
		}
		length := int32(len(data))
		if data == nil {
			length = -1
		}
		array = append(binary.BigEndian.AppendUint32(array, uint32(length)), data...)
	}
	return array
}
