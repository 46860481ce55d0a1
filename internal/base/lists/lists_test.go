package lists

import (
	"slices"
	"strconv"
	"testing"
)

func TestOperationsKeepOrderAndLeaveTheirInput(t *testing.T) {
	items := []int{3, 4, 5, 6}
	isEven := func(n int) bool { return n%2 == 0 }
	if got := Map(items, strconv.Itoa); !slices.Equal(got, []string{"3", "4", "5", "6"}) {
		t.Errorf("Map gave %q", got)
	}
	if got := Filter(items, isEven); !slices.Equal(got, []int{4, 6}) {
		t.Errorf("Filter gave %v", got)
	}
	if first, none := Find(items, isEven), Find(items[:1], isEven); first != 4 || none != 0 {
		t.Errorf("Find gave %d and %d, want 4 and 0", first, none)
	}
	if !slices.Equal(items, []int{3, 4, 5, 6}) {
		t.Errorf("the input became %v", items)
	}
}
