package client

import (
	"crypto/sha256"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
)

// The limits on the files of one message or job.
const (
	MaxAttached    = 64 << 20 // bytes, in all
	MaxAttachments = 100
	maxFileName    = 255 // bytes
)

const (
	// fileMark starts each part of a file, so that none can pass for a record or any other message of its sender's.
	fileMark = "SAIPOST-FILE1\n"
	// pieceSize is how much of a file each of its parts has, but the last.
	pieceSize = 255 << 10
)

// Attachment is a file to send. Its content is read once to measure it, and once for each recipient,
// a piece at a time. An *os.File and a *bytes.Reader both serve.
type Attachment struct {
	Name    string // without any folder
	Content io.ReaderAt
}

// attached is an Attachment that has been measured.
type attached struct {
	File
	content io.ReaderAt
	pieces  []envelope.Hash
}

// checkFileNames refuses a name that is more than one plain file's on any system, and two that some disk takes for one.
func checkFileNames(names []string) error {
	if len(names) > MaxAttachments {
		return refusal.BadAttachment.New("a message has at most %d files, not %d", MaxAttachments, len(names)).
			WithHint("Put them in one archive, and attach that.")
	}
	forbidden := func(r rune) bool {
		return r == '/' || r == '\\' || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	for i, name := range names {
		same := func(other string) bool { return strings.EqualFold(name, other) }
		switch {
		case strings.Trim(name, ". ") == "" || len(name) > maxFileName || !utf8.ValidString(name):
			return refusal.BadAttachment.New("%s is not a file's name of 1 to %d bytes of UTF-8",
				refusal.Quote(name), maxFileName)
		case strings.ContainsFunc(name, forbidden):
			return refusal.BadAttachment.New("the file's name %s has a slash or a control character", refusal.Quote(name))
		case slices.ContainsFunc(names[:i], same):
			return refusal.BadAttachment.New("two of the files have the name %s", refusal.Quote(name))
		}
	}
	return nil
}

// measure reads each attachment to its end, and stops as soon as they are too much.
func measure(attachments []Attachment) (files []attached, err error) {
	var names []string
	for _, a := range attachments {
		names = append(names, a.Name)
	}
	if err := checkFileNames(names); err != nil {
		return nil, err
	}
	room := int64(MaxAttached)
	for _, a := range attachments {
		file, err := a.measure(room)
		if err != nil {
			return nil, err
		}
		room -= file.Size
		files = append(files, file)
	}
	return files, nil
}

func (a Attachment) measure(room int64) (attached, error) {
	file := attached{File: File{Name: a.Name}, content: a.Content}
	if a.Content == nil {
		return file, refusal.FileUnreadable.New("the attachment %s has no Content", refusal.Quote(a.Name))
	}
	whole, buffer := sha256.New(), make([]byte, pieceSize)
	for {
		piece, err := file.read(buffer, file.Size)
		if err != nil {
			return file, err
		}
		if len(piece) > 0 {
			whole.Write(piece)
			file.Size += int64(len(piece))
			file.pieces = append(file.pieces, envelope.HashOf(piece))
		}
		if file.Size > room {
			const text = "with %s the files are over %d MiB; nothing was sent"
			return file, refusal.ContentOversize.New(text, refusal.Quote(a.Name), MaxAttached>>20).
				WithHint("Compress them, or send them in several messages.")
		}
		if len(piece) < pieceSize {
			file.Hash = envelope.Hash(whole.Sum(nil))
			return file, nil
		}
	}
}

// read fills the buffer as far as the content goes.
func (a attached) read(buffer []byte, offset int64) ([]byte, error) {
	n, err := a.content.ReadAt(buffer, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, refusal.FileUnreadable.New("the attachment %s cannot be read: %v", refusal.Quote(a.Name), err)
	}
	return buffer[:n], nil
}

// payload returns that of the file's nth part. A log that has grown since it was measured goes as it was then.
func (a attached) payload(n int) ([]byte, error) {
	payload := make([]byte, len(fileMark)+a.pieceLength(n))
	copy(payload, fileMark)
	piece, err := a.read(payload[len(fileMark):], int64(n)*pieceSize)
	if err == nil && envelope.HashOf(piece) != a.pieces[n] {
		err = refusal.FileUnreadable.New("the attachment %s changed while it was being sent", refusal.Quote(a.Name)).
			WithHint("Send it again once nothing writes to it, or attach a copy.")
	}
	return payload, err
}
