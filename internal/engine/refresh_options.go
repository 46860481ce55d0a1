package engine

// A materialized view's query is a security-restricted operation, as in PostgreSQL: it has its owner's rights, and leaves the
// session as it found it.

import (
	"errors"
	"strings"
	"sync"
)

// optionsAs returns the options for another user's query. That has the settings of a new session, so that the caller can neither
// steer its answer nor lose a secret to it. The caller's tuning changes no answer, and stays.
func (e *Engine) optionsAs(user string, caller *Options) *Options {
	o := e.NewOptions(user)
	o.Values.Now, o.StatementStart, o.LockTimeout = caller.Values.Now, caller.StatementStart, caller.LockTimeout
	o.Tuning, o.Workers, o.SpillCompression = caller.Tuning, caller.Workers, caller.SpillCompression
	o.Pushdown, o.ForceMergeJoin, o.BroadcastThreshold = caller.Pushdown, caller.ForceMergeJoin, caller.BroadcastThreshold
	o.Setting, o.Settings = caller.Setting, caller.Settings
	hideSettings(o)
	return o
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
