package catalog

import (
	"testing"

	"pgsmj/internal/base/pgerr"
)

func TestADraftIsPrivateUntilItCommits(t *testing.T) {
	k := startKeeper(t)
	d := k.NewDraft("ann")
	createView(t, d, "kept", "ann")
	mark := d.Mark()
	createView(t, d, "undone", "ann")
	wantTable(t, d.Catalog(), "undone", "public.undone")
	wantTable(t, k.For("ann"), "kept", pgerr.UndefinedTable)

	d.Undo(mark)
	wantTable(t, d.Catalog(), "undone", pgerr.UndefinedTable)
	if err := d.Commit(); err != nil {
		t.Fatal(err)
	}
	wantTable(t, k.For("bob"), "kept", "public.kept")
	wantTable(t, k.For("bob"), "undone", pgerr.UndefinedTable)
}

func TestADraftFollowsOthersCommitsAndTheSources(t *testing.T) {
	shop := newSource("shop", "public.orders")
	k := startKeeper(t, shop)
	d := k.NewDraft("ann")
	createView(t, d, "mine", "ann")
	commitView(t, k, "theirs", "bob")
	wantTable(t, d.Catalog(), "theirs", "public.theirs")

	shop.setTables("public.items")
	if err := refresh(t, k); err != nil {
		t.Fatal(err)
	}
	wantTable(t, d.Catalog(), "items", "shop.items")
	if err := d.Commit(); err != nil {
		t.Fatal(err)
	}
	wantTable(t, k.For(""), "mine", "public.mine")
	wantTable(t, k.For(""), "theirs", "public.theirs")
}

func TestTheLaterOfTwoConflictingDraftsCommitsNothing(t *testing.T) {
	k := startKeeper(t, newSource("shop", "public.orders"))
	late := k.NewDraft("ann")
	createView(t, late, "other", "ann")
	createView(t, late, "report", "ann")
	commitView(t, k, "report", "bob")

	wantTable(t, late.Catalog(), "report", pgerr.SerializationFailure)
	wantTable(t, late.Catalog(), "orders", "shop.orders")
	if err := late.Commit(); !pgerr.Is(err, pgerr.SerializationFailure) {
		t.Errorf("the commit gave %v", err)
	}
	if relations := late.Catalog().Defined().SortedRelations(); len(relations) != 1 || relations[0].Owner != "bob" {
		t.Errorf("the relations are %v, want bob's alone", relations)
	}
}
