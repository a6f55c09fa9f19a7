// Package measure turns trials into rows: two sides taken in turn, the median of their ratios, and whether that meets a target.
package measure

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Spread is the median of some trials, and their range.
type Spread struct {
	Median float64 `json:"median"`
	Low    float64 `json:"low"`
	High   float64 `json:"high"`
	Trials int     `json:"trials"`
}

// SpreadOf needs at least one value.
func SpreadOf(values ...float64) Spread {
	s, n := slices.Sorted(slices.Values(values)), len(values)
	return Spread{Median: (s[(n-1)/2] + s[n/2]) / 2, Low: s[0], High: s[n-1], Trials: n}
}

// Figure is what one side came to.
type Figure struct {
	Name string `json:"name"`
	Unit string `json:"unit"`
	Spread
}

// Target bounds a row's result. The zero Target makes a row that only informs.
type Target struct {
	AtLeast float64 `json:"at_least,omitempty"`
	AtMost  float64 `json:"at_most,omitempty"`
}

// Row is one result. It is Ours divided by Against, trial by trial, or else Ours itself.
type Row struct {
	Work    string  `json:"work"`
	Ours    Figure  `json:"ours"`
	Against *Figure `json:"against,omitempty"`
	Result  Spread  `json:"result"`
	Target  Target  `json:"target,omitzero"`
	Missed  bool    `json:"missed"`
}

// judged goes by the median of a ratio. A figure that stands alone has a bound which every trial must keep.
func (r Row) judged() Row {
	low, high := r.Result.Median, r.Result.Median
	if r.Against == nil {
		low, high = r.Result.Low, r.Result.High
	}
	r.Missed = r.Target.AtLeast > 0 && low < r.Target.AtLeast || r.Target.AtMost > 0 && high > r.Target.AtMost
	return r
}

// Series is one side's trials, in the order of their rounds.
type Series struct {
	Name, Unit string
	Values     []float64
}

func (s Series) figure() Figure { return Figure{s.Name, s.Unit, SpreadOf(s.Values...)} }

// Alone is a row without a ratio.
func Alone(work string, ours Series, target Target) Row {
	return Row{Work: work, Ours: ours.figure(), Result: ours.figure().Spread, Target: target}.judged()
}

// Ratio divides each of our trials by the other side's of the same round.
func Ratio(work string, ours, against Series, target Target) Row {
	ratios := make([]float64, len(ours.Values))
	for i, value := range ours.Values {
		ratios[i] = value / against.Values[i]
	}
	return Row{Work: work, Ours: ours.figure(), Against: new(against.figure()), Result: SpreadOf(ratios...), Target: target}.judged()
}

// Side is one of the things that are compared.
type Side struct {
	Name, Unit string
	Trial      func() (float64, error)
}

// InTurn gives every side one trial in each round, and a different side goes first each time. A round before them warms up, and is dropped.
func InTurn(rounds int, sides ...Side) ([]Series, error) {
	series := make([]Series, len(sides))
	for round := range rounds + 1 {
		for turn := range sides {
			i := (round + turn) % len(sides)
			value, err := sides[i].Trial()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", sides[i].Name, err)
			}
			if round > 0 {
				series[i] = Series{sides[i].Name, sides[i].Unit, append(series[i].Values, value)}
			}
		}
	}
	return series, nil
}

// Rate calls do with each number below count, from that many workers, and returns the calls a second. It stops at the first error.
func Rate(count, workers int, do func(worker, i int) error) (float64, error) {
	var next atomic.Int64
	var failed atomic.Pointer[error]
	var running sync.WaitGroup
	start := time.Now()
	for worker := range workers {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < count && failed.Load() == nil; i = int(next.Add(1)) - 1 {
				if err := do(worker, i); err != nil {
					failed.CompareAndSwap(nil, &err)
				}
			}
		})
	}
	running.Wait()
	if err := failed.Load(); err != nil {
		return 0, *err
	}
	return float64(count) / time.Since(start).Seconds(), nil
}

// Latency calls do with each number below count, one at a time, and returns the median in milliseconds.
func Latency(count int, do func(i int) error) (float64, error) {
	took := make([]float64, count)
	for i := range took {
		start := time.Now()
		if err := do(i); err != nil {
			return 0, err
		}
		took[i] = Milliseconds(time.Since(start))
	}
	return SpreadOf(took...).Median, nil
}

// Milliseconds keeps the fraction.
func Milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
