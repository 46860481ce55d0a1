package datetime

import "testing"

func TestISOTextAllocatesNothing(t *testing.T) {
	s, buffer := &Settings{Zone: findZone("Europe/Paris")}, make([]byte, 0, 64)
	if n := testing.AllocsPerRun(10, func() {
		const ts = 9000*microsPerDay + 1
		if back, err := ParseTimestampTZ(AppendTimestampTZ(buffer, ts, s), s); back != ts || err != nil {
			t.Fatal(back, err)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
