package regex

// program is a nondeterministic automaton. It starts at its first instruction, and has matched when it passes the last.
type program []instruction

// instruction consumes a character of a set, tests an assertion, or with neither goes on at two places at once.
type instruction struct {
	set         *charSet
	assertion   *node
	next, other int
}

// compile returns the program for a stretch of a pattern. A back reference there matches all that its group could.
func compile(items []*node) program {
	c := compiler{program: program{}}
	c.sequence(items)
	return c.program
}

type compiler struct {
	program program
	// referring is set within a back reference, where the group's assertions do not apply.
	referring bool
}

// add appends an instruction that goes on to the next, and returns its place.
func (c *compiler) add(in instruction) int {
	at := len(c.program)
	in.next, in.other = at+1, at+1
	c.program = append(c.program, in)
	return at
}

// jump appends an instruction that only goes to a place.
func (c *compiler) jump(to int) { c.program = append(c.program, instruction{next: to, other: to}) }

func (c *compiler) sequence(items []*node) {
	for _, item := range items {
		c.repeated(item)
	}
}

func (c *compiler) repeated(item *node) {
	for range item.repeat.min {
		c.unit(item)
	}
	if item.repeat.max == unbounded {
		fork := c.add(instruction{})
		c.unit(item)
		c.jump(fork)
		c.program[fork].other = len(c.program)
		return
	}
	var forks []int
	for range item.repeat.max - item.repeat.min {
		forks = append(forks, c.add(instruction{}))
		c.unit(item)
	}
	for _, fork := range forks {
		c.program[fork].other = len(c.program)
	}
}

func (c *compiler) unit(item *node) {
	switch {
	case item.set != nil:
		c.add(instruction{set: item.set})
	case item.refersTo != nil:
		outer := c.referring
		c.referring = true
		c.choice(item.refersTo.branches)
		c.referring = outer
	case item.branches != nil:
		c.choice(item.branches)
	case !c.referring:
		c.add(instruction{assertion: item})
	}
}

func (c *compiler) choice(branches [][]*node) {
	var exits []int
	for _, branch := range branches[:len(branches)-1] {
		fork := c.add(instruction{})
		c.sequence(branch)
		exits = append(exits, c.add(instruction{}))
		c.program[fork].other = len(c.program)
	}
	c.sequence(branches[len(branches)-1])
	for _, exit := range exits {
		c.program[exit].next, c.program[exit].other = len(c.program), len(c.program)
	}
}

// programSize returns a bound on the instructions for some items and their lookarounds, which is at most unbounded.
func programSize(items []*node) (total int) {
	for _, item := range items {
		copies := item.repeat.max
		if copies == unbounded {
			copies = item.repeat.min + 1
		}
		total = min(total+copies*(item.unitSize()+2), unbounded)
	}
	return total
}

// unitSize is programSize for one repetition. It is kept, since references to references would have it worked out very often.
func (n *node) unitSize() int {
	switch {
	case n.size > 0:
	case n.refersTo != nil:
		n.size = n.refersTo.unitSize()
	case n.sought != nil:
		n.size = n.sought.unitSize()
	default:
		n.size = 1
		for _, branch := range n.branches {
			n.size = min(n.size+programSize(branch)+2, unbounded)
		}
	}
	return n.size
}
