package engine

// A materialized view's query is a security-restricted operation, as in PostgreSQL: it has its owner's rights, and leaves the
// session as it found it.

import (
	"errors"
	"strings"
	"sync"

	"pgsmj/pgerr"
	"pgsmj/value"
)

// neutralDatabase is the database's name in a query that runs for a user who has given none.
const neutralDatabase = "pgsmj"

// optionsAs returns the options for another user's query. That has the settings of a new session, so that the caller can neither
// steer its answer nor lose a secret to it. The caller's tuning changes no answer, and stays.
func (e *Engine) optionsAs(user string, o Options) *Options {
	o.User, o.Database, o.Backend = user, neutralDatabase, e.NewBackend(user, neutralDatabase)
	o.SearchPath, o.Snapshots, o.Encoding = nil, nil, nil
	now := o.Values.Now
	o.Values = value.Settings{ExtraFloatDigits: 1}
	o.Values.Now = now
	o.Statements, o.Cursors = func() []Statement { return nil }, func() []Cursor { return nil }
	hideSettings(&o)
	o.SetConfig = func(string, []string, bool) (string, error) {
		return "", pgerr.New(pgerr.InsufficientPrivilege, "cannot set a parameter within another user's materialized view")
	}
	return &o
}

// hideSettings makes current_setting and pg_settings show the defaults.
func hideSettings(o *Options) {
	defaults, changed, own := o.Settings(), map[string]string{"session_authorization": o.User}, o.Setting
	for i := range defaults {
		s := &defaults[i]
		if s.Value != s.Default {
			changed[strings.ToLower(s.Name)] = s.Default
		}
		s.Value, s.Reset, s.Source = s.Default, s.Default, "default"
	}
	o.Settings = func() []Setting { return defaults }
	o.Setting = func(name string) (string, bool) {
		name = strings.ToLower(name)
		if text, found := changed[name]; found {
			return text, true
		}
		if isCustom := strings.Contains(name, ".") && !strings.HasPrefix(name, "pgsmj."); isCustom {
			return "", false
		}
		return own(name)
	}
}

// confineSettings makes the options' set_config last only until the returned function is called.
func confineSettings(o *Options) (restore func() error) {
	var mu sync.Mutex
	before := map[string][]string{} // by name, the inputs that put a setting back
	set := o.SetConfig
	o.SetConfig = func(name string, inputs []string, _ bool) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		key := strings.ToLower(name)
		old, exists := o.Setting(name)
		// The default search path has no text that means it, so that one is reset.
		isDefaultPath := key == "search_path" && o.SearchPath == nil
		if _, noted := before[key]; !noted {
			before[key] = nil
			if exists && !isDefaultPath {
				before[key] = []string{old}
			}
		}
		return set(key, inputs, true)
	}
	return func() (err error) {
		for name, inputs := range before {
			_, failure := set(name, inputs, true)
			err = errors.Join(err, failure)
		}
		return err
	}
}
