package exec

// Share publishes running state under a key, for the operators opened in s or in scopes within it, and returns it.
func Share[K, T any](s *Scope, key *K, state *T) *T {
	s.shared.Store(key, state)
	return state
}

// Shared returns what Share published under a key.
func Shared[T, K any](s *Scope, key *K) *T {
	for ; s != nil; s = s.parent {
		if state, found := s.shared.Load(key); found {
			return state.(*T)
		}
	}
	return nil
}
