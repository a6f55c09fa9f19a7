package journal

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
)

// MaxEvent is the size of the largest event, in bytes.
const MaxEvent = 1 << 20

const (
	// TrailerSize is the length of what ends every line: its checksum, a brace and an LF.
	TrailerSize = len(`,"crc":"12345678"}`) + 1
	// CloserPrefix starts the line that ends a commit, and no other.
	CloserPrefix = `{"commit":`

	trailerFormat = `,"crc":"%08x"}` + "\n"
	maxCloser     = 128
)

// Position is the end of a commit. The zero value is the start of a journal.
type Position struct {
	Offset int64  `json:"offset"`
	Lines  int64  `json:"lines"`
	Commit int64  `json:"commit"`
	Chain  string `json:"chain"` // hex; covers every event so far
}

// appendLine writes a JSON object with its checksum as a last member.
func appendLine(b, object []byte) []byte {
	open := object[:len(object)-1]
	return fmt.Appendf(append(b, open...), trailerFormat, crc32.ChecksumIEEE(open))
}

// AppendLines writes JSON objects as lines, each with its checksum.
func AppendLines(b []byte, objects [][]byte) []byte {
	for _, object := range objects {
		b = appendLine(b, object)
	}
	return b
}

// ReadLine returns the object that a line holds, if it is intact.
func ReadLine(line []byte) (object []byte, ok bool) {
	if !Intact(line) {
		return nil, false
	}
	open := line[:len(line)-TrailerSize]
	return append(open[:len(open):len(open)], '}'), true
}

// Intact reports whether a line has its checksum.
func Intact(line []byte) bool {
	if len(line) <= TrailerSize {
		return false
	}
	open := line[:len(line)-TrailerSize]
	var trailer [TrailerSize]byte
	return bytes.Equal(line[len(open):], fmt.Appendf(trailer[:0], trailerFormat, crc32.ChecksumIEEE(open)))
}

// Closer is the line that ends the commit at p.
func (p Position) Closer() []byte {
	return appendLine(nil, fmt.Appendf(nil, CloserPrefix+`%d,"chain":%q}`, p.Commit, p.Chain))
}

// After returns the end of the commit that puts these event lines after p.
func (p Position) After(lines []byte) Position {
	chain := sha256.New()
	chain.Write([]byte(p.Chain))
	chain.Write(lines)
	next := Position{
		Lines:  p.Lines + int64(bytes.Count(lines, []byte("\n"))) + 1,
		Commit: p.Commit + 1,
		Chain:  hex.EncodeToString(chain.Sum(nil)),
	}
	next.Offset = p.Offset + int64(len(lines)+len(next.Closer()))
	return next
}

// Encode writes p as one checksummed line.
func (p Position) Encode() []byte {
	object, _ := json.Marshal(p) // numbers and a string cannot fail
	return appendLine(nil, object)
}

// DecodePosition reads what Encode wrote. Anything else is the start of the journal.
func DecodePosition(line []byte) (p Position) {
	object, ok := ReadLine(line)
	if !ok || json.Unmarshal(object, &p) != nil {
		return Position{}
	}
	return p
}

// ScanLines yields lines with their LF. A run too long to be a line comes in
// pieces, which fail their checksum, so damage costs no more memory than events do.
func ScanLines(r io.Reader) *bufio.Scanner {
	const maxLine = MaxEvent + TrailerSize
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 0, 32<<10), 2*maxLine)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, '\n'); i >= 0 {
			return i + 1, data[:i+1], nil
		}
		if len(data) > maxLine || atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return scanner
}
