package logstore

import (
	"github.com/saipost/saipost/internal/storage/derived"
	"github.com/saipost/saipost/internal/storage/journal"
)

// openInMemory folds the whole journal into an index without a file, so that a full disk can be read and swept.
func (s *Store[E]) openInMemory() error {
	if s.index != nil {
		_ = s.index.Close() // it is being thrown away
	}
	s.index, s.unflushed = derived.Scratch(), 0
	return s.recoverJournal(func(events [][]byte, end journal.Position) error { return s.fold(s.index, events, end) })
}
