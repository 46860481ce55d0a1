package settings

import (
	"slices"
	"testing"
	"time"

	"pgsmj/internal/base/pgerr"
)

func newState(t *testing.T, startup ...Assignment) *State {
	t.Helper()
	s, err := New("ann", "shop", startup)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func mustSet(t *testing.T, s *State, name, input string, local bool) {
	t.Helper()
	if err := s.Set(name, []string{input}, local); err != nil {
		t.Fatalf("set %s = %s: %v", name, input, err)
	}
}

func expectShown(t *testing.T, s *State, name, want string) {
	t.Helper()
	if got, err := s.Show(name); err != nil || got.Value != want {
		t.Errorf("%s is %q (%v), want %q", name, got.Value, err, want)
	}
}

func TestDefaultsAreCanonical(t *testing.T) {
	s := newState(t)
	for _, b := range builtins {
		if b.parse != nil && b != sessionAuthorization {
			mustSet(t, s, b.name, b.initial, false)
			expectShown(t, s, b.name, b.initial)
		}
	}
	if len(builtinByName) != len(builtins) {
		t.Error("a setting is defined twice")
	}
}

func TestInputs(t *testing.T) {
	for _, test := range []struct{ name, input, want string }{
		{"statement_timeout", "1.5 min", "90s"},
		{"statement_timeout", "0x10", "16ms"},
		{"statement_timeout", "1500us", "2ms"},
		{"statement_timeout", "1 S", "22023"},
		{"statement_timeout", "30d", "22023"},
		{"work_mem", "2048", "2MB"},
		{"work_mem", "1kB", "22023"},
		{"temp_buffers", "1000", "8000kB"},
		{"random_page_cost", "1e7", "1e+07"},
		{"DATESTYLE", "german", "German, DMY"},
		{"datestyle", "us, german", "German, MDY"},
		{"datestyle", "iso, sql", "22023"},
		{"timezone", "europe/paris", "Europe/Paris"},
		{"client_encoding", "utf-8", "UTF8"},
		{"client_encoding", "iso-8859-1", "LATIN1"},
		{"client_encoding", "big5", "0A000"},
		{"client_encoding", "klingon", "22023"},
		{"application_name", "é", `\xc3\xa9`},
		{"standard_conforming_strings", "off", "0A000"},
		{"search_path", "a,", "22023"},
		{"session_authorization", "bob", "0A000"},
		{"server_version", "18", "55P02"},
		{"nonesuch", "1", "42704"},
		{"app.tenant", "7", "7"},
		{"app..tenant", "7", "42602"},
		{"pgsmj.nonesuch", "1", "42602"},
		{"pgsmj.pushdown", "F", "off"},
		{"pgsmj.pushdown", "o", "22023"},
		{"pgsmj.join_method", "hash", "22023"},
		{"pgsmj.sort_fan_in", "1", "22023"},
		{"pgsmj.workers", "65", "22023"},
	} {
		s := newState(t)
		err := s.Set(test.name, []string{test.input}, false)
		got, _ := s.Show(test.name)
		if err != nil {
			got.Value = string(pgerr.From(err).Code)
		}
		if got.Value != test.want {
			t.Errorf("%s = %s: got %s, want %s", test.name, test.input, got.Value, test.want)
		}
	}
}

func TestOptionsFollowSettings(t *testing.T) {
	s := newState(t)
	before, draft := s.Options(), s.Draft(new(Inbox))
	for name, input := range map[string]string{
		"pgsmj.pushdown": "off", "pgsmj.join_method": "merge", "pgsmj.force_spill": "on", "pgsmj.sort_fan_in": "4",
		"pgsmj.background_merge": "off", "pgsmj.spill_compression": "on", "pgsmj.workers": "3",
		"search_path": `Crm, "A""b"`, "bytea_output": "escape", "statement_timeout": "2s",
	} {
		mustSet(t, s, name, input, false)
	}
	if o := before; !o.Pushdown || o.ForceMergeJoin || o.ForceSpill || o.FanIn != 128 || !o.BackgroundMerge ||
		o.SpillCompression || o.Workers != 0 || o.SearchPath != nil || o.Values.ExtraFloatDigits != 1 ||
		o.User != "ann" {
		t.Errorf("defaults: %+v", o)
	}
	if o := s.Options(); o.Pushdown || !o.ForceMergeJoin || !o.ForceSpill || o.FanIn != 4 || o.BackgroundMerge ||
		!o.SpillCompression || o.Workers != 3 || !slices.Equal(o.SearchPath, []string{"crm", `A"b`}) ||
		!o.Values.ByteaEscape || s.Effect().StatementTimeout != 2*time.Second {
		t.Errorf("changed: %+v", o)
	}
	if got, _ := draft.Get("pgsmj.workers"); got != "0" {
		t.Errorf("a later change reached a query's options: %s", got)
	}
	if err := s.Set("search_path", nil, false); err != nil || s.Options().SearchPath != nil {
		t.Errorf("after RESET: %v, %v", s.Options().SearchPath, err)
	}
}

func TestLocalRollbackAndReset(t *testing.T) {
	s := newState(t, Assignment{"work_mem", "1MB"})
	saved := s.Snapshot()
	mustSet(t, s, "work_mem", "2MB", false)
	mustSet(t, s, "work_mem", "3MB", true)
	mustSet(t, s, "app.tenant", "7", false)
	expectShown(t, s, "work_mem", "3MB")
	s.EndTransaction()
	expectShown(t, s, "work_mem", "2MB")
	expectShown(t, s, "app.tenant", "7")
	s.Restore(saved)
	expectShown(t, s, "app.tenant", "")
	mustSet(t, s, "work_mem", "5MB", false)
	s.ResetAll()
	expectShown(t, s, "work_mem", "1MB")
}

func TestOnlyChangesAreReported(t *testing.T) {
	s := newState(t)
	if all := s.Report(); len(all) != 14 {
		t.Errorf("PostgreSQL 17 reports 14 settings, not %v", all)
	}
	mustSet(t, s, "work_mem", "2MB", false)
	mustSet(t, s, "timezone", "utc", false)
	mustSet(t, s, "datestyle", "dmy", false)
	if got := s.Report(); !slices.Equal(got, []Assignment{{"DateStyle", "ISO, DMY"}}) {
		t.Errorf("got %v", got)
	}
}
