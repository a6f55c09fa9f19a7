package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// enclosed tells who else got a message, and lists its files. Their names are the sender's words, so they are framed.
func (f frame) enclosed(id envelope.Hash, e client.Enclosures) (text string) {
	const mostNames = 20
	if e.CoverError != nil {
		return "Who else got it, and which files it has, cannot be read.\n"
	}
	if len(e.AlsoTo) > 0 {
		shown := e.AlsoTo[:min(len(e.AlsoTo), mostNames)]
		more := only(len(shown) < len(e.AlsoTo), fmt.Sprintf(" and %d more", len(e.AlsoTo)-len(shown)))
		text = "Also sent to " + strings.Join(shown, ", ") + more + ".\n"
	}
	if len(e.Files) == 0 {
		return text
	}
	var rows []string
	for i, file := range e.Files {
		rows = append(rows, fmt.Sprintf("%d. %s (%d bytes)", i+1, file.Name, file.Size))
	}
	return text + f.around("attached files", fewRows(rows)) + "Call open with id " + id.Short() + " and file or save.\n"
}

// fewRows keeps a list small enough to go beside a whole page.
func fewRows(rows []string) (text string) {
	const room = 2000
	for i, row := range rows {
		if wireSize(text) > room {
			return text + fmt.Sprintf("and %d more", len(rows)-i)
		}
		text += inert.Line(row) + "\n"
	}
	return text
}

// bundle is a message or a job, as far as its files go.
type bundle struct {
	id     envelope.Hash
	source string
	files  []client.File
	unread bool
}

// bundleOf opens a message, or else a job that the seat took.
func (s *server) bundleOf(ctx context.Context, id string) (b bundle, err error) {
	opened, err := s.goOn(ctx, id)
	enclosures := opened.Enclosures
	b = bundle{id: opened.ID, source: sourceOf(opened.From, opened.KeyRevoked)}
	b.unread = opened.State == postoffice.Unread && strings.EqualFold(opened.To, s.seat)
	if errors.Is(err, refusal.UnknownEnvelope) {
		job, errJob := s.client.ReopenJob(ctx, id)
		if errJob == nil {
			b, enclosures = bundle{id: job.ID, source: sourceOf(job.From, job.KeyRevoked)}, job.Enclosures
		}
		if !errors.Is(errJob, refusal.UnknownJob) {
			err = errJob
		}
	}
	switch {
	case err != nil:
		return b, err
	case enclosures.CoverError != nil:
		return b, enclosures.CoverError
	case len(enclosures.Files) == 0:
		return b, refusal.Usage.New("%s has no attached file", b.id.Short()).WithHint("Leave file and save out.")
	}
	b.files = enclosures.Files
	return b, nil
}

// pick finds a file by its name, or else by its place in the list.
func (b bundle) pick(typed string) (client.File, error) {
	named := func(f client.File) bool { return strings.EqualFold(f.Name, typed) }
	if i := slices.IndexFunc(b.files, named); i >= 0 {
		return b.files[i], nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(typed))
	if err != nil || n < 1 || n > len(b.files) {
		return client.File{}, refusal.Usage.New("%s has no file %s", b.id.Short(), refusal.Quote(typed)).
			WithHint("Give a name from its list, or a number from 1 to %d.", len(b.files))
	}
	return b.files[n-1], nil
}

// openFiles is open with file or save.
func (s *server) openFiles(ctx context.Context, in openArgs) (string, error) {
	err := takesOnly("file", in, "id", "file", "offset")
	if in.Save != "" {
		err = takesOnly("save", in, "id", "file", "save")
	}
	if err != nil {
		return "", err
	}
	b, err := s.bundleOf(ctx, in.ID)
	if err != nil {
		return "", err
	}
	if in.File != "" {
		file, err := b.pick(in.File)
		if err != nil {
			return "", err
		}
		b.files = []client.File{file}
	}
	var text string
	if in.Save != "" {
		text, err = s.save(ctx, b, in.Save)
	} else {
		text, err = s.showFile(ctx, b, in.Offset)
	}
	if err != nil {
		return "", err
	}
	return text + only(b.unread && in.Offset == 0, "The message itself is unread: open it with only its id.\n"), nil
}

// showFile gives a picture whole, and a text a page at a time. It fetches only the parts that it needs.
func (s *server) showFile(ctx context.Context, b bundle, offset int) (string, error) {
	file, f := b.files[0], s.newFrame()
	if offset < 0 || int64(offset) > file.Size {
		return "", refusal.Usage.New("the offset is not from 0 to %d", file.Size).
			WithHint("Leave offset out, to read from the start.")
	}
	content := s.client.ReadFile(ctx, file)
	data, err := io.ReadAll(io.NewSectionReader(content, int64(offset), int64(f.size)+utf8.UTFMax))
	if err != nil {
		return "", err
	}
	if offset == 0 {
		mediaType := http.DetectContentType(data)
		if slices.Contains(imageTypes, mediaType) {
			return showImage(ctx, b.source, mediaType, content)
		}
		if mediaType == "application/pdf" || bytes.IndexByte(data, 0) >= 0 {
			return fmt.Sprintf("That file has %d bytes that are not text. Give save, and use it from there.\n", file.Size), nil
		}
	}
	page, used := f.size.fit(data, 0)
	text := f.around("a file "+b.source, page)
	if end := offset + used; int64(end) < file.Size {
		const more = "That was bytes %d to %d of %d. For more, repeat the call with offset %[2]d or another, or give save.\n"
		text += fmt.Sprintf(more, offset, end, file.Size)
	}
	return text, nil
}

func sourceOf(sender string, keyRevoked bool) string {
	if sender == roster.OfficeSender {
		return "a notice from the post office itself"
	}
	return "written by " + only(keyRevoked, "whoever has a revoked key of ") + sender
}
