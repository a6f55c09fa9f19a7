package memory

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/saipost/saipost/cmd/internal/cli/front"
	"github.com/saipost/saipost/cmd/internal/rendered"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion/document"
	"github.com/spf13/cobra"
)

// fileResult is what was found and done about one file. Its failure stops no other.
type fileResult struct {
	rendered.File
	Change *document.Change `json:"change,omitempty"` // that adopting it made
	Diff   string           `json:"diff,omitempty"`
	front.Failure
}

// eachFile gives cmd work on the files of the named documents, or of all. A hidden path, which
// may be a host's settings, is only ever taken by name: any writer can name a document.
func (a *app) eachFile(cmd *cobra.Command, makeFolder bool, work func(context.Context, rendered.Folder, *fileResult) error) *cobra.Command {
	dir := cmd.Flags().String("dir", ".", "the `folder` that the documents' names start from")
	return a.writesDocs(cmd, func(ctx context.Context, d client.Documents, names []string) (err error) {
		if len(names) == 0 {
			if names, err = a.unhidden(ctx, d); err != nil {
				return err
			}
		}
		if makeFolder {
			_ = os.MkdirAll(*dir, 0o755) // opening it says what is wrong
		}
		root, err := os.OpenRoot(*dir)
		if err != nil {
			return refusal.FileUnreadable.New("%v", err)
		}
		defer func() { _ = root.Close() }() // nothing was written through it that is not closed
		folder := rendered.Folder{Root: root, Documents: d}
		result := struct {
			Files []fileResult `json:"files"`
			front.Failure
		}{Files: []fileResult{}}
		for _, name := range names {
			var r fileResult
			if r.File, err = folder.Compare(ctx, name); err != nil {
				r.State = ""
			} else {
				err = work(ctx, folder, &r)
			}
			if err != nil {
				r.Error = refusal.From(err)
			}
			result.Files, result.Error = append(result.Files, r), cmp.Or(result.Error, r.Error)
		}
		return cmp.Or(front.Show(a.App, result, func(p *front.Page) { describeFiles(p, result.Files) }), result.Err())
	})
}

func (a *app) unhidden(ctx context.Context, d client.Documents) (names []string, err error) {
	index, err := d.List(ctx)
	for _, c := range index.Documents {
		if strings.Contains("/"+c.Name, "/.") {
			a.Remark(c.Name + " is hidden, so it is left out unless you name it")
		} else {
			names = append(names, c.Name)
		}
	}
	return names, err
}

func describeFiles(p *front.Page, files []fileResult) {
	for _, f := range files {
		switch {
		case f.Change != nil && f.Change.Repeat:
			p.Linef("%s: already adopted as the change %s, which is %s", f.Path, f.Change.Entry.Short(), f.Change.State)
		case f.Change != nil:
			p.Linef("%s: adopted as the change %s, which is %s", f.Path, f.Change.Entry.Short(), f.Change.State)
		case f.Written:
			p.Linef("%s: wrote revision %d", f.Path, f.Revision)
		case f.Error != nil && f.Error.Code != refusal.Drifted:
			p.Linef("%s: %s", f.Path, f.Error)
		default:
			p.Linef("%s: %s, against revision %d", f.Path, f.State, f.Revision)
			diffLines(p, f.Diff)
		}
	}
	if len(files) == 0 {
		p.Line("There are no documents.")
	}
}

func (a *app) docRender() *cobra.Command {
	cmd := &cobra.Command{
		Use: "render [NAME...]", Short: "Write documents to their files, each with its revision in a header",
		Long:    "Write documents to their files, each in one step, with its revision in a header.\nA file that holds an edit is left alone, and the others are still written.",
		Example: "  saipost doc render\n  saipost doc render AGENTS.md --dir ~/project --read-only",
	}
	force, readOnly := cmd.Flags().Bool("force", false, "also overwrite a file that was edited"), cmd.Flags().Bool("read-only", false, "take away the write permission of what is written")
	return a.eachFile(cmd, true, func(_ context.Context, folder rendered.Folder, r *fileResult) error {
		switch {
		case r.State == rendered.Current:
			return nil
		case r.State == rendered.Edited && !*force:
			return refusal.Drifted.New("%s holds text that is in no revision, and was left alone", r.Path)
		}
		return folder.Write(&r.File, *readOnly)
	})
}

func (a *app) docDrift() *cobra.Command {
	cmd := &cobra.Command{
		Use: "drift [NAME...]", Short: "Compare files with their documents; status 1 if any byte differs",
		Long: `Compare files with their documents, byte for byte. A file is CURRENT, MISSING, STALE (untouched,
but not the current rendering) or a CONTENT_MISMATCH. Nothing is changed without --adopt.`,
		Example: "  saipost doc drift\n  saipost doc drift --as alice AGENTS.md --adopt",
	}
	reason, adopt := reasonFlag(cmd), cmd.Flags().Bool("adopt", false, "write each edit as a change to the revision in its file's header")
	return a.eachFile(cmd, false, func(ctx context.Context, folder rendered.Folder, r *fileResult) error {
		switch {
		case r.State == rendered.Current:
			return nil
		case r.State != rendered.Edited:
			return refusal.Drifted.New("%s is %s", r.Path, strings.ToLower(string(r.State))).WithHint("Run `saipost doc render`.")
		case r.BaseErased:
			return refusal.ContentErased.New("%s was rendered from a revision that has been erased", r.Path).WithHint("Overwrite it with `saipost doc render --force`.")
		case !*adopt:
			r.Diff = r.File.Diff()
			return refusal.Drifted.New("%s differs from revision %d", r.Path, r.Revision)
		case r.Base == 0:
			return refusal.MissingBase.New("%s has no header to say which revision was edited", r.Path).WithHint("Write it with `saipost doc put --base N`.")
		}
		written, err := folder.Documents.Write(ctx, client.Edit{Name: r.Name, Base: r.Base, Patch: document.Patch{Op: document.Full, Content: r.Text()}, Reason: *reason})
		if err != nil {
			return err
		}
		// Its header is renewed only if it has not been edited again meanwhile.
		now, err := folder.Compare(ctx, r.Name)
		if r.Change = &written.Change; err != nil || written.State != document.Applied || now.Text() != r.Text() {
			return err
		}
		r.File = now
		return folder.Write(&r.File, false)
	})
}
