package setup

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/cmd/internal/userfile"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
)

const (
	// maxFile is generous because Claude Code keeps its history beside the user's servers.
	maxFile       = 32 << 20
	byteOrderMark = "\uFEFF"
)

// file is a settings file, as it was read and as it is to be.
type file struct {
	path    string      // as the host names it
	target  string      // with links followed
	info    fs.FileInfo // nil if there was no file
	before  string
	private bool // whether a new one is for the user's eyes only

	marked  bool   // with a byte order mark
	text    string // without it
	newline string
	gone    bool

	added, removed []string
}

func readFile(path string, private bool) (*file, error) {
	f := &file{path: path, private: private, newline: "\n"}
	var err error
	if f.target, err = userfile.RealPath(path); err == nil {
		f.info, f.before, err = readPlain(f.target)
	}
	if err != nil {
		return nil, refusal.FileUnreadable.New("cannot read %s: %v", path, err)
	}
	if len(f.before) > maxFile {
		return nil, refusal.BadSettings.New("%s is over %d bytes", path, maxFile)
	}
	f.text, f.marked = strings.CutPrefix(f.before, byteOrderMark)
	for offset, c := range f.text {
		if c == 0 || c == utf8.RuneError && !strings.HasPrefix(f.text[offset:], string(utf8.RuneError)) {
			return nil, f.refuse(f.lineAt(offset), "this is not UTF-8 text").WithHint("Nothing was changed. Save the file as UTF-8, then run the command again.")
		}
	}
	if first, _, found := strings.Cut(f.text, "\n"); found && strings.HasSuffix(first, "\r") {
		f.newline = "\r\n"
	}
	return f, nil
}

// readPlain returns up to one byte more than maxFile, and no info if there is no file.
func readPlain(path string) (fs.FileInfo, string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, "", nil
	case err != nil:
		return nil, "", err
	case !info.Mode().IsRegular():
		return nil, "", errors.New("it is not a plain file")
	}
	data, err := disk.ReadFile(disk.OS{}, path, maxFile+1)
	return info, string(data), err
}

func (f *file) exists() bool  { return f.info != nil }
func (f *file) edited() bool  { return f.after() != f.before }
func (f *file) changes() bool { return f.edited() || f.gone && f.exists() }

func (f *file) after() string {
	if f.marked {
		return byteOrderMark + f.text
	}
	return f.text
}

func (f *file) action() Action {
	switch {
	case f.gone:
		return Remove
	case f.exists():
		return Update
	}
	return Create
}

// span is a range of bytes in a file's text.
type span struct{ from, to int }

func (f *file) splice(at span, with string) { f.text = f.text[:at.from] + with + f.text[at.to:] }
func (f *file) lineAt(offset int) int       { return 1 + strings.Count(f.text[:offset], "\n") }
func (f *file) lineStart(offset int) int    { return strings.LastIndexByte(f.text[:offset], '\n') + 1 }

// refuse names a place in the file. It never quotes what stands there, which could be a secret.
func (f *file) refuse(line int, why string) *refusal.Error {
	return refusal.BadSettings.New("%s, line %d: %s", f.path, line, why)
}
