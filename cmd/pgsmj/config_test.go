package main

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"pgsmj/internal/engine"
	"pgsmj/wire"
)

const (
	secret    = "hunter2"
	secretURL = "postgres://app:" + secret + "@127.0.0.1/crm"
	anySource = "--source=crm=dbname=crm"
	anyKey    = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA="
	anyUser   = "--user=ann=SCRAM-SHA-256$4096:c2FsdA==$" + anyKey + ":" + anyKey
)

// invocation is all that a user gives pgsmj.
type invocation struct {
	args, environ []string
	file          string
}

// variables returns the environment, which names the config file if there is one.
func (in invocation) variables(t *testing.T) []string {
	t.Helper()
	if in.file == "" {
		return in.environ
	}
	path := filepath.Join(t.TempDir(), "pgsmj.toml")
	if err := os.WriteFile(path, []byte(in.file), 0o600); err != nil {
		t.Fatal(err)
	}
	return append(slices.Clip(in.environ), "PGSMJ_CONFIG="+path)
}

func (in invocation) load(t *testing.T) *config {
	t.Helper()
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	declareFlags(flags)
	if err := flags.Parse(in.args); err != nil {
		t.Fatal(err)
	}
	c, err := loadConfig(flags, in.variables(t))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func sourceNames(c *config) (names []string) {
	for _, source := range c.engine.Sources {
		names = append(names, source.Name)
	}
	return names
}

func TestDefaults(t *testing.T) {
	got := invocation{args: []string{anySource}}.load(t)
	want := &config{listen: "127.0.0.1:6543", logLevel: slog.LevelInfo, engine: engine.Config{
		Sources: []engine.Source{{Name: "crm", URL: "dbname=crm"}}, Policy: engine.Policy{Connections: 16, Silence: 10 * time.Second},
		QueueTimeout: 10 * time.Minute, StatementSize: 16 << 20, IdleTimeout: 30 * time.Minute,
		Memory: 512 << 20, SpillDir: got.engine.SpillDir, SpillReserve: 256 << 20,
	}, wire: wire.Config{Connections: 2000, MessageSize: 64 << 20, LoginTimeout: time.Minute, DrainTimeout: 30 * time.Second}}
	if !reflect.DeepEqual(got, want) || filepath.Dir(got.engine.SpillDir) != filepath.Clean(os.TempDir()) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEveryWayToSaySettings(t *testing.T) {
	t.Setenv("HOME", "/home/zoë")
	want := invocation{args: []string{anySource}}.load(t)
	want.listen, want.logLevel, want.engine.Audit = "[::1]:7000", slog.LevelDebug, true
	want.engine.Sources = []engine.Source{
		{Name: "zoo", URL: "postgres://h1,h2/zoo?user=me@corp"}, {Name: "ant", URL: "host=db2 password='a;b é'"},
	}
	want.engine.Policy.Connections = 3
	want.engine.Policies = map[string]engine.Policy{"ant": {Connections: 3, Silence: 10 * time.Second, Timeout: 5 * time.Minute}}
	want.engine.Memory, want.engine.SpillDir, want.engine.SpillLimit = 3<<29, "/home/zoë/spill", 20<<30
	const file = `# Zoë's settings
listen = "[::1]:7000"
memory = "1.5gb"
spill-dir = '~/spill'
spill-limit = "20 GB"
source-connections = 3
log-level = "DEBUG"
audit = true
source-option = "ant.timeout = 5 min"
source = [
  "zoo=postgres://h1,h2/zoo?user=me@corp", # the first
  "ant = host=db2 password='a;b é'",
]`
	invocations := map[string]invocation{
		"flags": {args: []string{
			"--listen", "[::1]:7000", "--memory=1.5gb", "--spill-dir=~/spill", "--spill-limit=20GB", "--source-connections=3",
			"--audit", "--source-option=ant.timeout=5m",
			"--log-level=debug", "--source", "zoo=postgres://h1,h2/zoo?user=me@corp", "--source=ant=host=db2 password='a;b é'",
		}},
		"variables": {environ: []string{
			"PGSMJ_LISTEN=[::1]:7000", "PGSMJ_MEMORY=1.5gb\r", "PGSMJ_SPILL_DIR=~/spill", "PGSMJ_SPILL_LIMIT=20GB",
			"PGSMJ_SOURCE_CONNECTIONS=3", "PGSMJ_LOG_LEVEL=debug", "PGSMJ_AUDIT=On", "PGSMJ_SOURCE_OPTION=ant.timeout=300s",
			"PGSMJ_SOURCE_2=ant=host=db2 password='a;b é'", "PGSMJ_SOURCE=zoo=postgres://h1,h2/zoo?user=me@corp",
		}},
		"file": {file: file},
	}
	for name, saved := range map[string]encoding.Encoding{
		"CRLF":     encoding.Nop,
		"BOM":      unicode.UTF8BOM,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		content, err := saved.NewEncoder().String(strings.ReplaceAll(file, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		invocations[name] = invocation{file: content}
	}
	for name, in := range invocations {
		t.Run(name, func(t *testing.T) {
			if got := in.load(t); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestFlagBeatsVariableBeatsFile(t *testing.T) {
	c := invocation{
		args:    []string{"--memory=512MB"},
		environ: []string{"PGSMJ_MEMORY=2GB", "PGSMJ_LISTEN=localhost:2", "PGSMJ_SPILL_DIR=", "PGSMJ_SOURCE=env=dbname=x"},
		file:    "memory = '3GB'\nlisten = '0.0.0.0:3'\nspill-dir = 'here'\nsource = 'file=dbname=x'",
	}.load(t)
	if c.engine.Memory != 512<<20 || c.listen != "127.0.0.1:2" || c.engine.SpillDir != "here" ||
		!slices.Equal(sourceNames(c), []string{"env"}) {
		t.Errorf("got %+v", c)
	}
}

func TestSourceVariablesGoByNumber(t *testing.T) {
	c := invocation{environ: []string{
		"PGSMJ_SOURCE_10=c=dbname=x", "PGSMJ_SOURCE_9=b=dbname=x", "PGSMJ_SOURCE=a=dbname=x", "PGSMJ_SOURCE_CONNECTIONS=2",
	}}.load(t)
	if got := sourceNames(c); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("got %v", got)
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"0": 0, "0MB": 0, "100B": 100, "8kB": 8 << 10, "512MB": 512 << 20, "64MiB": 64 << 20, "512m": 512 << 20,
		"2GB": 2 << 30, "1.5gb": 3 << 29, ".5 G": 1 << 29, "1TB": 1 << 40, "0.1B": 1,
	} {
		if got, err := parseSize(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v, want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "512", "MB", "-1GB", "1,5GB", "1e3MB", "1.2.3GB", "1GBs", "1iB", "99999999999TB"} {
		if got, err := parseSize(text); err == nil {
			t.Errorf("%q: got %d, want an error", text, got)
		}
	}
}

func TestMistakesAreNamedAndPasswordsAreNot(t *testing.T) {
	serve := func(args ...string) invocation { return invocation{args: append([]string{"serve"}, args...)} }
	file := func(content string) invocation { return invocation{args: []string{"serve"}, file: content} }
	for _, c := range []struct {
		in   invocation
		want string
	}{
		{serve(), "no sources"},
		{serve(anySource, "--memory=15MB"), "--memory: 15MB is too little"},
		{serve(anySource, "--memory=512"), `--memory: "512" is not a size with a unit`},
		{serve(anySource, "--spill-limit=lots"), "--spill-limit:"},
		{serve(anySource, "--spill-dir="), "--spill-dir: the name is empty"},
		{serve(anySource, "--source-connections=0"), "--source-connections:"},
		{serve(anySource, "--log-level=loud"), "--log-level:"},
		{serve(anySource, "--listen=6543"), "not a host and a port"},
		{serve(anySource, "--listen=127.0.0.1:65536"), "not a host and a port"},
		{serve(anySource, "--listen=:6543"), "no authentication"},
		{serve(anySource, "--listen=0.0.0.0:6543"), "no authentication"},
		{serve(anySource, "--listen=[::]:6543"), "no authentication"},
		{serve(anySource, "--idle-timeout=30"), `--idle-timeout: "30" is not a time with a unit`},
		{serve(anySource, "--source-option=crm.row=5"), `"row" is not one of connections, `},
		{serve(anySource, "--source-option=shop.rows=5"), `no source called "shop"`},
		{serve(anySource, "--user=ann="+secret), `user "ann": it is not a SCRAM-SHA-256 verifier`},
		{serve(anySource, "--user=ann:"+secret), "a name and a verifier"},
		{serve(anySource, anyUser, anyUser), `two users are called "ann"`},
		{serve(anySource, anyUser, "--admin=bob"), `no user called "bob"`},
		{serve(anySource, "--user-mapping=crm.ann=reader"), "a mapping needs --user"},
		{serve(anySource, anyUser, "--user-mapping=crm.bob=reader"), `no user called "bob"`},
		{serve(anySource, anyUser, "--user-mapping=crm.ann=reader password="+secret), "password_file=PATH"},
		{serve(anySource, anyUser, "--user-mapping=crm.ann=reader:"+secret), "password_file=PATH"},
		{serve(anySource, "--tls-cert=cert.pem"), "both --tls-cert and --tls-key"},
		{serve(anySource, "--tls-cert=absent.pem", "--tls-key=absent.pem"), "absent.pem: no such file"},
		{serve(anySource, "--tls-required=all"), "needs --tls-cert"},
		{invocation{args: []string{"passwd", "ann", secret}}, "reads the password from standard input"},
		{file("source = 'a=dbname=a'\nmemory = true"), `line 2: memory: "true" is not a size`},
		{serve(anySource, "--listen"), "--listen needs a value"},
		{serve(anySource, "--config=absent.toml"), "absent.toml: no such file"},
		{invocation{args: []string{"serve", anySource}, environ: []string{"PGSMJ_MEMORY=1MB"}}, "PGSMJ_MEMORY: 1MB"},

		{serve("--source=public=" + secretURL), "reserved"},
		{serve("--source=information_schema=" + secretURL), "reserved"},
		{serve("--source=pg_mine=" + secretURL), "reserved"},
		{serve("--source=My-CRM=" + secretURL), `"My-CRM" cannot name a source`},
		{serve("--source=" + strings.Repeat("x", 64) + "=" + secretURL), "cannot name a source"},
		{serve(anySource, "--source=crm="+secretURL), `--source number 2: two sources are called "crm"`},
		{serve("--source", secretURL), "starts with its name"},
		{serve("--source", secretURL+"?sslmode=disable"), "starts with its name"},
		{serve("--source", "="+secretURL), "starts with its name"},
		{serve("--source", "host=db password="+secret), "must be followed by"},
		{serve("--source", "password="+secret), "must be followed by"},
		{serve("--source", "crm="), "must be followed by"},
		{serve("--source", "crm=oracle://app:"+secret+"@db/crm"), "must be followed by"},
		{serve("--source", "crm=mysql://app:"+secret+"@db"), "names no database"},
		{serve("--source", "crm=sqlite:"), "names no file"},
		{serve("--source", "crm=postgres://app:x@"+secret+"@db/crm"), "stray @"},
		{serve("--source", "crm=postgres://app:1/"+secret+"@db/crm"), "stray @"},
		{serve("--source", "crm=postgres://app:"+secret+"%zz@db/crm"), "failed to parse as URL"},
		{serve("--source", "crm=postgres://app:"+secret+"/crm"), "invalid port"},
		{serve("--source", "crm=password=two "+secret), "failed to parse as keyword/value"},
		{serve("--source", "crm=password='"+secret), "failed to parse as keyword/value"},
		{serve("--source", "crm="+secretURL+"?sslmode=verify-ca&sslrootcert=absent.pem"), "absent.pem: no such file"},

		{serve("--sorce=crm=" + secretURL), "unknown flag --sorce;"},
		{serve("--sorce", "crm="+secretURL), "unknown flag --sorce;"},
		{serve("--source " + secretURL), "unknown flag --source;"},
		{serve("-source=crm=" + secretURL), "unknown flag -s;"},
		{serve("---source=crm=" + secretURL), "malformed flag"},
		{serve("--help=" + secretURL), "malformed flag"},
		{serve(anySource, "billing="+secretURL), "its own --source"},
		{serve("--source", "crm=host=db", "password="+secret), "needs quotes"},
		{serve(anySource, "--spill-dir", "--source=billing="+secretURL), "--spill-dir: the value is missing"},
		{serve(anySource, "--listen", secretURL), "--listen: the value looks like a connection string"},
		{serve("--config", "password="+secret), "--config: the value looks like a connection string"},
		{invocation{args: []string{secretURL}}, "unknown command"},
		{invocation{args: []string{"demo", secretURL}}, "demo takes only flags"},

		{file("\nmemroy = '1GB'"), `line 2: unknown key "memroy"; the keys are source, `},
		{file("config = 'other.toml'"), `unknown key "config"`},
		{file("source.crm = '" + secretURL + "'"), `unknown key "source.crm"`},
		{file("'" + secretURL + "' = 1"), "line 1: unknown key;"},
		{file("\n\n[[source]]\nurl = '" + secretURL + "'"), "line 3: the file has no [sections]"},
		{file("memory = '1GB'\nmemory = '2GB'"), "line 2: memory: the key is set twice"},
		{file("memory = ['1GB']"), "line 1: memory: the value must be"},
		{file("source = [{url = '" + secretURL + "'}]"), "line 1: source: the value must be"},
		{file("source = 'a=dbname=a'\r\nmemory = 512"), `line 2: memory: "512" is not a size`},
		{file("source = [\n'a=dbname=a',\n'" + secretURL + "',\n]"), "line 3: source: a source starts with its name"},
		{file("\nsource = crm=" + secretURL), "line 2: source: invalid TOML at column 10"},
		{file(`source = "crm=password=\` + secret + `"`), "line 1: source: invalid TOML"},
		{file(`source = "crm=` + secretURL), "line 1: source: invalid TOML"},
		{file("source = [\n" + secret + "\n]"), "line 2: invalid TOML at column 1"},
		{file("source = ["), "line 1: source: invalid TOML"},
		{file("spill-dir = 'caf\xe9'"), "line 1: spill-dir: the text is not valid UTF-8"},
		{file("a\x00u\x00d\x00i\x00t\x00"), "line 1: the text is not valid UTF-8"}, // UTF-16 without its mark
	} {
		// Were a mistake to pass, the ended context would keep the server from connecting or listening.
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		var output bytes.Buffer
		status := run(ctx, c.in.args, c.in.variables(t), &output, &output)
		if got := output.String(); status != 1 || !strings.Contains(got, c.want) || strings.Contains(got, secret) {
			t.Errorf("%q: exit status %d, %q; want %q and no password", c.in, status, got, c.want)
		}
	}
}

func TestHelpListsEverySetting(t *testing.T) {
	var output bytes.Buffer
	if status := run(t.Context(), []string{"serve", "--source=crm=" + secretURL, "--help"}, nil, &output, &output); status != 0 {
		t.Fatalf("exit status %d: %s", status, &output)
	}
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "configuration.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range settings {
		if flag := "--" + s.name; !strings.Contains(output.String(), flag+" ") || !bytes.Contains(manual, []byte("`"+flag+"`")) {
			t.Errorf("the help or the manual lacks %s", flag)
		}
	}
	if strings.Contains(output.String(), secret) {
		t.Errorf("the help shows the password: %s", &output)
	}
}

func TestDataDirStandsInForSources(t *testing.T) {
	for _, in := range []invocation{
		{args: []string{"--data-dir=here"}}, {environ: []string{"PGSMJ_DATA_DIR=here"}}, {file: "data-dir = 'here'"},
	} {
		if got := in.load(t).engine.DataDir; got != "here" {
			t.Errorf("%+v gives the data folder %q", in, got)
		}
	}
}

func TestUsersOrTheFlagAllowARemoteAddress(t *testing.T) {
	for _, permit := range []string{anyUser, "--allow-anonymous"} {
		if got := (invocation{args: []string{anySource, "--listen=:6543", permit}}).load(t).listen; got != ":6543" {
			t.Errorf("with %s, the address is %q", permit, got)
		}
	}
}
