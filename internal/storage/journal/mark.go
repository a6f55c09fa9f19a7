package journal

import (
	"bytes"
	"io"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/internal/storage/disk"
)

// MarkPath is where the journal at path has its mark.
func MarkPath(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) + ".mark" }

// mark is not synced and may fail: a mark that lags only makes a loss look like a torn tail.
// Its line is written twice, for [Vouched].
func (j *Journal) mark() { _, _ = j.markFile.WriteAt(bytes.Repeat(j.end.Encode(), 2), 0) }

func (j *Journal) readMark() (Position, error) {
	lines := ScanLines(io.NewSectionReader(j.markFile, 0, 1024))
	lines.Scan()
	return DecodePosition(lines.Bytes()), lines.Err()
}

// ReadMark returns the mark of the journal at path. One that is missing or corrupt is the start of the journal.
func ReadMark(fsys disk.FS, path string) (Position, error) { return positionIn(fsys, MarkPath(path)) }

func positionIn(fsys disk.FS, markPath string) (Position, error) {
	line, err := disk.ReadFile(fsys, markPath, 1024)
	return DecodePosition(line[:bytes.IndexByte(line, '\n')+1]), disk.IgnoreMissing(err)
}

// Vouched returns the second line of a journal's mark. A version that keeps no mirror writes only the first,
// and its commits may hold any event, however complete the mirror looks.
func Vouched(fsys disk.FS, path string) Position {
	mark, _ := disk.ReadFile(fsys, MarkPath(path), 1024) // one that cannot be read vouches for nothing
	_, rest, _ := bytes.Cut(mark, []byte("\n"))
	return DecodePosition(rest[:bytes.IndexByte(rest, '\n')+1])
}
