package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// File is an attachment of a message or job that has been opened. [Client.ReadFile] and [Client.SaveFiles] fetch it.
type File struct {
	Name string        `json:"name"` // as its sender chose; it has no slash and no control character
	Size int64         `json:"size"`
	Hash envelope.Hash `json:"sha256"`

	parts []envelope.Hash
	open  partOpener
}

// pieceLength is how much of the file its nth part has.
func (f File) pieceLength(n int) int { return int(min(pieceSize, f.Size-int64(n)*pieceSize)) }

// ReadFile returns the content of a file, which is fetched as it is read and held a piece at a time.
// Each byte is one that the sender signed: a part that is missing or changed is refused as ATTACHMENT_DAMAGED.
// It marks nothing read, and spends no open.
func (c *Client) ReadFile(ctx context.Context, f File) *io.SectionReader {
	fetch := func(n int) ([]byte, error) { return c.piece(ctx, f, n) }
	return io.NewSectionReader(&pieceReader{fetch: fetch}, 0, f.Size)
}

// pieceReader is only asked for bytes inside its file.
type pieceReader struct {
	fetch func(n int) ([]byte, error)

	mu    sync.Mutex
	n     int
	piece []byte // the nth, or nil
}

func (r *pieceReader) ReadAt(p []byte, offset int64) (done int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for done < len(p) {
		at := offset + int64(done)
		if n := int(at / pieceSize); r.piece == nil || r.n != n {
			r.n = n
			if r.piece, err = r.fetch(n); err != nil {
				return done, err
			}
		}
		done += copy(p[done:], r.piece[at%pieceSize:])
	}
	return done, nil
}

func (c *Client) piece(ctx context.Context, f File, n int) ([]byte, error) {
	if n >= len(f.parts) {
		return nil, refusal.Usage.New("the file %s is not as an opened message or job gave it", refusal.Quote(f.Name))
	}
	opened, err := within(ctx, c, func(s session) (envelope.Opened, error) {
		return f.open(ctx, s, op.Part{ID: f.parts[n]})
	})
	damaged := func(how string) error {
		return refusal.AttachmentDamaged.New("part %d of %d of %s %s", n+1, len(f.parts), refusal.Quote(f.Name), how)
	}
	piece, marked := bytes.CutPrefix(opened.Payload(), []byte(fileMark))
	switch {
	case errors.Is(err, refusal.UnknownEnvelope), errors.Is(err, refusal.AlreadyExpired):
		return nil, damaged("is missing, or has expired")
	case errors.Is(err, refusal.BundleInvalid), errors.Is(err, refusal.DecryptionFailed):
		return nil, damaged("has been changed")
	case err != nil:
		return nil, err
	case !marked || len(piece) != f.pieceLength(n):
		return nil, damaged("is not what its sender listed")
	}
	return piece, nil
}

// SaveFiles writes files into a folder under their names, for their owner alone to read. It follows no link and
// replaces nothing: a name that is taken is refused as FILE_EXISTS, unless that file has the same bytes already.
// No file gets its name until all have come whole, so it is safe to repeat.
func (c *Client) SaveFiles(ctx context.Context, files []File, folder *os.Root) error {
	lacking, err := unsaved(files, folder)
	if err != nil {
		return err
	}
	defer c.KeepOpen()()
	staged := make([]string, len(lacking))
	for i, f := range lacking {
		staged[i] = ".saipost-" + rand.Text()
		defer func() { _ = folder.Remove(staged[i]) }() // gone already, if it got its name
		if err := c.stage(ctx, f, folder, staged[i]); err != nil {
			return err
		}
	}
	for i, f := range lacking {
		if err := publish(folder, staged[i], f.Name); err != nil {
			return err
		}
	}
	return nil
}

// unsaved returns the files that the folder lacks, and refuses if one's name is taken by anything else.
func unsaved(files []File, folder *os.Root) (lacking []File, err error) {
	var names []string
	for _, f := range files {
		names = append(names, f.Name)
	}
	if err := checkFileNames(names); err != nil {
		return nil, err
	}
	for _, f := range files {
		info, err := folder.Lstat(f.Name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			lacking = append(lacking, f)
		case err != nil:
			return nil, saveError(f.Name, err)
		case !info.Mode().IsRegular() || info.Size() != f.Size || !hasBytesOf(folder, f):
			return nil, saveError(f.Name, fs.ErrExist)
		}
	}
	return lacking, nil
}

func hasBytesOf(folder *os.Root, f File) bool {
	file, err := folder.Open(f.Name)
	if err != nil {
		return false
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return err == nil && envelope.Hash(hash.Sum(nil)) == f.Hash
}

const newFile = os.O_WRONLY | os.O_CREATE | os.O_EXCL

func (c *Client) stage(ctx context.Context, f File, folder *os.Root, name string) error {
	file, err := folder.OpenFile(name, newFile, 0o600)
	if err != nil {
		return saveError(f.Name, err)
	}
	defer file.Close()
	hash := sha256.New()
	for n := range f.parts {
		piece, err := c.piece(ctx, f, n)
		if err != nil {
			return err
		}
		hash.Write(piece)
		if _, err := file.Write(piece); err != nil {
			return saveError(f.Name, err)
		}
	}
	if envelope.Hash(hash.Sum(nil)) != f.Hash {
		return refusal.AttachmentDamaged.New("%s does not have the hash that its sender listed", refusal.Quote(f.Name))
	}
	return saveError(f.Name, file.Sync())
}

// publish takes the name with an empty file first, as a rename would replace whatever has come there meanwhile.
func publish(folder *os.Root, staged, name string) error {
	placeholder, err := folder.OpenFile(name, newFile, 0o600)
	if err != nil {
		return saveError(name, err)
	}
	err = errors.Join(placeholder.Close(), folder.Rename(staged, name))
	if err != nil {
		_ = folder.Remove(name) // the error that counts is the first
	}
	return saveError(name, err)
}

func saveError(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrExist):
		return refusal.FileExists.New("the folder has something else named %s", refusal.Quote(name))
	}
	return refusal.OutputFailed.New("%s cannot be saved: %v", refusal.Quote(name), err)
}
