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
	trailerFormat = `,"crc":"%08x"}` + "\n"
	trailerSize   = len(`,"crc":"12345678"}`) + 1
	closerPrefix  = `{"commit":`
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

func appendLines(b []byte, objects [][]byte) []byte {
	for _, object := range objects {
		b = appendLine(b, object)
	}
	return b
}

// readLine returns the object that appendLine was given.
func readLine(line []byte) (object []byte, ok bool) {
	if !sound(line) {
		return nil, false
	}
	open := line[:len(line)-trailerSize]
	return append(open[:len(open):len(open)], '}'), true
}

// sound reports whether a line has its checksum.
func sound(line []byte) bool {
	if len(line) <= trailerSize {
		return false
	}
	open := line[:len(line)-trailerSize]
	var trailer [trailerSize]byte
	return bytes.Equal(line[len(open):], fmt.Appendf(trailer[:0], trailerFormat, crc32.ChecksumIEEE(open)))
}

// closer is the line that ends the commit at p.
func (p Position) closer() []byte {
	return appendLine(nil, fmt.Appendf(nil, closerPrefix+`%d,"chain":%q}`, p.Commit, p.Chain))
}

// after returns the end of the commit that puts these event lines after p.
func (p Position) after(lines []byte) Position {
	chain := sha256.New()
	chain.Write([]byte(p.Chain))
	chain.Write(lines)
	next := Position{
		Lines:  p.Lines + int64(bytes.Count(lines, []byte("\n"))) + 1,
		Commit: p.Commit + 1,
		Chain:  hex.EncodeToString(chain.Sum(nil)),
	}
	next.Offset = p.Offset + int64(len(lines)+len(next.closer()))
	return next
}

// Encode writes p as one checksummed line.
func (p Position) Encode() []byte {
	object, _ := json.Marshal(p) // numbers and a string cannot fail
	return appendLine(nil, object)
}

// DecodePosition reads what Encode wrote. Anything else is the start of the journal.
func DecodePosition(line []byte) (p Position) {
	if object, ok := readLine(line); !ok || json.Unmarshal(object, &p) != nil {
		return Position{}
	}
	return p
}

// scanLines yields lines with their LF. A run too long to be a line comes in
// pieces, which fail their checksum, so damage costs no more memory than mail.
func scanLines(r io.Reader) *bufio.Scanner {
	const maxLine = MaxEvent + trailerSize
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
