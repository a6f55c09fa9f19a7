package file

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// maxHoldsFile is above what the most holds of one seat take.
const maxHoldsFile = 4 << 20

// holds keeps a seat's holds in one file, unsynced and outside the journal, for whoever opens the store next.
type holds struct {
	fs  disk.FS
	dir string

	mu     sync.Mutex
	bySeat map[string][]store.MailHold
}

func (h *holds) path(seat string) string { return filepath.Join(h.dir, "holds-"+seat) }

// of reads a seat's file once, as nobody else writes it while the store is open. The caller has mu.
func (h *holds) of(seat string) []store.MailHold {
	held, known := h.bySeat[seat]
	if !known {
		data, _ := disk.ReadFile(h.fs, h.path(seat), maxHoldsFile)
		if json.Unmarshal(data, &held) != nil { // missing or torn reads as none
			held = nil
		}
		h.bySeat[seat] = held
	}
	return slices.Clone(held)
}

func (h *holds) MailHolds(_ context.Context, seat string) ([]store.MailHold, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.of(seat), nil
}

// ChangeMailHolds does not fail if the file cannot be written, as mail must be read on a full disk too.
func (h *holds) ChangeMailHolds(_ context.Context, seat string, change func([]store.MailHold) []store.MailHold) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	held := change(h.of(seat))
	h.bySeat[seat] = held
	data, err := json.Marshal(held)
	if err != nil || disk.EnsureDir(h.fs, h.dir) != nil {
		return err
	}
	// Spaces cover what was longer. Cutting the file would have some file systems write it out at once.
	_ = disk.UseSized(h.fs, h.path(seat), os.O_WRONLY|os.O_CREATE, func(f disk.File, size int64) error {
		const mostPadding = 4 << 10
		excess := size - int64(len(data))
		if excess > mostPadding {
			excess = 0
			if err := f.Truncate(int64(len(data))); err != nil {
				return err
			}
		}
		_, err := f.WriteAt(append(data, slices.Repeat([]byte(" "), int(max(0, excess)))...), 0)
		return err
	})
	return nil
}
