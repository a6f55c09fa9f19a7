package repair

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
	"github.com/saipost/saipost/internal/testrig"
)

// mirrored is a journal of five commits of two events each. Its mirror has the first three.
type mirrored struct {
	*testing.T
	path   string
	events []string
	bytes  []byte
}

const mirroredEvents = 6

func newMirrored(t *testing.T) mirrored {
	m := mirrored{T: t, path: filepath.Join(t.TempDir(), "log.jsonl")}
	testrig.Must(t, journal.Create(disk.OS{}, m.path))
	j, err := m.open()
	testrig.Must(t, err)
	for n := 0; n < 10; n += 2 {
		pair := [][]byte{fmt.Appendf(nil, `{"n":%d}`, n), fmt.Appendf(nil, `{"n":%d}`, n+1)}
		testrig.Must(t, j.Append(pair))
		m.events = append(m.events, string(pair[0]), string(pair[1]))
		if len(m.events) <= mirroredEvents {
			testrig.Must(t, j.Mirror())
		}
	}
	m.bytes = testrig.Read(t, m.path)
	return m
}

func (m mirrored) open() (*journal.Journal, error) {
	j, err := journal.Open(disk.OS{}, m.path)
	testrig.Must(m, err)
	m.Cleanup(func() { _ = j.Close() })
	_, err = j.Recover(journal.Position{}, func([][]byte, journal.Position) error { return nil })
	return j, err
}

// salvage returns the events that are left, and whether a loss may have taken one that was to be mirrored.
func (m mirrored) salvage() (events []string, unknown bool) {
	testrig.Must(m, ReadStretches(disk.OS{}, m.path, 0, func(s Stretch) error {
		for _, event := range s.Events {
			events = append(events, string(event))
		}
		unknown = unknown || s.Lossy && !s.Routine
		return nil
	}))
	return events, unknown
}

func TestNoRunOfDamageTakesAMirroredEvent(t *testing.T) {
	m := newMirrored(t)
	for at := 0; at < len(m.bytes); at += testrig.Scale(7, 1) {
		for _, size := range []int{2, 40, 200, len(m.bytes)} {
			end := min(at+size, len(m.bytes))
			zeroed := bytes.Clone(m.bytes)
			clear(zeroed[at:end])
			for how, damaged := range map[string][]byte{"zeroed": zeroed, "cut out": slices.Concat(m.bytes[:at], m.bytes[end:])} {
				testrig.Write(t, m.path, damaged)
				events, unknown := m.salvage()
				kept := len(events) >= mirroredEvents && slices.Equal(events[:mirroredEvents], m.events[:mirroredEvents])
				once := slices.IsSorted(events) && len(slices.Compact(slices.Clone(events))) == len(events)
				if !kept || !once || unknown {
					t.Fatalf("with bytes %d to %d %s: unknown=%t, and the events are %v", at, end, how, unknown, events)
				}
			}
		}
	}
}

func TestAMirrorThatIsNotCompleteVouchesForNothing(t *testing.T) {
	for name, harm := range map[string]func(m mirrored){
		"missing": func(m mirrored) { testrig.Must(m, os.Remove(journal.MirrorPath(m.path))) },
		"behind":  func(m mirrored) { journal.Unwritable(disk.OS{}, m.path, nil).PostponeMirror() },
		"not kept by the last writer": func(m mirrored) {
			j, err := m.open()
			testrig.Must(m, err)
			mark := testrig.Read(m, journal.MarkPath(m.path))
			copy(mark[len(mark)/2:], j.Mirrored().Encode())
			testrig.Write(m, journal.MarkPath(m.path), mark)
		},
		"cut at the end of a commit": func(m mirrored) {
			testrig.Must(m, os.Truncate(journal.MirrorPath(m.path), int64(bytes.Index(m.bytes, []byte(`{"n":4`)))))
		},
	} {
		m := newMirrored(t)
		harm(m)
		testrig.Write(t, m.path, bytes.Replace(m.bytes, []byte(`{"n":8`), []byte("xxxxxx"), 1))
		_, unknown := m.salvage()
		testrig.Equal(t, "the loss is unknown if the mirror is "+name, unknown, true)
	}
}

func TestAMirrorShowsALossThatTheMarkCannot(t *testing.T) {
	m := newMirrored(t)
	start, _, _ := bytes.Cut(m.bytes, []byte(`{"n":5`))
	testrig.Write(t, m.path, start)
	testrig.Write(t, journal.MarkPath(m.path), nil)
	_, err := m.open()
	testrig.Refused(t, err, refusal.JournalDamaged)
	_, err = journal.Peek(disk.OS{}, m.path, func([][]byte, journal.Position, int64) error { return nil })
	testrig.Refused(t, err, refusal.JournalDamaged)
	events, _ := m.salvage()
	testrig.Equal(t, "events", fmt.Sprint(events), fmt.Sprint(m.events[:mirroredEvents]))
}

func TestDamageIsNotCopiedToTheMirror(t *testing.T) {
	m := newMirrored(t)
	j, err := m.open()
	testrig.Must(t, err)
	testrig.Write(t, m.path, bytes.Replace(m.bytes, []byte(`{"n":2`), []byte("xxxxxx"), 1))
	testrig.Refused(t, j.Remirror(), refusal.JournalDamaged)
	testrig.Refused(t, j.Scrub(j.End(), 1<<20), refusal.JournalDamaged)
	testrig.Must(t, j.Scrub(j.End(), 300))
	events, _ := m.salvage()
	testrig.Equal(t, "events", fmt.Sprint(events), fmt.Sprint(m.events))
}

func TestTheMirrorOfAnotherHistoryIsReplaced(t *testing.T) {
	m := newMirrored(t)
	other := mirrored{T: t, path: filepath.Join(t.TempDir(), "log.jsonl")}
	testrig.Must(t, journal.Create(disk.OS{}, other.path))
	j, err := other.open()
	testrig.Must(t, err)
	testrig.Must(t, j.Append([][]byte{[]byte(`{"other":1}`)}))
	testrig.Write(t, m.path, testrig.Read(t, other.path))
	testrig.Write(t, journal.MarkPath(m.path), testrig.Read(t, journal.MarkPath(other.path)))
	j, err = m.open()
	testrig.Must(t, err)
	testrig.Must(t, j.Mirror())
	testrig.Equal(t, "the mirror", string(testrig.Read(t, journal.MirrorPath(m.path))), string(testrig.Read(t, other.path)))
}
