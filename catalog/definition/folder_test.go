package definition

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgsmj/internal/base/value/collate"
)

// version1 is what testdata/version1.json holds. That file was written by the release that had the format, and never changes.
func version1() *Set {
	s := NewSet()
	s.Collation = &Collation{Spec: collate.Spec{Provider: collate.Libc, Locale: "en_US.UTF-8", Ctype: "en_US.UTF-8"}}
	s.Schemas["crm"] = &Schema{Name: "crm", Owner: "zoë"}
	s.Servers["far"] = &Server{
		Name: "far", Owner: "zoë", Wrapper: PostgresWrapper, Type: "main", Version: "17",
		Options: []Option{{"host", "db.example"}, {"fetch_size", "500"}},
		Mappings: []Mapping{
			{Options: []Option{{"user", "app"}, {"password", `it's "secret" \ <&>`}}},
			{User: "zoë", Options: []Option{{"user", "admin"}}},
		},
	}
	people, view := Key{"crm", "people"}, Key{"public", "Moods"}
	name := Type{Schema: "pg_catalog", Name: "varchar", Modifier: 14, SQL: "character varying(10)"}
	moods := Type{Schema: "far", Name: "mood", Array: true, Modifier: -1, SQL: "mood[]"}
	s.Relations[people] = &Relation{Key: people, Owner: "zoë", Import: &Import{Server: "far", Schema: "public"}}
	s.Relations[view] = &Relation{Key: view, Owner: "zoë", Comment: "How they feel", View: &View{
		SQL:     "SELECT name, moods\nFROM crm.people",
		Columns: []Column{{Name: "name", Type: name, Collation: "default", Comment: "Given"}, {Name: "moods", Type: moods}},
		Inputs:  []Input{{Key: people, Columns: []Column{{Name: "id"}, {Name: "name", Type: name}, {Name: "moods", Type: moods}}}},
	}}
	return s
}

func version2() *Set {
	s := version1()
	view := *s.Relations[Key{"public", "Moods"}]
	view.Name, view.Stored = "kept", &Stored{ID: "first", Readers: []string{"", "zoë"}, Run: &Run{
		Volume: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", Checksum: "c0ffee", Refreshed: time.Date(2026, time.March, 1, 12, 0, 0, 500_000, time.UTC),
		Rows: 3, Bytes: 4096, Widths: []int{5, 9}, Key: []int{0}, Quantiles: [][]byte{{1, 'a', 0}, {0xFF}}, Distinct: 2,
	}}
	s.Relations[view.Key] = &view
	return s
}

func version3() *Set {
	s := version2()
	s.Creators["public"] = []string{"", "zoë"}
	s.Servers["far"].Mappings[1] = Mapping{User: "zoë", Options: []Option{{PasswordRequired, "false"}}, PasswordWaived: true}
	below := s.Relations[Key{"public", "Moods"}]
	view := &View{SQL: `SELECT FROM public."Moods"`, Columns: []Column{}, Inputs: []Input{{Key: below.Key, Owner: "zoë", Columns: []Column{}}}}
	key := Key{"public", "above"}
	s.Relations[key] = &Relation{Key: key, Owner: "bob", View: view, Stored: &Stored{ID: "second", Digests: s.DigestsBelow(view)}}
	return s
}

func fixture(t *testing.T, version int) []byte {
	t.Helper()
	data, err := os.ReadFile(fmt.Sprintf("testdata/version%d.json", version))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func folderHolding(t *testing.T, data []byte) (folder, file string) {
	t.Helper()
	folder = t.TempDir()
	file = filepath.Join(folder, fileName)
	if err := os.WriteFile(file, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return folder, file
}

func TestReadsEveryVersion(t *testing.T) {
	want := map[int]*Set{1: version1(), 2: version2(), 3: version3()}
	for version := 1; version <= Version; version++ {
		path, _ := folderHolding(t, fixture(t, version))
		folder, got, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		folder.Close()
		if !reflect.DeepEqual(got, want[version]) {
			t.Errorf("version %d reads as %+v", version, got)
		}
	}
}

func TestWritesPrivatelyAndAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "data")
	folder, empty, err := Open(path)
	if err != nil || !reflect.DeepEqual(empty, NewSet()) {
		t.Fatalf("a new folder holds %+v, %v", empty, err)
	}
	if _, _, err := Open(path); err == nil || !strings.Contains(err.Error(), "another pgsmj") {
		t.Errorf("opening it twice: %v", err)
	}
	if err := os.WriteFile(filepath.Join(path, draftName), []byte("left by a crash"), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := folder.Write(version3()); err != nil {
		t.Fatal(err)
	}
	folder.Close()
	for name, mode := range map[string]os.FileMode{".": 0o700, fileName: 0o600} {
		if info, err := os.Stat(filepath.Join(path, name)); err != nil || info.Mode().Perm() != mode {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	if data, _ := os.ReadFile(filepath.Join(path, fileName)); !bytes.Equal(data, fixture(t, Version)) {
		t.Errorf("the format has changed, so it needs a new version:\n%s", data)
	}
	folder, _, err = Open(path)
	if err != nil {
		t.Fatal(err)
	}
	folder.Close()
}

func TestRefusesAndKeepsABadFile(t *testing.T) {
	good := string(fixture(t, 1))
	sealed := func(body string) string {
		return fmt.Sprintf(`{"version": 1, "sha256": "%s", "definitions": %s}`, checksum([]byte(body)), body)
	}
	for content, want := range map[string]string{
		fmt.Sprintf(`{"version": %d, "sha256": []}`, Version+1): "use a newer pgsmj",
		"":                                       "damaged",
		good[:len(good)/2]:                       "damaged",
		good + "{}":                              "damaged",
		strings.Replace(good, "500", "501", 1):   "checksum",
		sealed(`{"grants": []}`):                 "not those of its version",
		sealed(`{"servers": [null]}`):            "incomplete",
		sealed(`{"relations": [{"name": "v"}]}`): "incomplete",
	} {
		path, file := folderHolding(t, []byte(content))
		_, _, err := Open(path)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || !strings.Contains(text, file) || strings.Contains(text, "secret") {
			t.Errorf("%.40q: got %v, want %q", content, err, want)
		}
		if after, _ := os.ReadFile(file); string(after) != content {
			t.Errorf("%.40q was changed", content)
		}
	}
}
