package logstore

import (
	"bytes"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk/disktest"
	"github.com/saipost/saipost/internal/testrig"
)

// newMirroringRig has a store in which no event is routine.
func newMirroringRig(t *testing.T) *rig {
	r := newRig(t)
	r.reopen(func() { r.routine = nil })
	return r
}

func (r *rig) mustBeMirrored() {
	r.t.Helper()
	same := bytes.Equal(testrig.Read(r.t, r.path("log.mirror")), testrig.Read(r.t, r.config.Journal))
	testrig.Equal(r.t, "the mirror has the whole journal", same, true)
}

func TestACommitThatIsNotRoutineIsSyncedTwice(t *testing.T) {
	r := newMirroringRig(t)
	r.each(0, 1, putting)
	ops := r.record()
	r.each(0, 1, releasing)
	testrig.Equal(t, "operations", strings.Join(*ops, ", "),
		"write log.jsonl, sync log.jsonl, write log.mark, write log.mirror, sync log.mirror, write log.mirror.mark")
}

func TestACommitThatIsCopiedReachesTheMirrorWithNoSync(t *testing.T) {
	r := newMirroringRig(t)
	r.each(0, 3, putting)
	r.config.Routine, r.config.Copied = []string{"name"}, []string{"name"}
	ops := r.record()
	r.each(0, 1, releasing)
	testrig.Equal(t, "operations", strings.Join(*ops, ", "), "write log.jsonl, sync log.jsonl, write log.mark, write log.mirror")
	r.each(1, 2, releasing)
	r.mustBeMirrored()

	testrig.Must(t, os.Truncate(r.path("log.mirror"), 10))
	r.each(2, 3, releasing)
	r.mustBeMirrored()
}

func TestAMirrorThatCannotBeWrittenIsReportedAndCatchesUp(t *testing.T) {
	r := newMirroringRig(t)
	r.each(0, 1, putting)
	r.fs.Watch(func(op disktest.Op, path string) error {
		if op == disktest.Sync && strings.HasSuffix(path, ".mirror") {
			return syscall.EIO
		}
		return nil
	})
	r.each(0, 1, releasing)
	testrig.Refused(t, r.Scrub(t.Context()), refusal.StorageFailed)
	r.fs.Watch(nil)
	testrig.Must(t, r.Scrub(t.Context()))
	r.mustBeMirrored()
}

func TestALostOrDamagedMirrorIsMadeAgain(t *testing.T) {
	r := newMirroringRig(t)
	r.each(0, 3, putting)
	r.reopen(func() { testrig.Must(t, os.Remove(r.path("log.mirror"))) })
	r.mustBeMirrored()

	mirror := testrig.Read(t, r.path("log.mirror"))
	clear(mirror[10:50])
	testrig.Write(t, r.path("log.mirror"), mirror)
	r.expect(0, 3) // which audits
	r.mustBeMirrored()
}
