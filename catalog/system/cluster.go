package system

import (
	"cmp"

	"pgsmj/catalog"
	"pgsmj/internal/base/value"
	"pgsmj/internal/base/value/collate"
)

// A session sees one database, which is the one that it connected to.
func init() {
	contents["pg_database"] = writeDatabase
	contents["pg_tablespace"] = func(_ *View, w *Writer) {
		w.Row().OID("oid", tablespaceOID).Text("spcname", "pg_default").OID("spcowner", ownerOID)
	}
	contents["pg_foreign_data_wrapper"] = writeWrappers
	contents["pg_foreign_server"] = writeServers
	contents["pg_user_mappings"] = writeMappings
}

// DatabaseOID returns the OID of the one database, under whatever name.
func (v *View) DatabaseOID() value.OID { return v.Catalog.OID("database") }

func writeDatabase(v *View, w *Writer) {
	c := v.Catalog.DefaultCollation
	w.Row().OID("oid", v.DatabaseOID()).Text("datname", v.Path.Database).OID("datdba", ownerOID).Int("encoding", utf8Encoding).
		letter("datlocprovider", byte(c.Provider)).Bool("datallowconn", true).Int("datconnlimit", -1).OID("dattablespace", tablespaceOID)
	if c.Provider == collate.Libc {
		w.Text("datcollate", c.Locale).Text("datctype", c.Ctype)
		return
	}
	w.Text("datcollate", "C").Text("datctype", "C").Text("datlocale", c.Locale).Text("daticulocale", c.Locale).
		TextOrNull("daticurules", c.Rules)
}

func (v *View) serverOID(s catalog.Server) value.OID { return v.Catalog.OID("server " + s.Name) }

func (v *View) wrapperOID(name string) value.OID { return v.Catalog.OID("wrapper " + name) }

func writeWrappers(v *View, w *Writer) {
	written := map[string]bool{}
	for _, s := range append([]catalog.Server{{Wrapper: "postgres_fdw"}}, v.Catalog.Servers()...) {
		if !written[s.Wrapper] {
			written[s.Wrapper] = true
			w.Row().OID("oid", v.wrapperOID(s.Wrapper)).Text("fdwname", s.Wrapper).OID("fdwowner", ownerOID)
		}
	}
}

func writeServers(v *View, w *Writer) {
	for _, s := range v.Catalog.Servers() {
		w.Row().OID("oid", v.serverOID(s)).Text("srvname", s.Name).OID("srvowner", ownerOID).OID("srvfdw", v.wrapperOID(s.Wrapper)).
			TextOrNull("srvtype", s.Type).TextOrNull("srvversion", s.Version).Array("srvoptions", Texts(s.Options))
	}
}

func writeMappings(v *View, w *Writer) {
	for _, s := range v.Catalog.Servers() {
		for _, m := range s.Mappings {
			w.Row().OID("umid", v.Catalog.OID("mapping "+s.Name+" "+m.User)).OID("srvid", v.serverOID(s)).Text("srvname", s.Name).
				OID("umuser", 0).Text("usename", cmp.Or(m.User, "public")).Array("umoptions", Texts(m.Options))
			if m.User != "" {
				w.OID("umuser", v.RoleOID(m.User))
			}
		}
	}
}
