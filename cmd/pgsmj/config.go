package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"pgsmj/session/engine"
)

// minBudget leaves a join's buffers some room beside the spill store's own 5MB.
const minBudget = 16 << 20

// config is what serve runs with.
type config struct {
	listen   string
	logLevel slog.Level
	engine   engine.Config
}

// setting is a flag, a variable and a key in the config file, all of one name.
type setting struct {
	name, fallback string
	usage          string // the word in back quotes names the value
	repeatable     bool   // set is called once per value
	set            func(c *config, text string) error
}

// settings are applied in this order.
var settings = []setting{
	{name: "source", repeatable: true, set: (*config).addSource,
		usage: "a database to read, as `name=URL` or name='key=value ...'; repeat it for each"},
	{name: "source-connections", fallback: strconv.Itoa(engine.DefaultConnections), set: (*config).setSourceConnections,
		usage: "the greatest `number` of connections to each source"},
	{name: "allow-function", repeatable: true, set: (*config).allowFunction,
		usage: "a source's STABLE function that queries may call, as `source.name`; repeat it for each"},
	{name: "default-collation", set: (*config).setDefaultCollation,
		usage: "the `name` of the collation for text that has no other (default: the first source's)"},
	{name: "data-dir", set: (*config).setDataDir,
		usage: "the `folder` that keeps the views and servers made in SQL (default: they end with the process)"},
	{name: "listen", fallback: "127.0.0.1:6543", set: (*config).setListen,
		usage: "the loopback `address` to accept clients on"},
	{name: "memory", fallback: "512MB", set: (*config).setMemory,
		usage: "the `size` of the memory budget that all queries share"},
	// Each user gets a folder, since one that another user made would not be writable.
	{name: "spill-dir", fallback: filepath.Join(os.TempDir(), fmt.Sprint("pgsmj-", os.Getuid())), set: (*config).setSpillDir,
		usage: "the `folder` for what does not fit in memory"},
	{name: "spill-limit", fallback: "0", set: (*config).setSpillLimit,
		usage: "the greatest `size` that all queries together may spill; 0 sets no limit"},
	{name: "log-level", fallback: "info", set: (*config).setLogLevel,
		usage: "the least `level` to log: debug, info, warn or error"},
}

// configFileSetting is looked up before the others, and is not a key of the file that it names.
var configFileSetting = setting{name: "config", usage: "a TOML `file` of these settings"}

func declareFlags(flags *pflag.FlagSet) {
	flags.SortFlags = false
	for _, s := range append(slices.Clip(settings), configFileSetting) {
		if s.repeatable {
			flags.StringArray(s.name, nil, s.usage)
		} else {
			flags.String(s.name, s.fallback, s.usage)
		}
	}
}

// given is a setting's value, and where the user wrote it.
type given struct {
	text, origin string
}

// loadConfig takes each setting from the first that has it of the flags, the variables, the file and the defaults.
func loadConfig(flags *pflag.FlagSet, environ []string) (*config, error) {
	var file map[string][]given
	lookUp := func(s setting) []given {
		for _, values := range [][]given{s.fromFlags(flags), s.fromVariables(environ), file[s.name]} {
			if len(values) > 0 {
				return values
			}
		}
		if s.fallback == "" {
			return nil
		}
		return []given{{s.fallback, "the default " + s.name}}
	}
	for _, path := range lookUp(configFileSetting) {
		err := checkNotMisplaced(path.text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path.origin, err)
		}
		if file, err = readConfigFile(path.text); err != nil {
			return nil, err
		}
	}

	c := new(config)
	for _, s := range settings {
		for _, value := range lookUp(s) {
			if err := s.apply(c, value.text); err != nil {
				return nil, fmt.Errorf("%s: %w", value.origin, err)
			}
		}
	}
	if len(c.engine.Sources) == 0 && c.engine.DataDir == "" {
		return nil, errors.New("no sources: give each as --source name=URL, or a --data-dir to define them in SQL, " +
			"or try pgsmj demo")
	}
	return c, nil
}

func (s setting) fromFlags(flags *pflag.FlagSet) (values []given) {
	flag := flags.Lookup(s.name)
	list, repeated := flag.Value.(pflag.SliceValue)
	if !repeated {
		if flag.Changed {
			return []given{{flag.Value.String(), "--" + s.name}}
		}
		return nil
	}
	for i, text := range list.GetSlice() {
		values = append(values, given{text, fmt.Sprintf("--%s number %d", s.name, i+1)})
	}
	return values
}

