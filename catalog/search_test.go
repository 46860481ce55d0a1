package catalog

import (
	"testing"

	"pgsmj/catalog/definition"
	"pgsmj/internal/base/algebra"
	"pgsmj/internal/base/pgerr"
)

func TestNamesResolve(t *testing.T) {
	c := startKeeper(t,
		newSource("crm", "public.customers", "public.events", "audit.customers", "audit.log"),
		newSource("shop", "public.orders", "public.events"),
	).For("")
	wantTable(t, c, "orders", "shop.orders")
	wantTable(t, c, "log", "crm_audit.log")
	wantTable(t, c, "customers", "crm.customers")
	wantTable(t, c, "crm_audit.customers", "crm_audit.customers")
	wantTable(t, c, "crm.audit.customers", "crm_audit.customers")
	wantTable(t, c, "db.shop.events", "shop.events")
	wantTable(t, c, "pg_class", "pg_catalog.pg_class")
	wantTable(t, c, "events", pgerr.AmbiguousAlias)
	wantTable(t, c, "crm.orders", pgerr.UndefinedTable)
	wantTable(t, c, "elsewhere.shop.orders", pgerr.FeatureNotSupported)

	wantTable(t, c, "events", "shop.events", "shop", "crm")
	wantTable(t, c, "customers", "crm_audit.customers", "missing", "crm_audit", "crm")
	wantTable(t, c, "orders", pgerr.UndefinedTable, "crm")
	wantTable(t, c.ForSession("shop", nil), "events", "shop.events", "$user", "crm")
}

func TestClashingSchemasNeedTheSourcesName(t *testing.T) {
	c := startKeeper(t, newSource("crm", "audit.log"), newSource("crm_audit", "public.log")).For("")
	wantTable(t, c, "crm_audit.log", pgerr.AmbiguousAlias)
	for source, schema := range map[string]string{"crm": "audit", "crm_audit": "public"} {
		if table, err := c.Table(Name{Catalog: source, Schema: schema, Table: "log"}, Path{}); err != nil || table.Source != source {
			t.Errorf("%s.%s.log is %v, %v", source, schema, table, err)
		}
	}
}

func TestATemporaryTableHidesOthersInItsSessionOnly(t *testing.T) {
	shared := startKeeper(t, newSource("shop", "public.orders")).For("")
	session := shared.ForSession("ann", []*algebra.Table{{Schema: TemporarySchema, Name: "orders"}})
	wantTable(t, session, "orders", "pg_temp_1.orders")
	wantTable(t, session, "pg_temp.orders", "pg_temp_1.orders")
	wantTable(t, session, "shop.orders", "shop.orders")
	wantTable(t, session.Shared(), "orders", "shop.orders")
}

func TestOnlyATrustedUsersViewHidesATable(t *testing.T) {
	sources := configure(newSource("shop", "public.orders", "public.items"))
	sources.Accounts = definition.Accounts{Users: []string{"ann", "bob", "root"}, Admins: []string{"root"}}
	k := openKeeper(t, sources, "")
	defer k.Close()
	commitView(t, k, "orders", "ann")
	commitView(t, k, "report", "ann")
	commitView(t, k, "items", "root")
	ann, bob := k.For("ann").ForSession("ann", nil), k.For("bob").ForSession("bob", nil)
	for _, path := range [][]string{nil, {"public", "shop"}} {
		wantTable(t, ann, "orders", "public.orders", path...)
		wantTable(t, bob, "orders", pgerr.AmbiguousAlias, path...)
		wantTable(t, bob, "report", "public.report", path...)
		wantTable(t, bob, "items", "public.items", path...)
	}
}
