package settings

// Modes are a transaction's characteristics. They are settings too, but ones that each transaction takes afresh.
type Modes struct {
	Isolation            string
	ReadOnly, Deferrable bool
}

// OneSnapshot reports whether all of the transaction's statements must see the same data.
func (m Modes) OneSnapshot() bool {
	return m.Isolation == repeatableRead || m.Isolation == serializable
}

// Modes returns the current transaction's characteristics.
func (s *State) Modes() Modes { return s.now.current.modes(isolation, readOnly, deferrable) }

// DefaultModes returns the characteristics that a new transaction takes.
func (s *State) DefaultModes() Modes {
	return s.now.current.modes(defaultIsolation, defaultReadOnly, defaultDeferrable)
}

// SetModes changes the characteristics until the transaction ends.
func (s *State) SetModes(m Modes) { s.now.current = s.now.current.withModes(m) }

// IsDeferrable reports whether name is the setting behind SET TRANSACTION DEFERRABLE.
func IsDeferrable(name string) bool { return lookup(name, nil) == deferrable }

func (l *layer) modes(isolation, readOnly, deferrable *setting) Modes {
	return Modes{l.get(isolation).text, l.get(readOnly).text == on, l.get(deferrable).text == on}
}

func (l *layer) withModes(m Modes) *layer {
	if m == l.modes(isolation, readOnly, deferrable) {
		return l
	}
	return l.with(isolation, value{text: m.Isolation}).
		with(readOnly, value{text: onOff(m.ReadOnly)}).
		with(deferrable, value{text: onOff(m.Deferrable)})
}
