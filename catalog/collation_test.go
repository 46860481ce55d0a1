package catalog

import (
	"testing"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/base/value/collate"
)

var builtinUTF8 = collate.Spec{Provider: collate.Builtin, Locale: "C.UTF-8"}

func TestTheFirstSourceGivesTheDefaultCollationEvenIfItAnswersLast(t *testing.T) {
	plain, first, second := newSource("plain", "public.a"), newSource("first", "public.b"), newSource("second", "public.c")
	first.collation, second.collation = &builtinUTF8, &collate.C.Spec
	first.setError(errDown)
	k := startKeeper(t, plain, first, second)
	if _, err := k.For("").DefaultCollation.Collator(); !pgerr.Is(err, pgerr.UnableToConnect) {
		t.Errorf("sorting under the stand-in gave %v", err)
	}

	first.setError(nil)
	if err := k.Refresh(t.Context(), k.For(""), soon(), func(source string) bool { return source == "first" }); err != nil {
		t.Fatal(err)
	}
	c := k.For("")
	if c.DefaultCollation.Spec != builtinUTF8 || len(c.Tables()) != 3 {
		t.Errorf("the default is %v, with %d tables", c.DefaultCollation.Spec, len(c.Tables()))
	}
	for _, table := range c.Tables() {
		if table.Attributes[0].Collation != c.DefaultCollation {
			t.Errorf("%s still has the stand-in", table.Name)
		}
	}
}

func TestTheDataFolderKeepsDefinitionsAndTheDefaultCollation(t *testing.T) {
	crm, folder := newSource("crm", "public.customers"), t.TempDir()
	crm.collation = &builtinUTF8
	k := openKeeper(t, configure(crm), folder)
	commitView(t, k, "report", "ann")
	k.Close()

	crm.setError(errDown)
	k = openKeeper(t, configure(crm), folder)
	defer k.Close()
	wantTable(t, k.For(""), "report", "public.report")
	standIn := k.For("").DefaultCollation
	if _, err := standIn.Collator(); err != nil || standIn.Spec != builtinUTF8 {
		t.Errorf("the stand-in is %v, and sorting under it gives %v", standIn.Spec, err)
	}
}
