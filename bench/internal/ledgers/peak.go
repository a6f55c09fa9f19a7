package ledgers

import (
	"sync"
	"time"

	"github.com/saipost/saipost/bench/internal/measure"
	"github.com/saipost/saipost/bench/internal/rig"
)

// peak is the most anonymous memory that a process was seen to have, in MB.
type peak float64

// watch looks 50 times a second, until stop returns.
func (p *peak) watch(pid int) (stop func()) {
	var watching sync.WaitGroup
	stopped := make(chan struct{})
	watching.Go(func() {
		for tick := time.Tick(20 * time.Millisecond); ; {
			if mb, err := rig.AnonymousMB(pid); err == nil { // it fails once the process has ended
				*p = max(*p, peak(mb))
			}
			select {
			case <-tick:
			case <-stopped:
				return
			}
		}
	})
	return func() { close(stopped); watching.Wait() }
}

// report has no row where the system does not tell.
func (p peak) report(r *rig.Run, work string) {
	if p > 0 {
		r.Report(measure.Alone(work, measure.Series{Unit: "MB", Values: []float64{float64(p)}}, measure.Target{}))
	}
}
