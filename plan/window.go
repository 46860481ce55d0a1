package plan

import (
	"pgsmj/algebra"
	"pgsmj/pgerr"
)

func splitWindowCalls(n *algebra.Window) algebra.Node { return n }

func (p *planner) window(*algebra.Window, algebra.ColumnSet) *step {
	check(pgerr.Unsupported("window functions"))
	return nil
}
