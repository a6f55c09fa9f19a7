package ledger

import (
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/internal/index"
)

const (
	intentPrefix   = "erasing-"
	abandonedAfter = time.Minute
)

// Intent is an erasure that may have been committed while the mail with the same words is
// still live. The two are in different journals, so its name is kept until both are done.
type Intent struct {
	Space  string
	Target envelope.Hash
	by     string // the entry that asks for it
}

func intentOf(e promotion.Entry, id envelope.Hash) Intent {
	return Intent{e.Space, e.Verdict.Target, id.Short()}
}

func (i Intent) name() string {
	return intentPrefix + i.Target.Hex() + "-" + hex.EncodeToString([]byte(i.Space)) + "-" + i.by
}

// Intend returns the erasures among the entries, and notes them durably. A disk too full for that must not prevent them.
func (l *Ledger) Intend(screened promotion.Screened) (intents []Intent, err error) {
	for _, verified := range screened.Entries() {
		if e := verified.Entry(); e.Does(promotion.Erase) {
			intents = append(intents, intentOf(e, verified.ID()))
		}
	}
	return intents, l.intend(intents)
}

func (l *Ledger) intend(intents []Intent) error {
	if len(intents) == 0 {
		return nil
	}
	return l.backend.Intend(index.Map(intents, Intent.name))
}

// Intents returns those that are not fulfilled. It does not open the ledger.
// In a Database it leaves out those under a minute old, whose entries may still be on their way.
func (l *Ledger) Intents() (intents []Intent, err error) {
	names, err := l.backend.Intents(abandonedAfter)
	for _, name := range names {
		if parts := strings.Split(name, "-"); len(parts) == 4 {
			target, _ := envelope.ParseHash("sha256:" + parts[1])
			space, _ := hex.DecodeString(parts[2])
			if intent := (Intent{string(space), target, parts[3]}); intent.name() == name {
				intents = append(intents, intent)
			}
		}
	}
	return intents, err
}

// Fulfil forgets an intent. If that fails or is lost, whoever lists it next finds nothing left to do.
func (l *Ledger) Fulfil(intent Intent) { _ = l.backend.Fulfil(intent.name()) }

// intentList keeps the names of intents.
type intentList interface {
	// Intend adds names, durably.
	Intend(names []string) error
	// Intents may leave out those that were added less than age ago.
	Intents(age time.Duration) ([]string, error)
	Fulfil(name string) error
}

// intentFiles keeps each name as an empty file.
type intentFiles struct {
	fs  disk.FS
	dir string
}

func (f intentFiles) Intend(names []string) (err error) {
	for i := 0; i < len(names) && err == nil; i++ {
		err = disk.Use(f.fs, filepath.Join(f.dir, names[i]), os.O_WRONLY|os.O_CREATE, func(disk.File) error { return nil })
	}
	if err == nil {
		err = f.fs.SyncDir(f.dir)
	}
	if disk.Full(err) {
		return nil
	}
	return disk.IgnoreMissing(err)
}

func (f intentFiles) Intents(time.Duration) ([]string, error) {
	files, err := f.fs.List(f.dir)
	return slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return !strings.HasPrefix(name, intentPrefix) }), disk.IgnoreMissing(err)
}

func (f intentFiles) Fulfil(name string) error { return f.fs.Remove(filepath.Join(f.dir, name)) }
