package ledger

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/disk"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/entry"
)

const intentPrefix = "erasing-"

// Intent is an erasure that may have been committed while the mail with the same words is
// still live. The two are in different journals, so an empty file remembers it until both are done.
type Intent struct {
	Space  string
	Target envelope.Hash
	by     string // the entry that asks for it
}

func (l *Ledger) folder() string { return filepath.Dir(l.journalPath()) }

func (i Intent) name() string {
	return intentPrefix + i.Target.Hex() + "-" + hex.EncodeToString([]byte(i.Space)) + "-" + i.by
}

// Intend returns the erasures among the entries, and notes them durably. A disk too full for that must not prevent them.
func (l *Ledger) Intend(screened promotion.Screened) (intents []Intent, err error) {
	for _, verified := range screened.Entries() {
		if e := verified.Entry(); e.Does(entry.Erase) {
			intents = append(intents, Intent{e.Space, e.Verdict.Target, verified.Signed().ID().Short()})
		}
	}
	for i := 0; i < len(intents) && err == nil; i++ {
		err = disk.Use(l.fs, filepath.Join(l.folder(), intents[i].name()), os.O_WRONLY|os.O_CREATE, func(disk.File) error { return nil })
	}
	if len(intents) > 0 && err == nil {
		err = l.fs.SyncDir(l.folder())
	}
	if disk.Full(err) {
		err = nil
	}
	return intents, disk.IgnoreMissing(err)
}

// Intents returns those that are not fulfilled. It does not open the ledger.
func (l *Ledger) Intents() (intents []Intent, err error) {
	files, err := l.fs.List(l.folder())
	for name := range files {
		if parts := strings.Split(name, "-"); len(parts) == 4 {
			target, _ := envelope.ParseHash("sha256:" + parts[1])
			space, _ := hex.DecodeString(parts[2])
			if intent := (Intent{string(space), target, parts[3]}); intent.name() == name {
				intents = append(intents, intent)
			}
		}
	}
	return intents, disk.IgnoreMissing(err)
}

// Fulfil forgets an intent. If that fails or is lost, the next opening finds nothing left to do.
func (l *Ledger) Fulfil(intent Intent) { _ = l.fs.Remove(filepath.Join(l.folder(), intent.name())) }
