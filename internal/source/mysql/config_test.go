package mysql

import (
	"fmt"
	"strings"
	"testing"

	"pgsmj/internal/source"
)

func TestParseURL(t *testing.T) {
	t.Setenv("PASSWORD", "from the variable")
	for url, want := range map[string]string{
		"mysql://ann:p%40ss@db/shop":                            "ann p@ss tcp db:3306 shop, TLS: true, or not: true",
		"MariaDB://ann@[::1]:3307/a%20b?sslmode=verify-full":    "ann  tcp [::1]:3307 a b, TLS: true, or not: false",
		"mysql:///shop?socket=/s&user=bo&password_env=PASSWORD": "bo from the variable unix /s shop, TLS: false, or not: false",

		"mysql://ann:secret@db":                        "names no database",
		"mysql://ann:se/cret@db/shop":                  "percent-encode",
		"mysql://ann:1/secret@db/shop":                 "percent-encode",
		"mysql://ann:1#secret@db/shop":                 "percent-encode",
		"mysql://ann:1?secret@db/shop":                 "may have only",
		"mysql:ann:secret@tcp(db)/shop":                "it should be mysql://",
		"mysql://db/shop?sslmode=secret":               "sslmode must be",
		"mysql://db/shop?connect_timeout=secret":       "number of seconds",
		"mysql://db/shop?sslrootcert=/no/such/ca.pem":  "no such file",
		"mysql://ann:secret@db/shop?password_env=NONE": "is not set",
	} {
		c, err := parseURL(url, source.Role{})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s %s %s %s %s, TLS: %t, or not: %t", c.User, c.Passwd, c.Net, c.Addr, c.DBName, c.TLS != nil, c.AllowFallbackToPlaintext)
		}
		if !strings.Contains(got, want) || strings.Contains(got, "cret") {
			t.Errorf("%s\ngot %s\nwant %s", url, got, want)
		}
	}
	if c, err := parseURL("mysql://ann:secret@db/shop", source.Role{Name: "clerk"}); err != nil || c.User != "clerk" || c.Passwd != "" {
		t.Errorf("a mapped role borrows from the URL: %+v, %v", c, err)
	}
}
