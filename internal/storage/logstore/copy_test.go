package logstore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/saipost/saipost/internal/storage/disk/disktest"
	"github.com/saipost/saipost/internal/testrig"
)

// copy returns a store made of a copy of r, and calls meanwhile after the cut, before any bag is read.
func (r *rig) copy(meanwhile func()) (*rig, Copied) {
	to := &rig{t: r.t, dir: r.t.TempDir(), fs: new(disktest.FS)}
	testrig.Must(r.t, os.Mkdir(to.path("bags"), 0o700))
	copied, err := Copy(r.t.Context(), r.config, func(path string, size int64, content io.Reader) error {
		if path == r.config.Journal {
			meanwhile()
		}
		data, err := io.ReadAll(content)
		testrig.Equal(r.t, "size of "+path, int64(len(data)), size)
		testrig.Write(r.t, to.path(strings.TrimPrefix(path, r.dir)), data)
		return err
	})
	testrig.Must(r.t, err)
	to.open()
	r.t.Cleanup(func() { _ = to.Close() })
	return to, copied
}

func TestACopyIsOneCommitWhateverHappensMeanwhile(t *testing.T) {
	r := newRig(t)
	r.each(0, 10, putting)
	r.each(0, 2, releasing) // and not yet erased
	to, copied := r.copy(func() {
		r.each(10, 12, putting)
		r.each(2, 9, releasing)
		testrig.Must(t, errors.Join(r.Erase(t.Context())...))
		impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		testrig.Equal(t, "EraseNow waits", errors.Is(errors.Join(r.EraseNow(impatient)...), context.DeadlineExceeded), true)
	})
	testrig.Equal(t, "commits", copied.Commits, 12)
	testrig.Equal(t, "copies of a released body", len(testrig.FilesHolding(t, to.dir, body(1))), 0)
	testrig.Must(t, errors.Join(append(to.Erase(t.Context()), r.EraseNow(t.Context())...)...))
	to.expect(2, 10)
	testrig.Equal(t, "holds a later body", to.holds(10), false)
	r.expect(9, 12)
}

func TestACopyLeavesOutAnUnfinishedCommitAndNamesAShortBag(t *testing.T) {
	r := newRig(t)
	r.each(0, 3, putting)
	testrig.Write(t, r.config.Journal, append(testrig.Read(t, r.config.Journal), `{"name":"half`...))
	testrig.Must(t, os.Truncate(r.bags.path(1), int64(2*len(body(0))+5)))
	to, copied := r.copy(func() {})
	testrig.Equal(t, "short", strings.Join(copied.Short, " "), r.bags.path(1))
	testrig.Equal(t, "torn", bytes.Contains(testrig.Read(t, to.config.Journal), []byte("half")), false)
	testrig.Equal(t, "holds what was there", to.holds(1), true)
}

func TestAFullDiskIsUnhealthy(t *testing.T) {
	r := newRig(t)
	testrig.Must(t, r.Health(t.Context()))
	r.fs.Watch(func(op disktest.Op, path string) error {
		if op == disktest.Write && filepath.Dir(path) == r.dir {
			return syscall.ENOSPC
		}
		return nil
	})
	testrig.Equal(t, "the cause", errors.Is(r.Health(t.Context()), syscall.ENOSPC), true)
}
