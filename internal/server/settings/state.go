// Package settings holds a session's run-time parameters: which exist, what each accepts, and their values as
// transactions change them and roll them back.
package settings

import (
	"maps"
	"regexp"
	"strings"
	"sync"
	"time"

	"pgsmj/internal/base/pgerr"
	"pgsmj/internal/engine"
)

// Effect is the settings that pgsmj acts on, in typed form.
type Effect struct {
	engine.Options
	StatementTimeout         time.Duration // 0 is none, for all five
	TransactionTimeout       time.Duration
	ProgressInterval         time.Duration
	IdleTimeout              time.Duration
	IdleInTransactionTimeout time.Duration
	Warnings, Notices        bool // client_min_messages lets them through
	ApplicationName          string
}

// value is what a setting makes of an input that it accepts.
type value struct {
	text  string        // as SHOW prints it
	store func(*Effect) // nil if the value is merely kept
	form  form
}

// layer is one value for every setting. It never changes, so saving one or lending it to a query costs nothing.
type layer struct {
	values map[*setting]value // where not the default
	effect Effect
}

var defaults = sync.OnceValue(func() *layer {
	l := &layer{}
	for _, s := range builtins {
		if s.parse == nil || s == searchPath { // which the engine wants nil until the user sets it
			continue
		}
		v, err := s.parse(s.name, s.initial, &l.effect)
		if err != nil {
			panic(err)
		}
		if v.store != nil {
			v.store(&l.effect)
		}
	}
	return l
})

func newLayer(values map[*setting]value) *layer {
	l := &layer{values: values, effect: defaults().effect}
	for _, v := range values {
		if v.store != nil {
			v.store(&l.effect)
		}
	}
	return l
}

func (l *layer) get(s *setting) value {
	if v, ok := l.values[s]; ok {
		return v
	}
	return value{text: s.initial}
}

func (l *layer) with(s *setting, v value) *layer {
	values := make(map[*setting]value, len(l.values)+1)
	maps.Copy(values, l.values)
	values[s] = v
	return newLayer(values)
}

// Snapshot is the values at one moment, to roll back to.
type Snapshot struct {
	current *layer
	lasting *layer // what COMMIT keeps: current, less the work of SET LOCAL
}

// State is one session's settings.
type State struct {
	now      Snapshot
	startup  *layer              // what RESET returns to
	custom   map[string]*setting // by lower-case name; replaced, never changed. These outlive a rollback
	reported *layer              // what the client was last told
}

// Assignment is a setting's name with a value.
type Assignment struct {
	Name, Value string
}

// New returns the defaults with a client's start-up settings applied in order.
func New(user, database string, startup []Assignment) (*State, error) {
	first := defaults().with(sessionAuthorization, value{text: user, store: func(e *Effect) { e.User, e.Database = user, database }})
	s := &State{now: Snapshot{first, first}}
	for _, a := range startup {
		if err := s.Set(a.Name, []string{a.Value}, false); err != nil {
			return nil, err
		}
	}
	s.startup = s.now.lasting
	return s, nil
}

// Effect returns the current values. The caller must not change them.
func (s *State) Effect() *Effect { return &s.now.current.effect }

// Options returns the current values for a query, which later changes do not reach.
func (s *State) Options() *engine.Options {
	current := s.now.current
	options := current.effect.Options
	options.Settings = func() []engine.Setting { return describe(current, s.startup) }
	return &options
}

func lookup(name string, custom map[string]*setting) *setting {
	key := strings.ToLower(name)
	if found, ok := builtinByName[key]; ok {
		return found
	}
	return custom[key]
}

func unrecognized(name string) error {
	return pgerr.New(pgerr.UndefinedObject, `unrecognized configuration parameter "%s"`, name)
}

// Show returns a setting's proper name and its value.
func (s *State) Show(name string) (Assignment, error) {
	found := lookup(name, s.custom)
	if found == nil {
		return Assignment{}, unrecognized(name)
	}
	return Assignment{found.name, s.now.current.get(found).text}, nil
}

