package logstore

import (
	"os"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk/disktest"
	"github.com/saipost/saipost/internal/testrig"
)

func faultyUpdate(tx *Tx[named]) error {
	var place *Place
	if err := putting(9)(tx); err != nil {
		return err
	}
	return tx.Emit(named{Name: name(int(place.Bag))})
}

func TestABugIsNotTakenForADamagedIndex(t *testing.T) {
	logged := testrig.DefaultLog(t)
	r := newRig(t)
	r.each(0, 1, putting)
	before, err := os.Stat(r.config.Index)
	testrig.Must(t, err)

	runs := 0
	err = r.Read(func(*View) error {
		runs++
		panic("in a read")
	})
	testrig.Refused(t, err, refusal.Internal)
	testrig.Equal(t, "runs of the read", runs, 1)

	errs := r.UpdateEach(putting(1), faultyUpdate, putting(2))
	testrig.Must(t, errs[0])
	testrig.Refused(t, errs[1], refusal.Internal)
	testrig.Must(t, errs[2])
	testrig.Equal(t, "what the faulty update put is held", r.holds(9), false)
	testrig.Equal(t, "the log names it", strings.Contains(logged(), "logstore.faultyUpdate"), true)

	after, err := os.Stat(r.config.Index)
	testrig.Must(t, err)
	testrig.Equal(t, "the index is the same file", os.SameFile(before, after), true)
	r.expect(0, 3)
}

func TestABugInTheMiddleOfACommitLeavesTheStoreConsistent(t *testing.T) {
	testrig.DefaultLog(t)
	for _, file := range []string{".bag", "log.jsonl", "log.mark"} {
		r := newRig(t)
		r.each(0, 1, putting)
		r.fs.Watch(func(op disktest.Op, path string) error {
			if op == disktest.Write && strings.HasSuffix(path, file) {
				panic("in a commit")
			}
			return nil
		})
		testrig.Refused(t, r.Update(putting(1)), refusal.Internal)
		r.fs.Watch(nil)
		testrig.Equal(t, "held after a panic at "+file, r.holds(1), file == "log.mark")
		r.each(2, 3, putting)
		_, rebuilt, err := r.Check(t.Context(), false)
		testrig.Must(t, err)
		testrig.Equal(t, "the index was wrong", rebuilt, false)
	}
}
