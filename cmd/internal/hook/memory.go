package hook

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/text/when"
)

// memory is how far one conversation has been told: a cursor, in a file. Losing it only repeats a notice.
type memory struct{ path string }

// The files beside a memory.
const (
	lockSuffix   = ".lock"
	waiterSuffix = ".waiter"
	watchSuffix  = ".watch"
)

func (h Hook) memoryOf(session string) memory {
	name := envelope.HashOf([]byte(h.Client.Office() + "\x00" + strings.ToLower(h.Seat) + "\x00" + session)).Hex()[:32]
	return memory{filepath.Join(h.Client.Home(), "hooks", name)}
}

func (m memory) read() string {
	cursor, _ := disk.ReadFile(disk.OS{}, m.path, 256)
	return string(cursor)
}

// prepare makes no home: a mistyped one must stay empty.
func (m memory) prepare() { _ = os.Mkdir(filepath.Dir(m.path), 0o700) }

// update is one at a time, as a host runs the hooks of parallel tools at once. If it cannot remember, it still tells.
func (m memory) update(ctx context.Context, tell func(told string) (string, error)) error {
	m.prepare()
	lock := flock.New(m.path + lockSuffix)
	if locked, _ := lock.TryLockContext(ctx, 2*time.Millisecond); locked {
		defer func() { _ = lock.Unlock() }() // the lock also ends with the process
	}
	before := m.read()
	after, err := tell(before)
	if after != before {
		err = cmp.Or(err, os.WriteFile(m.path, []byte(after), 0o600))
	}
	return err
}

// claimWaiter reports false if the conversation has a waiter already.
func (m memory) claimWaiter() (release func(), claimed bool) {
	m.prepare()
	lock := flock.New(m.path + waiterSuffix)
	claimed, _ = lock.TryLock()
	return func() { _ = lock.Unlock() }, claimed
}

func (m memory) hasWaiter() bool {
	_, err := os.Stat(m.path + waiterSuffix)
	return err == nil
}

// end forgets the conversation, which also ends its waiter.
func (m memory) end() (err error) {
	for _, suffix := range []string{"", lockSuffix, waiterSuffix, watchSuffix} {
		err = cmp.Or(err, disk.IgnoreMissing(os.Remove(m.path+suffix)))
	}
	return err
}

// prune forgets the conversations whose hosts never said that they had ended.
func (m memory) prune() {
	files, _ := os.ReadDir(filepath.Dir(m.path))
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > 30*when.Day && !strings.HasPrefix(file.Name(), filepath.Base(m.path)) {
			_ = os.Remove(filepath.Join(filepath.Dir(m.path), file.Name())) // the next start tries again
		}
	}
}
