package main

import (
	"database/sql"
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/value"
	"pgsmj/internal/engine"
	"pgsmj/internal/source"
)

func TestMisfitSettings(t *testing.T) {
	want := []source.ColumnType{
		{Table: "devices", Column: "seen", Type: value.TimestampTZ},
		{Table: "v1.2", Column: "a=b", Type: value.Numeric, Precision: 8, Scale: 2},
	}
	const first, second = "app.devices.seen = Timestamp  with time zone", `app."v1.2".a=b=decimal(8, 2)`
	for _, in := range []invocation{
		{args: []string{"--source-misfits=null", "--source-option=old.misfits=error", "--column-type", first, "--column-type", second}},
		{environ: []string{"PGSMJ_SOURCE_MISFITS=null", "PGSMJ_SOURCE_OPTION=old.misfits=error", "PGSMJ_COLUMN_TYPE=" + first, "PGSMJ_COLUMN_TYPE_2=" + second}},
		{file: "source-option = 'app.misfits=null'\ncolumn-type = ['" + first + "', '" + second + "']"},
	} {
		in.args = append(in.args, "--source=app=sqlite:a.db", "--source=old=sqlite:b.db")
		c := in.load(t).engine
		if app, old := c.PolicyOf("app"), c.PolicyOf("old"); !app.NullMisfits || old.NullMisfits || !reflect.DeepEqual(app.ColumnTypes, want) || old.ColumnTypes != nil {
			t.Errorf("%v: got %+v and %+v", in, app, old)
		}
	}
}

func TestMistakesInColumnTypes(t *testing.T) {
	c := &config{engine: engine.Config{Sources: []engine.Source{{Name: "app", URL: "sqlite:a.db"}, {Name: "crm", URL: "dbname=crm"}}}}
	if err := c.addColumnType("app.t.c=text"); err != nil {
		t.Fatal(err)
	}
	for text, reason := range map[string]string{
		"app.t.c": "such as", "app.t=text": "such as", "app..c=text": "such as", "ap.t.c=text": `no source called "ap"`, "crm.t.c=text": "is PostgreSQL",
		"app.t.d=point": `cannot be read as "point"`, "app.t.d=numeric(2,3)": "precision", "app.t.c=date": "twice",
	} {
		if err := c.addColumnType(text); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestCheckFindsStrayColumnTypes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "app.db")
	db, err := sql.Open("sqlite3", path)
	if err == nil {
		_, err = db.ExecContext(t.Context(), "CREATE TABLE t (c)")
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	c := invocation{args: []string{
		"--source=app=sqlite:" + path, "--data-dir=" + t.TempDir(), "--column-type=app.t.d=text", "--column-type=made.u.c=text",
	}}.load(t)
	var output strings.Builder
	r := &report{out: &output}
	r.checkSources(t.Context(), c)
	r.checkServer(t.Context(), c, &definition.Server{
		Name: "made", Wrapper: definition.SQLiteWrapper, Options: []definition.Option{{Name: definition.FileOption, Value: path}},
	})
	for _, want := range []string{`error    source app: --column-type app.t.d: table "t" has no column "d"`, `error    server made: --column-type made.u.c`} {
		if !strings.Contains(output.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &output)
		}
	}
}
