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

func BenchmarkAppendTimestampTZ(b *testing.B) {
	for _, name := range []string{"UTC", "America/New_York"} {
		b.Run(name, func(b *testing.B) {
			s, buffer := &Settings{Zone: findZone(name)}, make([]byte, 0, 64)
			for i := int64(0); b.Loop(); i++ {
				AppendTimestampTZ(buffer, i%(1<<20)*987_654_321, s)
			}
		})
	}
}
