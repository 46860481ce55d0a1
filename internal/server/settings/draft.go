package settings

import (
	"slices"
	"sync"
)

// change is a call of Set that is yet to be made.
type change struct {
	name   string
	inputs []string
	local  bool
}

// Inbox holds the changes that queries have asked for. A query runs on goroutines of its own, and so may not touch a State.
// The zero value is empty.
type Inbox struct {
	mu      sync.Mutex
	changes []change
}

func (in *Inbox) add(c change) {
	in.mu.Lock()
	defer in.mu.Unlock()
	superseded := func(earlier change) bool { return earlier.name == c.name && earlier.local == c.local }
	in.changes = append(slices.DeleteFunc(in.changes, superseded), c)
}

func (in *Inbox) take() (changes []change) {
	in.mu.Lock()
	defer in.mu.Unlock()
	changes, in.changes = in.changes, nil
	return changes
}

// Discard forgets the changes.
func (in *Inbox) Discard() { in.take() }

// Apply makes the changes that wait in an inbox.
func (s *State) Apply(in *Inbox) error {
	for _, c := range in.take() {
		if err := s.Set(c.name, c.inputs, c.local); err != nil {
			return err
		}
	}
	return nil
}

// Draft is one query's own copy of the settings, for current_setting and set_config. It is safe for concurrent use.
type Draft struct {
	inbox *Inbox

	mu    sync.Mutex
	state State
}

// Draft returns a copy whose changes also go to an inbox.
func (s *State) Draft(inbox *Inbox) *Draft { return &Draft{inbox: inbox, state: *s} }

// Get returns a setting's value, if it exists.
func (d *Draft) Get(name string) (string, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	current, err := d.state.Show(name)
	return current.Value, err == nil
}

// Set is State.Set, and returns the new value. allow may refuse what it does to the transaction's modes.
func (d *Draft) Set(name string, inputs []string, local bool, allow func(before, after Modes) error) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	before := d.state.Modes()
	if err := d.state.Set(name, inputs, local); err != nil {
		return "", err
	}
	if err := allow(before, d.state.Modes()); err != nil {
		return "", err
	}
	d.inbox.add(change{name, inputs, local})
	current, err := d.state.Show(name)
	return current.Value, err
}
