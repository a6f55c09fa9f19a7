package logstore

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
)

// mirrorRetry is how long routine commits leave alone a mirror that could not be written.
const mirrorRetry = time.Minute

// mirrorFault is why the mirror lacks a commit that it should have, and since when.
type mirrorFault struct {
	err error
	at  time.Time
}

// mustMirror reports whether a commit has an event that is not routine.
func (c Config[E]) mustMirror(events [][]byte) bool {
	return slices.ContainsFunc(events, func(event []byte) bool { return !c.isRoutine(event) })
}

func (c Config[E]) isRoutine(event []byte) bool {
	if len(c.Routine) == 0 {
		return false
	}
	return bytes.HasPrefix(event, []byte(bagEventPrefix)) || isAmong(event, c.Routine)
}

// mustCopy reports whether a commit has an event that is routine, and yet needs a second copy.
func (c Config[E]) mustCopy(events [][]byte) bool {
	return slices.ContainsFunc(events, func(event []byte) bool { return isAmong(event, c.Copied) })
}

func isAmong(event []byte, names []string) bool {
	member, _, _ := bytes.Cut(bytes.TrimPrefix(event, []byte(`{"`)), []byte(`"`))
	return slices.Contains(names, string(member))
}

// mirrorCommit follows each commit, before it is acknowledged. The caller is the writer.
func (s *Store[E]) mirrorCommit(events [][]byte) {
	retry := s.behind.err != nil && time.Since(s.behind.at) >= mirrorRetry
	switch {
	case retry, s.config.mustMirror(events):
		s.mirror()
	case s.behind.err != nil, !s.config.mustCopy(events):
	case s.bags.lending, s.journal.CopyToMirror() != nil:
		s.mirror()
	}
}

// mirror brings the mirror up to the journal's end. A failure refuses nothing: an event, even one that frees a
// full disk, is better stored once than not at all. It is tried again, and Scrub reports it.
// The caller is the writer.
func (s *Store[E]) mirror() {
	if s.Damage() != nil {
		return
	}
	if s.bags.lending { // the reserve is for the journal alone
		s.journal.PostponeMirror()
		s.behind = mirrorFault{err: refusal.DiskFull.New("the disk is full")}
		return
	}
	err := s.journal.Mirror()
	if err != nil && s.behind.err == nil && !disk.Full(err) {
		s.config.Log.Warn("could not mirror the journal", "journal", s.config.name(), "error", err)
	}
	s.behind = mirrorFault{err, time.Now()}
}

// mirrorOnOpening copies what a crash, a lost mirror or a version that kept none has left out. The mirror must reach
// needed, which is past what the index's file covers and past every later commit that is mirrored or copied.
func (s *Store[E]) mirrorOnOpening(needed journal.Position) {
	if s.Damage() == nil && s.journal.Mirrored().Offset < needed.Offset {
		s.mirror()
	}
}

// checkMirror follows an audit that has found the journal sound.
func (s *Store[E]) checkMirror() error {
	sound := journal.MirrorIsSound(s.config.FS, s.config.Journal)
	return s.exclusive(func() error {
		if !sound && s.Damage() == nil {
			s.config.Log.Warn("the mirror was damaged, and is copied again", "journal", s.config.name())
			return s.journal.Remirror()
		}
		s.mirror()
		return nil
	})
}

// mirrorProblem tries once more, and returns why the mirror is still behind. The caller is the writer.
func (s *Store[E]) mirrorProblem() error {
	if s.behind.err != nil {
		s.mirror()
	}
	if s.behind.err == nil || errors.Is(s.behind.err, refusal.JournalDamaged) {
		return s.behind.err
	}
	cause := refusal.From(s.behind.err)
	return cause.Code.New("the newest lines of %s have no second copy: %s", s.config.name(), cause.Message)
}
