package integration

import (
	"slices"
	"testing"

	"github.com/jackc/pgproto3/v2"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

func TestClientEncodings(t *testing.T) {
	const latin1 = "SET client_encoding = latin1"
	binaryEcho := func(sql string, arguments ...string) frames {
		bind := &pgproto3.Bind{ParameterFormatCodes: []int16{1}, ResultFormatCodes: []int16{1}}
		for _, argument := range arguments {
			bind.Parameters = append(bind.Parameters, []byte(argument))
		}
		return slices.Concat(parseFrame("", sql), encoded(bind), executeFrame("", 0), syncFrame)
	}
	const textArray = "\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x19\x00\x00\x00\x02\x00\x00\x00\x01" +
		"\xff\xff\xff\xff\x00\x00\x00\x01\xe9"
	servers := startCopyPair(t)
	servers.compare(t, sameWording, exchanges{
		"text": {simple(latin1, "SELECT '\xe9' AS \"\xe8\", length('\xe9\xe9'), * FROM typed", "SELECT '\xe9', \xe8",
			"SET a.b = '\xe9'; SHOW a.b", "SET NAMES 'UTF8'; SHOW a.b")},
		"parameters": {simple(latin1), extended("SELECT $1::text, ascii($1), $2::text[], $3::text", "\xe9", "{\xe8}", ""), syncFrame,
			opened("\xe9", "SELECT 1"), executeFrame("\xe9", 0), executeFrame("\xe8", 0), syncFrame},
		"binary": {simple(latin1), binaryEcho("SELECT *, ROW(1, a, 'é'::name, NULL::text), 200, j::json FROM typed"),
			binaryEcho("SELECT $1::text, ascii($1), $2::text[], ascii($2[2]), $3::jsonb, $4::int", "\xe9", textArray, "\x01\"\xe9\"",
				"\x00\x00\x00\xe9")},
		"untranslatable": {simple(latin1, "SELECT chr(8364)", `SELECT 1 AS U&"\20AC"`, "SET NAMES 'WIN1252'", "SELECT chr(8364)",
			"SELECT '\x81'"), extended("SELECT $1::text", "\x81"), syncFrame, extended("SELECT $1::text", "\x00"), syncFrame},
		"an open portal": {simple("BEGIN"), opened("p", "SELECT chr(i) FROM unnest(ARRAY[233, 233, 8364]) i"), executeFrame("p", 1),
			extended(latin1), executeFrame("p", 1), executeFrame("p", 1), syncFrame},
		"copy": append([]frames{simple(latin1)}, withOptions("COPY typed TO STDOUT", "", "CSV", "BINARY", "(ENCODING 'UTF8')")...),
		"pairs that end in ASCII": append([]frames{simple("SET NAMES 'SJIS'", "SELECT '\x95\x5c'", "SELECT '\x95 '")},
			withOptions("COPY (SELECT '\x95\x5c\x83\x7c' AS \"\x95\x5c\", chr(165)) TO STDOUT", "(HEADER)", "CSV DELIMITER '|'")...),
	})
	servers.agree(t, func(url string) []string {
		config := protocolConfig(t, url)
		config.RuntimeParams["client_encoding"] = "windows-1251"
		conn := connectWith(t, config)
		return append(pgtest.Query(t, conn, "SELECT chr(1071), ascii('\xdf')")[0], conn.ParameterStatus("client_encoding"))
	})
}
