package home

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/saipost/saipost/envelope"
)

// BeginReading reports false if a live process with this home is between BeginReading and end for the message.
// Unlike a hold, its lock needs no renewal, and so lasts while that process is suspended.
// In a home that cannot be written it reports true, as mail must be read there too.
func (h Home) BeginReading(id envelope.Hash) (end func(), free bool) {
	path := filepath.Join(h.dir, "activity", "read-"+id.Hex())
	_ = os.Mkdir(filepath.Dir(path), 0o700) // it is nearly always there
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if !locked {
		return func() {}, err != nil
	}
	return func() {
		_ = lock.Close()    // nothing was written
		_ = os.Remove(path) // an empty file that is left means nothing
	}, true
}
