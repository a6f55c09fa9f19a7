package logstore

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func TestBodiesInOrderAreThoseOfBodyInAnyOrder(t *testing.T) {
	const count = 400 // of more bytes than are read ahead
	r := newRig(t)
	testrig.Must(t, r.Update(func(tx *Tx[named]) (err error) {
		for i := range count {
			err = errors.Join(err, putting(i)(tx))
		}
		return err
	}))
	r.each(7, 8, releasing)
	compare := func(v *View) error {
		inOrder := v.BodiesInOrder()
		for step, shuffled := range rand.New(rand.NewPCG(testrig.Seed(t), 1)).Perm(2 * count) {
			i := step
			if step >= count {
				i = shuffled % count
			}
			got, err := inOrder(name(i))
			testrig.Equal(t, fmt.Sprint("body ", i), shown(got, err), shown(v.Body(name(i))))
			clear(got) // it is the caller's
		}
		return nil
	}
	testrig.Must(t, r.Read(compare))
	testrig.Must(t, os.Truncate(r.path("bags/"+bagName(1)), readAhead+100))
	testrig.Must(t, r.Read(compare))
}

func shown(body []byte, err error) string { return fmt.Sprintf("%x %v", body, err) }
