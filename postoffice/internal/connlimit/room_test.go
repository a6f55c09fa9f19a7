package connlimit

import (
	"fmt"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/saipost/saipost/internal/testrig"
)

func TestTheNewestAndTheOldestClaimTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, served := newRoom(new(sync.Mutex), 1), make(chan int)
		var conns []*Conn
		for n := range 6 {
			c := &Conn{state: working}
			conns = append(conns, c)
			go func() {
				if r.take(c, 1) {
					served <- n
				}
			}()
			synctest.Wait()
		}
		var order []int
		for range conns {
			n := <-served
			order = append(order, n)
			r.mu.Lock()
			r.release(conns[n])
			r.grant()
			r.mu.Unlock()
		}
		testrig.Equal(t, "the order", fmt.Sprint(order), "[0 1 5 2 4 3]")
	})
}
