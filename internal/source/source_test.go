package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/value"
)

func TestRolePassword(t *testing.T) {
	file := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(file, []byte("\uFEFF in a file \r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("FULL", "in a variable")
	t.Setenv("EMPTY", "")
	for role, want := range map[Role]string{{}: "fallback", {PasswordFile: file}: " in a file ", {PasswordEnv: "FULL"}: "in a variable"} {
		if got, err := role.Password("fallback"); got != want || err != nil {
			t.Errorf("%+v: got %q, %v", role, got, err)
		}
	}
	for role, reason := range map[Role]string{
		{PasswordFile: file, PasswordEnv: "FULL"}: "only one", {PasswordFile: file + ".absent"}: "no such file", {PasswordEnv: "EMPTY"}: "not set",
	} {
		if _, err := role.Password("fallback"); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%+v: got %v", role, err)
		}
	}
}

func TestStatementListsEachTableOnce(t *testing.T) {
	a, b := new(algebra.Table), new(algebra.Table)
	statement := Statement{Queries: []*Query{{Tables: []*algebra.Table{a, b}}, {Tables: []*algebra.Table{b, a}}}}
	if got := statement.Tables(); !slices.Equal(got, []*algebra.Table{a, b}) {
		t.Errorf("got %d tables", len(got))
	}
}

func TestPartsOfARestrictionHaveEachKeyOnce(t *testing.T) {
	whole := Restriction{Keys: value.NewVector(value.Int8, 5)}
	copy(whole.Keys.Ints, []int64{2, 3, 5, 7, 11})
	var got []int64
	for from := 0; from < whole.Keys.Len(); from += 2 {
		got = append(got, whole.Part(from, from+2).Keys.Ints...)
	}
	if !slices.Equal(got, whole.Keys.Ints) {
		t.Errorf("got %v", got)
	}
}
