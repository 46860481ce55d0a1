package bind

import (
	"strings"
	"testing"

	"pgsmj/internal/base/pgerr"
)

func TestParseErrors(t *testing.T) {
	padding := strings.Repeat(" ", shallowLength)
	for _, test := range []struct {
		sql     string
		code    pgerr.Code
		message string
		offset  int
	}{
		{"select 'é€' frum t", pgerr.SyntaxError, `syntax error at or near "t"`, 21},
		{"select 'é' +", pgerr.SyntaxError, "syntax error at end of input", 14},
		{"select from from " + padding + "'open", pgerr.SyntaxError, `syntax error at or near "from"`, 13},
		{"select 1::float(0)", pgerr.InvalidParameterValue, "precision for type float must be at least 1 bit", 17},
		{`select E'\u12'`, pgerr.InvalidEscapeSequence, "invalid Unicode escape", 10},
		{`select U&'\12'`, pgerr.SyntaxError, "invalid Unicode escape", 11},
		{"select '\xe2\x28\xa1'", pgerr.CharacterNotInRepertoire,
			`invalid byte sequence for encoding "UTF8": 0xe2 0x28 0xa1`, 0},
		{"select 1\x00", pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x00`, 0},
	} {
		_, err := Parse(test.sql)
		if got := pgerr.From(err); got.Code != test.code || got.Message != test.message || got.Offset != test.offset {
			t.Errorf("%.40q: got %s %q at %d", test.sql, got.Code, got.Message, got.Offset)
		}
	}
}

func TestUtilityTellsQueriesFromRefusals(t *testing.T) {
	for sql, want := range map[string]string{
		"select 1":                           "",
		"values (1)":                         "",
		"table t":                            "",
		"explain with a as (select) table a": "",
		"select 1 into t union select 2":     "cannot execute SELECT INTO in a read-only transaction",
		"with a as (delete from t) select 1": "cannot execute SELECT in a read-only transaction",
		"explain analyze update t set a = 1": "cannot execute UPDATE in a read-only transaction",
		"alter view v rename column a to b":  "cannot execute ALTER VIEW in a read-only transaction",
		"drop foreign data wrapper w":        "cannot execute DROP FOREIGN DATA WRAPPER in a read-only transaction",
		"listen channel":                     "pgsmj does not support LISTEN",
		"prepare transaction 'a'":            "pgsmj does not support prepared transactions",
	} {
		statements, err := Parse(sql)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		utility, err := statements[0].Utility()
		if err != nil {
			got = err.Error()
		}
		if utility != nil || got != want {
			t.Errorf("%s: got %v, %q", sql, utility, got)
		}
	}
}
