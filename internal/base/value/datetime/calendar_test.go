package datetime

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

var rounds = flag.Int("rounds", 1500, "how many random values to try per type and style")

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func TestCalendarMatchesGo(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 10 * *rounds {
		date := julianDay0 + random.Int64N(pick[int64](random, 3_000_000, endDate-julianDay0))
		want := time.Unix((date-unixEpochDay)*secondsPerDay, 0).UTC()
		_, isoWeek := want.ISOWeek()
		c := civilOf(date)
		got := fmt.Sprint(c.year, c.month, c.day, weekday(date), calendarField(week, date), c.date())
		if want := fmt.Sprint(want.Year(), int(want.Month()), want.Day(), int(want.Weekday()), isoWeek, date); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	if got := FromTime(time.Date(2000, 1, 1, 0, 0, 1, 0, time.UTC)); got != microsPerSecond {
		t.Errorf("a second into 2000 is %d", got)
	}
}
