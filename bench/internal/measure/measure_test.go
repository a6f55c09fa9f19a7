package measure

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

func TestSidesTakeTurnsAndTheFirstRoundIsDropped(t *testing.T) {
	var order string
	side := func(name string) Side {
		return Side{Name: name, Trial: func() (float64, error) { order += name; return float64(len(order)), nil }}
	}
	series, err := InTurn(2, side("a"), side("b"))
	if err != nil || order != "abbaab" || !slices.Equal(series[0].Values, []float64{4, 5}) || !slices.Equal(series[1].Values, []float64{3, 6}) {
		t.Fatalf("the order was %s, and the series %v, %v", order, series, err)
	}
}

func TestARatioIsTheMedianOfRoundsAndIsJudgedByIt(t *testing.T) {
	ours, against := Series{Values: []float64{1, 10, 30}}, Series{Values: []float64{2, 20, 10}}
	for target, missed := range map[Target]bool{{}: false, {AtLeast: 0.5}: false, {AtLeast: 0.6}: true, {AtMost: 0.5}: false, {AtMost: 0.4}: true} {
		row := Ratio("work", ours, against, target)
		if row.Result != (Spread{Median: 0.5, Low: 0.5, High: 3, Trials: 3}) || row.Missed != missed || strings.Contains(row.String(), "missed") != missed {
			t.Errorf("against %+v: %+v, shown as %s", target, row, row)
		}
	}
}

func TestOneTrialOverACeilingMissesIt(t *testing.T) {
	if peaks := (Series{Values: []float64{1, 2, 9}}); !Alone("work", peaks, Target{AtMost: 8}).Missed || Alone("work", peaks, Target{AtMost: 9}).Missed {
		t.Fatal("a ceiling is not judged by the highest trial")
	}
}

func TestARateDoesAllOfItsWorkOrFails(t *testing.T) {
	var sum atomic.Int64
	if _, err := Rate(100, 7, func(_, i int) error { sum.Add(int64(i) + 1); return nil }); err != nil || sum.Load() != 5050 {
		t.Fatalf("the calls sum to %d, %v", sum.Load(), err)
	}
	refused := errors.New("refused")
	if _, err := Rate(100, 7, func(int, int) error { return refused }); !errors.Is(err, refused) {
		t.Fatalf("a failed call gave %v", err)
	}
}
