package integration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgproto3/v2"

	"pgsmj/internal/dev/pgcluster/pgtest"
)

const (
	createTarget = "CREATE TEMP TABLE t (id int NOT NULL, name varchar(5) DEFAULT 'none', note text)"
	showTarget   = "SELECT * FROM t ORDER BY id, name COLLATE \"C\""
)

var copyDoneFrame = encoded(&pgproto3.CopyDone{})

// copyFrames cuts data into CopyData messages of a size.
func copyFrames(data string, size int) (all frames) {
	for piece := range slices.Chunk([]byte(data), size) {
		all = append(all, encoded(&pgproto3.CopyData{Data: piece})...)
	}
	return all
}

// loads tries each piece of data twice, whole and cut up, and shows what it left in the table.
func loads(options string, data ...string) []frames {
	all := []frames{simple(createTarget)}
	for _, one := range data {
		for _, size := range []int{len(one) + 1, 1 + len(one)/200} {
			all = append(all, simple("COPY t FROM STDIN "+options), copyFrames(one, size), copyDoneFrame,
				simple(showTarget, "TRUNCATE t"))
		}
	}
	return all
}

func TestCopyFrom(t *testing.T) {
	const (
		header, trailer = "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00", "\xff\xff"
		id, null        = "\x00\x03\x00\x00\x00\x04\x00\x00\x00\x07", "\xff\xff\xff\xff"
		row             = id + "\x00\x00\x00\x02é" + null
	)
	many := strings.Repeat("1,a,b\n", 1500)
	servers := startServerPair(t)
	servers.compare(t, isVersion17(t), exchanges{
		"text": loads("", "", "1\té€\t\\N\n2\t\t\\\\N", "1\t\\101\\x41\\xg\t\\b\\f\\n\\r\\t\\v\\q\\\t\\\n\\303\\251\\777x\n",
			"1\ta\t\\b\\f\\n\\r\\t\\v\\q\\\t\\\n\\303\\251\\x4\\18\n", "1\ta\tb\\", "1\ta\t\\0\n", "1\ta\n",
			"1\ta\tb\tc\n", "x\ta\n", "\n",
			"1\ta\tb\r\n2\ta\tb\n", "1\ta\tb\n2\ta\tb\r\n", "1\ta\tb\r2\ta\tb\r", "\\N\ta\tb\n", "1\ta\tb\n2\t\xc3", "1\ta\t\x00\n",
			"1\ta\tb\n\\.\nignored", "1\ta\tb\n\\.x\n", "1\ta\tb\r\n\\.\n", "1\ta\tb\n\\.\r"),
		"csv": loads("CSV", `1,"",`+"\n"+`2,a"b,"c,"x""y`+"\r\nz\"", "1,a,b\n2,a,\"\n\n\"\nx,a,b\n",
			"1,a,\"b\n", "1,a,b\n\\.x,a,b\n",
			"1,a,b\r\n2,a,b\r3,a,b\r\n", "1,a,b\r2,a,b\r\n", "1,a,b\n\n", "1,toolong,b,c", "1,toolong", "1,abc      ,b",
			"x"+strings.Repeat("é", 80)+",a,b"),
		"the first fault": loads("CSV", many, many+"1,toolong,b\nx,a,b\n", many+",a,b\n1,toolong,b\n", many+"1,toolong,b\n\xff"),
		"markers": loads(`(FORMAT csv, DELIMITER ';', QUOTE '''', ESCAPE '\', NULL 'nil')`,
			`1;nil;'a\'b\\c\d;'`+"\n"+`2;'nil';a\`+"\n3;'\\\\';''''"),
		"forced": loads("(FORMAT csv, FORCE_NULL (name), FORCE_NOT_NULL (note))", "1,\"\",\n2,,\"\"\n"),
		"header": loads("(FORMAT csv, HEADER)", "", "anything", "\"a\nb\"\n1,a,b\n"),
		"header match": loads("(FORMAT csv, HEADER match)", "id,\"name\",note\n1,a,b", "id,name\n",
			"id,,note\n", "id,note,name\n", ""),
		"encoding": loads("(FORMAT csv, ENCODING 'WIN1252')", "1,\x80\xe9,\n", "1,a,b\n2,\x81,\n"),
		"pairs":    loads("(ENCODING 'SJIS')", "1\t\x95\x5c\t\x95\x5c\n", "1\ta\t\x95"),
		"binary": loads("BINARY", header+row+row+trailer, header+row, header, header+trailer+"x", "", header[:13], header[:17],
			header+row[:8], header+"\x00\x02", header+id+"\xff\xff\xff\xf0", header+id+"\x00\x00\x00\x01\xff"+null,
			header+id+"\x00\x00\x00\x07toolong"+null, header[:18]+"\x02ab"+row, header[:12]+"\x02"+header[13:],
			header+"\x00\x03\x00\x00\x00\x05\x00\x00\x00\x00\x07"+null+null, header+"\x00\x03\x00\x00\x00\x01\x07"+null+null),
		"columns": {simple(createTarget, "COPY t (note, id) FROM STDIN"), copyFrames("a\t1\n", 9), copyDoneFrame, simple(showTarget),
			simple("COPY t (x) FROM STDIN", "COPY t (id, id) FROM STDIN", "COPY t FROM STDIN CSV FORCE QUOTE id",
				"COPY t (id) FROM STDIN CSV FORCE NULL name", "COPY t TO STDOUT")},
		"styles and types": {simple("SET DateStyle = DMY; SET IntervalStyle = sql_standard; SET NAMES 'LATIN1'",
			"CREATE TEMP TABLE u (d date, i interval, n numeric(4, 1), a text[], p macaddr)", "COPY u FROM STDIN"),
			copyFrames("01/02/2024\t-1 2:00\t1.25\t{\xe9}\t08002b010203\n", 99), copyDoneFrame, simple("TABLE u", "COPY u (p) FROM STDIN"),
			copyFrames("08002b010203\nnowhere\n", 99), copyDoneFrame},
		"extended": {simple(createTarget), extended("COPY t (id) FROM STDIN"), syncFrame, copyFrames("1\n", 9), flushFrame,
			copyDoneFrame, syncFrame, extended("COPY t (id) FROM STDIN"), syncFrame, copyFrames("1\t2\n3\n", 4), copyDoneFrame,
			syncFrame, simple(showTarget)},
		"failed by the client": {simple(createTarget, "COPY t (id) FROM STDIN; SELECT 1"), copyFrames("1\n", 9),
			encoded(&pgproto3.CopyFail{Message: "no"}), simple(showTarget)},
		"rolled back": {simple(createTarget, "BEGIN READ ONLY; COPY t (id) FROM STDIN; SELECT 1"), copyFrames("1\n", 9),
			copyDoneFrame, simple(showTarget, "ROLLBACK", showTarget)},
		"another message": {simple(createTarget, "COPY t FROM STDIN", "SELECT 1")},
	})
	if !isVersion17(t) {
		return
	}
	servers.compare(t, sameWording, exchanges{
		"end markers": loads("", "1\ta\tb\\.\n", "1\ta\tb\n\\."),
		"CSV end markers": loads("CSV", "1,a,b\n\\.\n2,a,b\n", "1,a,b\n\\.", "1,a,\"\n\\.\n\"\n",
			"1,a,b\r\n\\.\r\n", "1,a,b\n\\.\r\n"),
		"defaults": loads("(FORMAT csv, DEFAULT 'D')", "1,D,\"D\"\n2,\"D\",\n", "1,a,D\n"),
		"skipping": loads("(FORMAT csv, ON_ERROR ignore)", "x,a,b\n1,a,b\n", many+"1,toolong,b\nx\n"+many,
			"x,a,b\n1,a\n", ",a,b\n"),
		"skipping aloud": loads("(FORMAT csv, ON_ERROR ignore, LOG_VERBOSITY verbose)", "1,toolong,b\nx,a,b\n2,a,b\n3,toolong\n"),
		"every column":   loads("(FORMAT csv, FORCE_NULL *, FORCE_NOT_NULL *)", "1,\"\",\n"),
		"bad options": withOptions("CREATE TEMP TABLE t (); COPY t FROM STDIN", "(ON_ERROR no)", "(FORMAT binary, ON_ERROR ignore)",
			`(DEFAULT '\N')`, `(DEFAULT E'\t')`, `(DEFAULT E'\n')`, `(FORMAT csv, DEFAULT '"')`),
	})
}

func TestCopyFromIsStoppedCleanly(t *testing.T) {
	data := newDataSet(t, dataSetup{})
	p := startProxy(t, data, 24<<20)
	line := "1\ta\t" + strings.Repeat("x", 1000) + "\n"
	client := dialRaw(t, p.url())
	expect := func(want string) {
		t.Helper()
		if got := client.repliesThrough("ReadyForQuery"); !slices.Contains(got, want) {
			t.Fatalf("got %q, want %s", got, want)
		}
	}
	client.send(simple(createTarget+"; COPY t FROM STDIN"), copyFrames(strings.Repeat(line, 40_000), 1<<30), copyDoneFrame)
	expect("CommandComplete COPY 40000") // more than the budget, in one message

	message := copyFrames(line+line, 1<<30)
	client.send(simple("COPY t FROM STDIN"), message[:1500])
	client.repliesThrough("CopyInResponse")
	pgtest.Exec(t, p.connect(t), fmt.Sprintf("SELECT pg_cancel_backend(%d)", client.login.PID))
	expect("Error ERROR 57014 at 0")
	client.send(message[1500:], copyDoneFrame, simple("SELECT count(*) FROM t"))
	expect(`DataRow "40000"`)

	client.send(simple("COPY t FROM STDIN"), message)
	_ = client.conn.Close()
	p.checkNothingLeft(t)
}

func TestCopyOfFilesAsPeopleSaveThem(t *testing.T) {
	const plain = "id,name,note\n1,Zoë,\"two\nlines\"\n2,,x\n"
	utf16 := "\xff\xfe" + strings.Join(strings.Split("id,name,note\n1,a,b\n", ""), "\x00") + "\x00"
	servers, dir := startServerPair(t), t.TempDir()
	var script strings.Builder
	hints := []string{"byte order mark", "UTF-16", "ENCODING 'WIN1252'", "DELIMITER ';'", "line is empty", "ends in CRLF"}
	for i, file := range []struct{ options, data string }{
		{"HEADER", plain},
		{"HEADER", "\uFEFF" + plain},
		{"HEADER match", "\uFEFF" + plain},
		{"HEADER off", "\uFEFF1,a,b\n"},
		{"HEADER", strings.ReplaceAll(plain, "\n", "\r\n")},
		{"HEADER", strings.ReplaceAll(plain, "\n", "\r")},
		{"HEADER", strings.Replace(plain, "\n", "\r\n", 1)},
		{"HEADER", strings.ReplaceAll(plain, ",", ";")},
		{"HEADER, DELIMITER ';'", strings.ReplaceAll(plain, ",", ";")},
		{"HEADER", strings.TrimSuffix(plain, "\n")},
		{"HEADER", plain + "\n"},
		{"HEADER", plain + "3,\"\\.\",\\.\n"},
		{"HEADER", strings.ReplaceAll(plain, "ë", "\xeb")},
		{"HEADER, ENCODING 'LATIN1'", strings.ReplaceAll(plain, "ë", "\xeb")},
		{"HEADER, ENCODING 'WIN1252'", strings.ReplaceAll(plain, "ë", "\x80")},
		{"HEADER", utf16},
	} {
		path := filepath.Join(dir, fmt.Sprint(i, ".csv"))
		if err := os.WriteFile(path, []byte(file.data), 0o600); err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&script, "TRUNCATE t;\n\\copy t FROM '%s' (FORMAT csv, %s)\n\\copy t TO STDOUT CSV\n", path, file.options)
	}
	psql := func(url, verbosity string) string {
		command := exec.CommandContext(t.Context(), "psql", "-X", "-v", "VERBOSITY="+verbosity, "-c", createTarget, "-f", "-", url)
		command.Stdin, command.Env = strings.NewReader(script.String()), append(os.Environ(), "PGCLIENTENCODING=UTF8")
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("psql: %v\n%s", err, output)
		}
		return string(output)
	}
	servers.agree(t, func(url string) []string { return strings.Split(psql(url, "sqlstate"), "\n") })
	output := psql(servers.ours, "default")
	for _, hint := range hints {
		if !strings.Contains(output, hint) {
			t.Errorf("no error mentions %q in\n%s", hint, output)
		}
	}
}
