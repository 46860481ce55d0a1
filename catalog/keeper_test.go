package catalog

import (
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"pgsmj/internal/base/pgerr"
)

func TestRefreshReplacesACatalogOnlyIfASourceChanged(t *testing.T) {
	shop := newSource("shop", "public.orders")
	k := startKeeper(t, shop)
	before := k.For("")
	if err := refresh(t, k); err != nil || k.For("") != before {
		t.Errorf("with no change, the catalog was replaced or the refresh failed: %v", err)
	}
	shop.setTables("public.orders", "public.items")
	if err := refresh(t, k); err != nil {
		t.Fatal(err)
	}
	wantTable(t, k.For(""), "items", "shop.items")
	wantTable(t, before, "items", pgerr.UndefinedTable)
	if was, is := before.tables["orders"][0].OID, k.For("").tables["orders"][0].OID; was != is {
		t.Errorf("the OID of orders went from %d to %d", was, is)
	}
}

func TestRefreshSharesARecentReading(t *testing.T) {
	shop, since := newSource("shop", "public.orders"), time.Now()
	k := startKeeper(t, shop)
	if err := k.Refresh(t.Context(), k.For(""), since, func(string) bool { return true }); err != nil || shop.readCount() != 1 {
		t.Errorf("the source was read %d times, with error %v", shop.readCount(), err)
	}
}

func TestASourceThatGoesDownKeepsItsNames(t *testing.T) {
	shop := newSource("shop", "public.orders")
	k := startKeeper(t, shop)
	shop.setError(errDown)
	if err := refresh(t, k); !errors.Is(err, errDown) {
		t.Errorf("the refresh gave %v", err)
	}
	wantTable(t, k.For(""), "orders", "shop.orders")
	if health := k.Health(); len(health) != 1 || !pgerr.Is(health[0].Err, pgerr.UnableToConnect) {
		t.Errorf("the health is %v", health)
	}
}

func TestASourceThatStartsDownIsFoundByTheWatcher(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		crm := newSource("crm", "public.customers")
		crm.setError(errDown)
		k := startKeeper(t, crm, newSource("shop", "public.orders"))
		wantTable(t, k.For(""), "shop.orders", "shop.orders")
		wantTable(t, k.For(""), "orders", "shop.orders", "shop", "crm")
		for _, mayBeCRMs := range []string{"orders", "crm.customers", "crm_audit.log", "crm.public.customers"} {
			wantTable(t, k.For(""), mayBeCRMs, pgerr.UnableToConnect)
		}

		crm.setError(nil)
		time.Sleep(watchInterval)
		synctest.Wait()
		wantTable(t, k.For(""), "customers", "crm.customers")
	})
}

func TestAnIdleSourceIsLeftAloneUntilTheNextStatement(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shop := newSource("shop", "public.orders")
		k := startKeeper(t, shop)
		shop.setTables("public.items")
		time.Sleep(2 * maxAge)
		if shop.readCount() != 1 {
			t.Errorf("the idle source was read %d times", shop.readCount())
		}
		k.Meet(t.Context(), k.For(""))
		wantTable(t, k.For(""), "items", "shop.items")
	})
}

func TestARefusalFailsAStartAndAReload(t *testing.T) {
	denied := errors.New("wrong password")
	crm, shop := newSource("crm", "public.customers"), newSource("shop", "public.orders")
	crm.setError(RefusalError{denied})
	if _, err := NewKeeper(t.Context(), Config{Sources: configure(crm), Log: slog.New(slog.DiscardHandler)}); !errors.Is(err, denied) {
		t.Errorf("the start gave %v", err)
	}

	k := startKeeper(t, shop)
	if err := k.Reconfigure(t.Context(), configure(crm), func() { t.Error("the reload was accepted") }); !errors.Is(err, denied) {
		t.Errorf("the reload gave %v", err)
	}
	wantTable(t, k.For(""), "orders", "shop.orders")

	crm.setError(nil)
	if err := k.Reconfigure(t.Context(), configure(crm), func() {}); err != nil {
		t.Fatal(err)
	}
	wantTable(t, k.For(""), "customers", "crm.customers")
	wantTable(t, k.For(""), "orders", pgerr.UndefinedTable)
}
