package memory

import "testing"

func TestRefusingGrantRefusesOnlyWhatCanSpill(t *testing.T) {
	grant := NewBudget(64*MB).Admit(MB, 64*MB)
	if !grant.Spillable(KB).TryGrow(KB) {
		t.Error("an ordinary grant refused its minimum")
	}
	grant.RefuseSpillable()
	if grant.Spillable(KB).TryGrow(1) || grant.Cache(KB, func() {}).TryGrow(1) {
		t.Error("data that can spill was given memory")
	}
	if !grant.Account(0).TryGrow(MB) {
		t.Error("data that cannot spill was refused")
	}
}