// fromVariables reads PGSMJ_NAME and, for a repeatable setting, each PGSMJ_NAME_n in the order of n. Numbering spares
// us a separator, which a password could hold. An empty variable counts as unset.
func (s setting) fromVariables(environ []string) (values []given) {
	own := "PGSMJ_" + strings.ToUpper(strings.ReplaceAll(s.name, "-", "_"))
	numbers := map[given]int{}
	for _, entry := range environ {
		name, text, _ := strings.Cut(entry, "=")
		suffix, extended := strings.CutPrefix(name, own+"_")
		number, err := strconv.Atoi(suffix)
		switch {
		case text == "":
		case name == own:
			numbers[given{text, name}] = -1
		case s.repeatable && extended && err == nil:
			numbers[given{text, name}] = number
		}
	}
	return slices.SortedFunc(maps.Keys(numbers), func(a, b given) int {
		return cmp.Or(cmp.Compare(numbers[a], numbers[b]), cmp.Compare(a.origin, b.origin))
	})
}

func (s setting) apply(c *config, text string) error {
	if s.name != "source" {
		if err := checkNotMisplaced(text); err != nil {
			return err
		}
	}
	return s.set(c, strings.TrimSpace(text))
}

var connectionStringSign = regexp.MustCompile(`(?i)://|password\s*=|:.*@`)

// checkNotMisplaced catches a flag that took the next argument for its value. What passes is safe to quote and log.
func checkNotMisplaced(text string) error {
	switch {
	case strings.HasPrefix(text, "--"):
		return errors.New("the value is missing")
	case connectionStringSign.MatchString(text):
		return errors.New("the value looks like a connection string, which belongs in a source")
	}
	return nil
}

func (c *config) setSourceConnections(text string) error {
	limit, err := strconv.ParseInt(text, 10, 32)
	if err != nil || limit < 1 {
		return fmt.Errorf("%q is not a whole number of at least 1", text)
	}
	c.engine.ServerConnections = int(limit)
	for i := range c.engine.Sources {
		c.engine.Sources[i].MaxConnections = int(limit)
	}
	return nil
}

func (c *config) allowFunction(text string) error {
	source, name, _ := strings.Cut(text, ".")
	at := slices.IndexFunc(c.engine.Sources, func(s engine.Source) bool { return s.Name == source })
	if at < 0 || name == "" || strings.ContainsAny(name, ".(") {
		return fmt.Errorf("%q is not a source's name and a function's, such as crm.full_name", text)
	}
	c.engine.Sources[at].AllowedFunctions = append(c.engine.Sources[at].AllowedFunctions, name)
	return nil
}

func (c *config) setDefaultCollation(text string) error {
	c.engine.DefaultCollation = text
	return nil
}

func (c *config) setListen(text string) error {
	host, port, splitErr := net.SplitHostPort(text)
	if _, err := strconv.ParseUint(port, 10, 16); splitErr != nil || err != nil {
		return fmt.Errorf("%q is not a host and a port, such as 127.0.0.1:6543", text)
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1" // whatever the resolver would say
	}
	if address, err := netip.ParseAddr(host); err != nil || !address.IsLoopback() {
		return fmt.Errorf("%q is not a loopback address; pgsmj has no authentication yet, so it listens only on "+
			"127.0.0.1, [::1] or localhost", text)
	}
	c.listen = net.JoinHostPort(host, port)
	return nil
}

func (c *config) setMemory(text string) (err error) {
	if c.engine.Memory, err = parseSize(text); err == nil && c.engine.Memory < minBudget {
		return fmt.Errorf("%s is too little: the least budget is %dMB", text, minBudget>>20)
	}
	return err
}

func (c *config) setDataDir(text string) (err error) {
	c.engine.DataDir, err = parseFolder(text)
	return err
}

func (c *config) setSpillDir(text string) (err error) {
	c.engine.SpillDir, err = parseFolder(text)
	return err
}

func parseFolder(text string) (string, error) {
	if text == "" {
		return "", errors.New("the folder's name is empty")
	}
	// No shell has expanded a tilde in a config file, or after --spill-dir=.
	below, inHome := strings.CutPrefix(text, "~/")
	if !inHome {
		return text, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, below), err
}

func (c *config) setSpillLimit(text string) (err error) {
	c.engine.SpillLimit, err = parseSize(text)
	return err
}

func (c *config) setLogLevel(text string) error {
	if c.logLevel.UnmarshalText([]byte(text)) != nil {
		return fmt.Errorf("%q is not debug, info, warn or error", text)
	}
	return nil
}