// ShowAll returns the name, value and description of each built-in setting, in order.
func (s *State) ShowAll() [][]string {
	var rows [][]string
	for _, b := range builtins {
		if b.flags&unlisted == 0 {
			rows = append(rows, []string{b.name, s.now.current.get(b).text, b.description})
		}
	}
	return rows
}

// Set changes a setting, to its start-up value if there are no inputs. A local change ends with the transaction.
func (s *State) Set(name string, inputs []string, local bool) error {
	target, err := s.settable(name)
	switch {
	case err != nil:
		return err
	case len(inputs) > 1 && target.flags&list == 0:
		return pgerr.New(pgerr.InvalidParameterValue, "SET %s takes only one argument", name)
	case len(inputs) == 0 && target.flags&perTransaction != 0:
		return pgerr.New(pgerr.FeatureNotSupported, `parameter "%s" cannot be reset`, target.name)
	}
	var v value
	if len(inputs) == 0 {
		v = s.startup.get(target)
	} else {
		v, err = target.parse(target.name, strings.Join(inputs, ", "), s.Effect())
		if err != nil {
			return err
		}
	}
	before := s.now.current
	s.now.current = before.with(target, v)
	switch {
	case local || target.flags&perTransaction != 0:
	case s.now.lasting == before:
		s.now.lasting = s.now.current
	default:
		s.now.lasting = s.now.lasting.with(target, v)
	}
	return nil
}

var customName = regexp.MustCompile(`^(?:[A-Za-z_[:^ascii:]][\w$[:^ascii:]]*(?:\.|$)){2,}$`)

// settable finds a setting that may be changed. As in PostgreSQL, a dotted name comes to exist by being set.
func (s *State) settable(name string) (*setting, error) {
	key := strings.ToLower(name)
	found := lookup(key, s.custom)
	switch {
	case found != nil && found.parse == nil:
		return nil, pgerr.New(pgerr.CantChangeRuntimeParam, `parameter "%s" cannot be changed`, found.name)
	case found != nil:
		return found, nil
	case !strings.Contains(name, "."):
		return nil, unrecognized(name)
	}
	invalid := pgerr.New(pgerr.InvalidName, `invalid configuration parameter name "%s"`, name)
	switch {
	case !customName.MatchString(name) || strings.HasSuffix(name, "."):
		return nil, invalid.WithDetail(
			"Custom parameter names must be two or more simple identifiers separated by dots.")
	case strings.HasPrefix(key, "pgsmj."):
		return nil, invalid.WithDetail(`"pgsmj" is a reserved prefix.`).WithHint("SHOW ALL lists pgsmj's settings.")
	}
	custom := map[string]*setting{key: {name: name, parse: anyText}}
	maps.Copy(custom, s.custom)
	s.custom = custom
	return custom[key], nil
}

// ResetAll returns to the start-up values, but leaves the transaction's own modes alone.
func (s *State) ResetAll() {
	s.now = Snapshot{s.startup.withModes(s.Modes()), s.startup}
}

// Snapshot returns the values as they are now.
func (s *State) Snapshot() Snapshot { return s.now }

// Restore undoes every change since a snapshot.
func (s *State) Restore(to Snapshot) { s.now = to }

// EndTransaction undoes the local changes.
func (s *State) EndTransaction() { s.now.current = s.now.lasting }

// Report returns the settings that clients track and that have changed since the last call; at first, all of them.
func (s *State) Report() []Assignment {
	before, now := s.reported, s.now.current
	if before == now {
		return nil
	}
	s.reported = now
	var changes []Assignment
	for _, b := range builtins {
		if b.flags&reported != 0 && (before == nil || before.get(b).text != now.get(b).text) {
			changes = append(changes, Assignment{b.name, now.get(b).text})
		}
	}
	return changes
}
