package logstore

import (
	"bytes"
	"syscall"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/storage/disk/disktest"
	"github.com/saipost/saipost/internal/storage/repair"
	"github.com/saipost/saipost/internal/testrig"
)

func TestARepairThatIsStoppedAnywhereIsDoneOrNotBegun(t *testing.T) {
	for nth, stopped := 0, true; stopped; nth++ {
		r := newRig(t)
		r.each(0, 4, putting)
		damaged := bytes.Replace(testrig.Read(t, r.config.Journal), []byte(`"n0"`), []byte("junk"), 1)
		r.reopen(func() { testrig.Write(t, r.config.Journal, damaged) })
		folder, ops := repair.Folder{FS: r.fs, Dir: t.TempDir(), Clock: time.Now}, 0
		r.fs.Watch(func(op disktest.Op, _ string) error { // as a killed process, it then tidies nothing up
			if op.Changes() {
				ops++
			}
			if ops > nth {
				return syscall.EIO
			}
			return nil
		})
		_ = r.Repair(t.Context(), r.Damage(), folder)
		stopped = ops > nth
		if r.reopen(func() { r.fs.Watch(nil) }); r.Damage() != nil {
			testrig.Equal(t, "the journal is untouched", bytes.Equal(testrig.Read(t, r.config.Journal), damaged), true)
			testrig.Must(t, r.Repair(t.Context(), r.Damage(), folder))
		}
		r.erase()
		r.expect(1, 4)
		records, err := folder.Records()
		testrig.Must(t, err)
		testrig.Equal(t, "what was set aside", [3]int{len(records), len(testrig.FilesHolding(t, folder.Dir, damaged)), len(testrig.FilesHolding(t, folder.Dir, body(0)))}, [3]int{1, 1, 1})
	}
}
