package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"pgsmj/internal/engine"
	"pgsmj/wire"
)

// config is what serve runs with.
type config struct {
	listen, httpListen string
	allowAnonymous     bool
	logLevel           slog.Level
	logJSON            bool
	tlsCert, tlsKey    string

	engine engine.Config
	wire   wire.Config
}

// setting is a flag, a variable and a key in the config file, all of one name.
type setting struct {
	name, fallback string
	usage          string // the word in back quotes names the value
	repeatable     bool   // set is called once per value
	isSwitch       bool   // its flag needs no value
	secret         bool   // its value may hold a password, which set does not quote
	set            func(c *config, text string) error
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
		if s.isSwitch {
			flags.Lookup(s.name).NoOptDefVal = "on"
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
		file, err = readConfigFile(path.text)
		if err != nil {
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
	return c, c.loadCertificate()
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
	if !s.secret {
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
