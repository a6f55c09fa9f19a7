package home

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// With no daemon, a seat that waits has no request open, and polls. It shows that by sharing a lock on an empty
// file, which costs nothing while it waits, and ends with its process.

func (h Home) pollPath(seat string) string {
	return filepath.Join(h.dir, "activity", "poll-"+strings.ToLower(seat))
}

// BeginPolling makes IsPolling true until end, as far as it can. The seat's name has been checked.
func (h Home) BeginPolling(seat string) (end func()) {
	lock := flock.New(h.pollPath(seat))
	_ = lock.RLock() // without it, the seat only seems active
	return func() { _ = lock.Close() }
}

// probing keeps one look at a lock from taking another for a waiter. The home's lock keeps other processes out.
var probing sync.Mutex

// IsPolling reports whether any process waits as the seat without a daemon.
func (h Home) IsPolling(seat string) bool {
	probing.Lock()
	defer probing.Unlock()
	lock := flock.New(h.pollPath(seat), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }() // nothing was written
	free, err := lock.TryLock()
	return err == nil && !free
}
