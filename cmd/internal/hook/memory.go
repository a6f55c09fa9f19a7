package hook

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strconv"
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
	cursor, _ := disk.ReadFile(disk.OS{}, m.path, 8<<10)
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

// Gemini CLI has no event for having compressed a conversation. So we note how long its
// transcript is when it might, and look at what it has added when the next event comes.

// summaryAccepted is what Gemini CLI records after a summary. Text in a message cannot pass for it, as its quotes would be escaped.
const summaryAccepted = `"content":[{"text":"Got it. Thanks for the additional context!"}]`

// watchTranscript keeps the earliest length that has not been looked past.
func (m memory) watchTranscript(path string) {
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	m.prepare()
	if _, err := os.Stat(m.path + watchSuffix); err != nil {
		_ = os.WriteFile(m.path+watchSuffix, strconv.AppendInt(nil, info.Size(), 10), 0o600) // at worst a notice is not repeated
	}
}

// wasCompressed ends the watch, if there is one.
func (m memory) wasCompressed(path string) bool {
	length, err := disk.ReadFile(disk.OS{}, m.path+watchSuffix, 32)
	if err != nil || os.Remove(m.path+watchSuffix) != nil {
		return false
	}
	from, err := strconv.ParseInt(string(length), 10, 64)
	if err != nil {
		return false
	}
	transcript, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = transcript.Close() }()
	added, _ := io.ReadAll(io.NewSectionReader(transcript, from, maxEvent))
	return bytes.Contains(added, []byte(summaryAccepted))
}
