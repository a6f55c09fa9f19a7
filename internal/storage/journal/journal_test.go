package journal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/disk/disktest"
	"github.com/saipost/saipost/internal/testrig"
)

// sample is a journal of three commits, with its bytes and mark as each commit left them.
type sample struct {
	path         string
	files, marks [4][]byte
}

var eventsAfter = [4]string{"", "0a 0b", "0a 0b 1a 1b", "0a 0b 1a 1b 2a 2b"}

func event(name string) []byte { return fmt.Appendf(nil, `{"e":%q}`, name) }

func newSample(t *testing.T) (s sample) {
	s.path = filepath.Join(t.TempDir(), "index.jsonl")
	testrig.Must(t, Create(disk.OS{}, s.path))
	j, _, err := reopen(t, disk.OS{}, s.path)
	testrig.Must(t, err)
	for i := range 3 {
		testrig.Must(t, j.Append([][]byte{event(fmt.Sprint(i, "a")), event(fmt.Sprint(i, "b"))}))
		s.files[i+1], s.marks[i+1] = testrig.Read(t, s.path), testrig.Read(t, MarkPath(s.path))
	}
	return s
}

func (s sample) lay(t *testing.T, file, mark []byte) {
	testrig.Write(t, s.path, file)
	testrig.Write(t, MarkPath(s.path), mark)
}

func reopen(t *testing.T, fsys disk.FS, path string) (*Journal, string, error) {
	j, err := Open(fsys, path)
	testrig.Must(t, err)
	t.Cleanup(func() { _ = j.Close() })
	var names []string
	_, err = j.Recover(Position{}, func(events [][]byte, _ Position) error {
		for _, e := range events {
			names = append(names, testrig.Decode[struct{ E string }](t, e).E)
		}
		return nil
	})
	return j, strings.Join(names, " "), err
}

func TestATailTornAtAnyByteIsSetAside(t *testing.T) {
	s := newSample(t)
	for size := len(s.files[2]) + 1; size < len(s.files[3]); size++ {
		torn := filepath.Join(filepath.Dir(s.path), "torn")
		testrig.Must(t, os.RemoveAll(torn))
		s.lay(t, s.files[3][:size], s.marks[2])
		j, got, err := reopen(t, disk.OS{}, s.path)
		testrig.Must(t, err)
		testrig.Equal(t, "events", got, eventsAfter[2])
		testrig.Equal(t, "copies of the tail", len(testrig.FilesHolding(t, torn, s.files[3][len(s.files[2]):size])), 1)
		testrig.Must(t, j.Append([][]byte{event("2a"), event("2b")}))
		testrig.Equal(t, "the journal after a retry", string(testrig.Read(t, s.path)), string(s.files[3]))
	}
}

func TestAnAcknowledgedCommitIsNeverTakenForATear(t *testing.T) {
	s := newSample(t)
	whole := s.files[3]
	closer := bytes.LastIndex(whole, []byte(CloserPrefix))
	for at := range whole {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 4
		for _, damaged := range [][]byte{flipped, whole[:at]} {
			s.lay(t, damaged, s.marks[3])
			_, got, err := reopen(t, disk.OS{}, s.path)
			if at >= closer { // the mark repeats the last closing line
				testrig.Must(t, err)
				testrig.Equal(t, "events", got, eventsAfter[3])
				damaged = whole
			} else {
				testrig.Refused(t, err, refusal.JournalDamaged)
			}
			testrig.Equal(t, "the file", string(testrig.Read(t, s.path)), string(damaged))
		}
	}
}

func TestDamageBeforeTheLastCommitShowsWithoutAMark(t *testing.T) {
	s := newSample(t)
	for at := range s.files[2] {
		flipped := bytes.Clone(s.files[3])
		flipped[at] ^= 4
		s.lay(t, flipped, nil)
		_, _, err := reopen(t, disk.OS{}, s.path)
		testrig.Refused(t, err, refusal.JournalDamaged)
	}
}

func TestSoundLinesInAnotherOrderBreakTheChain(t *testing.T) {
	s := newSample(t)
	lines := bytes.SplitAfter(s.files[3], []byte("\n"))
	lines[0], lines[1] = lines[1], lines[0]
	s.lay(t, bytes.Join(lines, nil), s.marks[3])
	_, _, err := reopen(t, disk.OS{}, s.path)
	testrig.Refused(t, err, refusal.JournalDamaged)
}

func TestCommitsPastTheMarkAreSyncedBeforeUse(t *testing.T) {
	s := newSample(t)
	s.lay(t, s.files[3], s.marks[1])
	var fsys disktest.FS
	synced := false
	fsys.Watch(func(op disktest.Op, path string) error {
		synced = synced || op == disktest.Sync && path == s.path
		return nil
	})
	_, got, err := reopen(t, &fsys, s.path)
	testrig.Must(t, err)
	testrig.Equal(t, "events", got, eventsAfter[3])
	testrig.Equal(t, "synced", synced, true)
}

func TestAFailedWriteCanBeRetriedAndAFailedSyncCannot(t *testing.T) {
	for failing, retries := range map[disktest.Op]bool{disktest.Write: true, disktest.Sync: false} {
		s := newSample(t)
		var fsys disktest.FS
		j, _, err := reopen(t, &fsys, s.path)
		testrig.Must(t, err)
		fsys.Watch(func(op disktest.Op, _ string) error {
			if op == failing {
				return syscall.ENOSPC
			}
			return nil
		})
		testrig.Equal(t, "the disk's error", refusal.From(j.Append([][]byte{event("lost")})).Code, refusal.DiskFull)
		fsys.Watch(nil)
		testrig.Equal(t, "a retry after a failed "+string(failing), j.Append([][]byte{event("3a")}) == nil, retries)
		if _, got, err := reopen(t, disk.OS{}, s.path); err != nil || retries && got != eventsAfter[3]+" 3a" {
			t.Fatalf("reopened with %q, %v", got, err)
		}
	}
}
