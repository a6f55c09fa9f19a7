package repair

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/storage/journal"
	"github.com/saipost/saipost/internal/testrig"
)

// sample is a journal of three commits, with its bytes and mark as each commit left them.
type sample struct {
	path         string
	files, marks [4][]byte
}

func event(name string) []byte { return fmt.Appendf(nil, `{"e":%q}`, name) }

func newSample(t *testing.T) sample {
	s := sample{path: filepath.Join(t.TempDir(), "index.jsonl")}
	testrig.Must(t, journal.Create(disk.OS{}, s.path))
	j, err := mirrored{T: t, path: s.path}.open()
	testrig.Must(t, err)
	for i := range 3 {
		testrig.Must(t, j.Append([][]byte{event(fmt.Sprint(i, "a")), event(fmt.Sprint(i, "b"))}))
		s.files[i+1], s.marks[i+1] = testrig.Read(t, s.path), testrig.Read(t, journal.MarkPath(s.path))
	}
	return s
}

// salvaged returns the names of the events that are left, and the worst that was found.
func salvaged(t *testing.T, path string) (names, worst string) {
	var all []string
	testrig.Must(t, ReadStretches(disk.OS{}, path, 0, func(s Stretch) error {
		for _, e := range s.Events {
			all = append(all, strings.Trim(string(e), `{"e:}`))
		}
		if s.Lossy {
			worst = "lossy"
		} else if len(s.Corrupt) > 0 && worst == "" {
			worst = "corrected"
		}
		return nil
	}))
	return strings.Join(all, " "), worst
}

func TestAnyOneCorruptByteIsCorrected(t *testing.T) {
	s := newSample(t)
	for at, was := range s.files[3] {
		for _, now := range []byte{was ^ 1<<(at%8), 0, '\n', 0xff} {
			if now != was {
				testrig.Write(t, s.path, append(append(bytes.Clone(s.files[3][:at]), now), s.files[3][at+1:]...))
				names, worst := salvaged(t, s.path)
				testrig.Equal(t, "what is left", names+", "+worst, "0a 0b 1a 1b 2a 2b, corrected")
			}
		}
	}
}

func TestALossIsNeverSilentAndSparesOtherLines(t *testing.T) {
	s := newSample(t)
	whole := s.files[3]
	for name, c := range map[string]struct {
		file, mark []byte
		want       string
	}{
		"a line is junk":          {bytes.Replace(whole, []byte(`"1a"`), []byte("junk"), 1), s.marks[3], "0a 0b 1b 2a 2b, lossy"},
		"a commit is gone":        {append(bytes.Clone(s.files[1]), whole[len(s.files[2]):]...), s.marks[3], "0a 0b 2a 2b, lossy"},
		"the end is gone":         {s.files[2], s.marks[3], "0a 0b 1a 1b, lossy"},
		"all is gone":             {nil, s.marks[3], ", lossy"},
		"the last closer is gone": {whole[:bytes.LastIndex(whole, []byte(journal.CloserPrefix))], s.marks[3], "0a 0b 1a 1b 2a 2b, corrected"},
		"the end is torn":         {whole[:len(whole)-9], s.marks[2], "0a 0b 1a 1b, "},
	} {
		testrig.Write(t, s.path, c.file)
		testrig.Write(t, journal.MarkPath(s.path), c.mark)
		names, worst := salvaged(t, s.path)
		testrig.Equal(t, name, names+", "+worst, c.want)
	}
}

// FuzzJournal holds the strict reader and the salvage to each other.
func FuzzJournal(f *testing.F) {
	var whole []byte
	var end journal.Position
	for _, name := range []string{"a", "b", "c"} {
		lines := journal.AppendLines(nil, [][]byte{event(name)})
		end = end.After(lines)
		whole = append(append(whole, lines...), end.Closer()...)
	}
	f.Add(uint16(0), uint16(0), []byte{})
	f.Add(uint16(130), uint16(20), []byte("\n{\"commit\":9,"))
	path := filepath.Join(f.TempDir(), "index.jsonl")
	testrig.Write(f, journal.MarkPath(path), end.Encode())
	f.Fuzz(func(t *testing.T, at, cut uint16, put []byte) {
		file := testrig.Edit(whole, at, cut, put)
		testrig.Must(t, os.WriteFile(path, file, 0o600))
		names, worst := salvaged(t, path)
		_, err := journal.Peek(disk.OS{}, path, func([][]byte, journal.Position, int64) error { return nil })
		if accepted := testrig.Accepted(t, err); accepted && !bytes.HasPrefix(file, whole) || worst != "lossy" && !strings.HasPrefix(names, "a b c") {
			t.Fatalf("accepted=%t, with %q left, %s", accepted, names, worst)
		}
	})
}
