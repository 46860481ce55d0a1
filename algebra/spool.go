package algebra

// Definition names rows that are computed once and read in several places.
type Definition struct {
	Name string
}
