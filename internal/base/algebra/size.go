package algebra

// Size measures an expression as it would be if what it shares were written out at each use, which can double it at every level.
type Size struct {
	// Parts counts it with all those copies, and Chain with only the largest one of what each level shares.
	Parts, Chain int
	// Resumed says that it is computed from a column that was cut short for its size.
	Resumed bool
}

const (
	// An expression has outgrown its text if it has over manyParts, and maxGrowth times as many as its chain.
	manyParts = 500
	maxGrowth = 8
	// endlessParts keeps a count from overflowing.
	endlessParts = 1 << 40
)

// Outgrown reports whether an expression consists mostly of copies, and is large enough for that to matter. One that has done so
// before is not given as long again, since every copy is computed for every row.
func (s Size) Outgrown() bool {
	if s.Resumed {
		return s.Parts > s.Chain+s.Chain/2
	}
	return s.Parts > max(manyParts, maxGrowth*s.Chain)
}

// SizeOf measures e. columns has the sizes of the columns that would be written out in it.
func SizeOf(e *Expr, columns map[*Column]Size) Size {
	var own, longest int
	var resumed bool
	var count func(e *Expr, subject int) int
	count = func(e *Expr, subject int) int {
		own++
		switch size, isComputed := columns[e.Column]; {
		case isComputed:
			longest, resumed = max(longest, size.Chain), resumed || size.Resumed
			return size.Parts
		case e.Op == Subject:
			return subject
		case e.Op == With:
			return count(e.Args[1], count(e.Args[0], subject))
		}
		parts := 1
		for _, arg := range e.Args {
			parts = min(parts+count(arg, subject), endlessParts)
		}
		return parts
	}
	parts := count(e, 1)
	return Size{Parts: parts, Chain: own + longest, Resumed: resumed}
}

// RepeatsTooMuch reports whether a With must not be written out as its Body, because others within it would multiply.
func (e *Expr) RepeatsTooMuch() bool {
	return e.Args[0].Contains(func(e *Expr) bool { return e.Op == With }) && SizeOf(e, nil).Outgrown()
}
