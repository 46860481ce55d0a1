package plan

// needs is the memory that a plan, or what has been built of it, runs in.
type needs struct {
	// Minimum is what it is sure to be able to run in, and Holders how many of its operators could use more.
	Minimum int64
	Holders int
	// Deferrable is the part of Minimum that goes unused unless it meets more rows than are expected.
	Deferrable int64
}

// plus adds what other needs beyond base.
func (n needs) plus(other, base needs) needs {
	return needs{n.Minimum + other.Minimum - base.Minimum, n.Holders + other.Holders - base.Holders, n.Deferrable + other.Deferrable - base.Deferrable}
}

// atLeast returns what is enough for either.
func (n needs) atLeast(other needs) needs {
	minimum, firm := max(n.Minimum, other.Minimum), max(n.Minimum-n.Deferrable, other.Minimum-other.Deferrable)
	return needs{minimum, max(n.Holders, other.Holders), minimum - firm}
}

// atMost returns the needs of whichever has the smaller minimum.
func (n needs) atMost(other needs) needs {
	if other.Minimum < n.Minimum {
		return other
	}
	return n
}
