package memory

import (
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

func dirFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("dir", ".", "the `folder` that the documents' names start from")
}

func describeFiles(p *front.Page, result surveyResult) {
	for _, f := range result.Files {
		switch {
		case f.Change != nil && f.Change.Repeat:
			p.Linef("%s: already adopted as the change %s, which is %s", f.Path, f.Change.Entry.Short(), f.Change.State)
		case f.Change != nil:
			p.Linef("%s: adopted as the change %s, which is %s", f.Path, f.Change.Entry.Short(), f.Change.State)
		case f.Written:
			p.Linef("%s: wrote revision %d", f.Path, f.Revision)
		case f.Error != nil && f.Error.Code != refusal.Drifted:
			p.Linef("%s: %s", f.Path, f.Error)
		case f.SharedWith != "":
			p.Linef("%s: %s, as another name for %s", f.Path, f.State, f.SharedWith)
		default:
			p.Linef("%s: %s, against revision %d", f.Path, f.State, f.Revision)
			diffLines(p, f.Diff)
		}
	}
	switch {
	case len(result.Files) > 0:
	case len(result.LeftOut) > 0:
		p.Line("No document has a file here.")
	default:
		p.Line("There are no documents.")
	}
}

func (a *app) docRender() *cobra.Command {
	cmd := front.Command("render [NAME...]", "Write documents to their files, each with its revision in a header")
	cmd.Long = `Write documents to their files, each with its revision in a header. With no NAME, it writes only
files that were added or rendered in this project, and names the other documents.
A file that holds an edit is left alone, and the others are still written.`
	cmd.Example = "  saipost doc render\n  saipost doc render AGENTS.md --dir ~/project --read-only"
	dir := dirFlag(cmd)
	force := cmd.Flags().Bool("force", false, "also overwrite a file that was edited or reformatted")
	readOnly := cmd.Flags().Bool("read-only", false, "take away the files' write permission")
	render := func(_ context.Context, folder *rendered.Folder, r *fileResult) (err error) {
		switch {
		case *force:
			err = folder.Overwrite(&r.File)
		case r.State == rendered.Edited:
			err = refusal.Drifted.New("%s holds text that is in no revision, and was left alone", r.Path)
		default:
			err = folder.Write(&r.File)
		}
		if err == nil && *readOnly {
			err = folder.Protect(r.File)
		}
		return err
	}
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, names []string) error {
		_ = os.MkdirAll(*dir, 0o777) // opening it says what is wrong
		return a.runSurvey(ctx, l, survey{dir: *dir, writes: true, work: render}, names)
	})
}

func (a *app) docDrift() *cobra.Command {
	cmd := front.Command("drift [NAME...]", "Compare files with their documents; status 1 unless all are current")
	cmd.Long = `Compare files with their documents. A file is CURRENT, MISSING, STALE (untouched, but not the
current rendering) or a CONTENT_MISMATCH. Other line ends, a byte order mark, blank lines around
the header and an added final newline are no edit. Nothing is changed without --adopt.`
	cmd.Example = "  saipost doc drift\n  saipost doc drift --as alice AGENTS.md --adopt"
	dir, reason := dirFlag(cmd), reasonFlag(cmd)
	adopt := cmd.Flags().Bool("adopt", false, "write each edit as a change to the revision in its file's header")
	compare := func(ctx context.Context, folder *rendered.Folder, r *fileResult) error {
		switch {
		case r.State == rendered.Current:
			return nil
		case r.State != rendered.Edited:
			return refusal.Drifted.New("%s is %s", r.Path, strings.ToLower(string(r.State))).
				WithHint("Run `saipost doc render` as you ran this.")
		case r.BaseErased:
			return refusal.ContentErased.New("%s was rendered from a revision that has been erased", r.Path).
				WithHint("Overwrite it with `saipost doc render --force`.")
		case !*adopt:
			r.Diff = r.File.Diff()
			return refusal.Drifted.New("%s differs from revision %d", r.Path, r.Revision)
		}
		return adoptEdit(ctx, folder, r, *reason)
	}
	return a.writes(cmd, func(ctx context.Context, l client.Ledger, names []string) error {
		return a.runSurvey(ctx, l, survey{dir: *dir, writes: *adopt, work: compare}, names)
	})
}

func adoptEdit(ctx context.Context, folder *rendered.Folder, r *fileResult, reason string) error {
	if err := r.CheckAdoptable(); err != nil {
		return err
	}
	whole := document.Patch{Op: document.Full, Content: r.Text()}
	written, err := folder.Documents.Write(ctx, client.Edit{Name: r.Name, Base: r.Base, Patch: whole, Reason: reason})
	if err != nil {
		return err
	}
	r.Change = &written.Change
	// Its header is renewed only if it has not been edited again meanwhile.
	now, err := folder.Compare(ctx, r.Name)
	if err != nil || written.State != document.Applied || now.Text() != r.Text() {
		return err
	}
	r.File = now
	return folder.Write(&r.File)
}
