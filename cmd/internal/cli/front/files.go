package front

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/spf13/cobra"
)

// AttachFlag declares --attach, and returns what opens its files. They stay open until the command has run.
func AttachFlag(cmd *cobra.Command) func() ([]client.Attachment, error) {
	paths := cmd.Flags().StringArray("attach", nil, "send this `file` too; repeat it for more, up to 64 MiB in all")
	return func() (attachments []client.Attachment, err error) {
		if err := checkNoStrayFile(cmd, *paths); err != nil {
			return nil, err
		}
		for _, path := range *paths {
			file, err := openPlain(path)
			if err != nil {
				return nil, err
			}
			context.AfterFunc(cmd.Context(), func() { _ = file.Close() }) // it was only read
			attachments = append(attachments, client.Attachment{Name: filepath.Base(path), Content: file})
		}
		return attachments, nil
	}
}

// checkNoStrayFile refuses "--attach *.log", of which the shell makes one attachment and some words of text.
func checkNoStrayFile(cmd *cobra.Command, attached []string) error {
	if len(attached) == 0 {
		return nil
	}
	words := cmd.Flags().Args()
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		words = words[:dash]
	}
	for _, word := range words {
		info, err := os.Stat(word)
		if err == nil && info.Mode().IsRegular() && !slices.Contains(attached, word) {
			return refusal.Usage.New("--attach takes one file, so %s would be sent as text", refusal.Quote(word)).
				WithHint("Write --attach before each file. If that word is your text, put -- before it.")
		}
	}
	return nil
}

// openPlain looks first, as opening a pipe would wait for its writer.
func openPlain(path string) (*os.File, error) {
	info, err := os.Stat(path)
	switch {
	case path == "-" || err == nil && !info.Mode().IsRegular():
		return nil, refusal.FileUnreadable.New("%s is not a plain file, and only that can be attached", refusal.Quote(path)).
			WithHint("Put a folder in an archive first, and the output of a command in a file.")
	case err != nil:
		return nil, refusal.FileUnreadable.New("%v", err)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, refusal.FileUnreadable.New("%v", err)
	}
	return file, nil
}

// Saver does what --save asks for.
type Saver struct {
	app    *App
	folder string
}

// SaveFlag declares --save.
func SaveFlag(a *App, cmd *cobra.Command) *Saver {
	s := &Saver{app: a}
	cmd.Flags().StringVar(&s.folder, "save", "", "write its attached files into this `folder`, replacing none")
	return s
}

// Asked reports whether the flag was given.
func (s *Saver) Asked() bool { return s.folder != "" }

// Save writes the files into the folder, if one was given, and makes that first.
func (s *Saver) Save(ctx context.Context, c *client.Client, e client.Enclosures) error {
	switch {
	case !s.Asked():
		return nil
	case e.CoverError != nil:
		return e.CoverError
	case len(e.Files) == 0:
		return nil
	}
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return refusal.OutputFailed.New("%v", err)
	}
	folder, err := os.OpenRoot(s.folder)
	if err != nil {
		return refusal.OutputFailed.New("%v", err)
	}
	defer func() { _ = folder.Close() }() // it holds no data
	if err := c.SaveFiles(ctx, e.Files, folder); err != nil {
		return err
	}
	for _, file := range e.Files {
		s.app.Remark("saved " + filepath.Join(s.folder, file.Name))
	}
	return nil
}

// Enclosures adds rows for who else got a message, and for its files.
func (p *Page) Enclosures(e client.Enclosures) {
	p.Field("Also to", strings.Join(e.AlsoTo, ", "))
	for _, file := range e.Files {
		p.Row("File", file.Name+" ("+Count(file.Size, "byte", "bytes")+")")
	}
	if e.CoverError != nil {
		p.Row("Warning", e.CoverError.Message)
	}
}
