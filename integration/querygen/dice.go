package querygen

import "slices"

// dice is a source of random choices that can be simplified one at a time.
//
// Every choice is arranged so that zero is its simplest outcome. A roll is known by the state that it came from, and
// each node of a query rolls in a stream of its own, so forcing one roll to zero leaves the other nodes as they were.
type dice struct {
	state  uint64
	zeroed []uint64 // the rolls to force
	rolled []uint64 // the rolls that gave more than zero
}

// roller is dice, or what embeds them.
type roller interface {
	roll(n int) int
	chance(percent int) bool
	node() (leave func())
}

// mix is a step of SplitMix64.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// roll returns a number below n.
func (d *dice) roll(n int) int {
	d.state = mix(d.state)
	outcome := int(d.state % uint64(n))
	if outcome == 0 || slices.Contains(d.zeroed, d.state) {
		return 0
	}
	d.rolled = append(d.rolled, d.state)
	return outcome
}

func (d *dice) chance(percent int) bool { return d.roll(100) >= 100-percent }

// node starts a stream, and returns the function that goes back to the present one.
func (d *dice) node() (leave func()) {
	outer := mix(d.state)
	d.state = ^outer
	return func() { d.state = outer }
}

// when runs add, if it should, in a stream of its own: the rolls after it are the same either way.
func (d *dice) when(should bool, add func()) {
	defer d.node()()
	if should {
		add()
	}
}

func pick[T any](d roller, options ...T) T { return options[d.roll(len(options))] }

func shuffled[T any](d roller, items []T) []T {
	defer d.node()()
	items = slices.Clone(items)
	for i := range items {
		j := i + d.roll(len(items)-i)
		items[i], items[j] = items[j], items[i]
	}
	return items
}

// some returns from one to most of the items, if there are any.
func some[T any](d roller, items []T, most int) []T {
	return shuffled(d, items)[:min(len(items), 1+d.roll(most))]
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
