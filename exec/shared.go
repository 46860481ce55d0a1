package exec

// Share publishes running state under the operator that will look for it, and returns it. An operator calls it before
// opening its inputs, to reach one beneath it.
func Share[T any](s *Scope, key Operator, state *T) *T {
	s.shared.Store(key, state)
	return state
}

// Shared returns what Share published for an operator, in s or a scope around it.
func Shared[T any](s *Scope, key Operator) *T {
	for ; s != nil; s = s.parent {
		if state, found := s.shared.Load(key); found {
			return state.(*T)
		}
	}
	return nil
}
