package mcp

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
)

// attachmentsOf opens the files that an attach argument names, until the call ends. They are held to the
// rules of evidence.go.
func (s *server) attachmentsOf(ctx context.Context, given string) (attachments []client.Attachment, err error) {
	if given == "" {
		return nil, nil
	}
	room := int64(client.MaxAttached)
	for _, path := range attachedPaths(given) {
		refuse := func(why string) error {
			return refusal.FileUnreadable.New("the attachment %s %s", refusal.Quote(path), why).
				WithHint("attach takes the paths of files in the project. Only your user can send another, from a shell.")
		}
		file, err := openProjectFile(path, s.client.Home(), refuse)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = file.Close() }) // it was only read
		size, secret, err := screen(io.NewSectionReader(file, 0, room+1))
		switch {
		case err != nil:
			return nil, refuse("cannot be read")
		case secret:
			return nil, refuse("holds what looks like a credential")
		}
		room -= size
		content := io.NewSectionReader(file, 0, size) // and not what is added after the look
		attachments = append(attachments, client.Attachment{Name: filepath.Base(path), Content: content})
		if room < 0 { // the client says so
			break
		}
	}
	return attachments, nil
}

// attachedPaths takes each line for a path if the text is no list of paths: a name may have a comma, or be mistyped.
func attachedPaths(given string) []string {
	paths := pathsIn(given)
	if paths != nil {
		return paths
	}
	for row := range strings.SplitSeq(strings.TrimSpace(given), "\n") {
		paths = append(paths, barePath(row))
	}
	return paths
}

// screen looks for a credential a stretch at a time. Stretches overlap by more than any credential is long.
func screen(content io.ReaderAt) (size int64, secret bool, err error) {
	const stretch, overlap = 1 << 20, 16 << 10
	buffer := make([]byte, stretch+overlap)
	for offset := int64(0); ; offset += stretch {
		n, err := content.ReadAt(buffer, offset)
		switch {
		case holdsCredential(buffer[:n]):
			return 0, true, nil
		case errors.Is(err, io.EOF):
			return offset + int64(n), false, nil
		case err != nil:
			return 0, false, err
		}
	}
}
