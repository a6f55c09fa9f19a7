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

// fileResult is what was found and done about one file. Its failure stops no other.
type fileResult struct {
	rendered.File
	Change *document.Change `json:"change,omitempty"` // that adopting it made
	Diff   string           `json:"diff,omitempty"`
	front.Failure
}

// leftOut is a document whose file is taken only by name.
type leftOut struct {
	Name    string `json:"name"`
	Why     string `json:"why"`
	Command string `json:"command"` // that renders it
}

type surveyResult struct {
	Files   []fileResult `json:"files"`
	LeftOut []leftOut    `json:"left_out,omitempty"`
	front.Failure
}

// survey is one pass of render or drift over the files of a folder.
type survey struct {
	dir    string
	writes bool // it may change files or documents
	work   func(context.Context, *rendered.Folder, *fileResult) error

	space  string
	folder *rendered.Folder
	record *rendered.Record
	result surveyResult
}

// runSurvey works on the named documents' files. With no names it takes only the project's own,
// as any writer can name a document after a file that something runs.
func (a *app) runSurvey(ctx context.Context, l client.Ledger, s survey, names []string) (err error) {
	if s.space, err = l.Space(ctx); err != nil {
		return err
	}
	if s.folder, err = rendered.Open(s.dir, l.Documents()); err != nil {
		return err
	}
	defer s.folder.Close()
	if s.record, err = s.folder.Record(s.space); err != nil {
		return err
	}
	s.result.Files = []fileResult{}
	for _, name := range names {
		f, err := s.folder.Compare(ctx, name)
		s.take(ctx, f, err)
	}
	if len(names) == 0 {
		if err := s.takeOwn(ctx); err != nil {
			return err
		}
	}
	for _, r := range s.result.Files {
		if s.writes && r.Error == nil && r.SharedWith == "" {
			a.recordFile(s.record, r.Name)
		}
	}
	for _, left := range s.result.LeftOut {
		a.Remark(left.Name + " " + left.Why + ", so it is left out. To render it: " + left.Command)
	}
	err = front.Show(a.App, s.result, func(p *front.Page) { describeFiles(p, s.result) })
	return cmp.Or(err, s.result.Err())
}

// recordFile fails no command, as its work is done, and a file with a header needs no record.
func (a *app) recordFile(record *rendered.Record, name string) {
	if err := record.Add(name); err != nil {
		a.Remark("cannot note that " + name + " belongs here, so `doc render` may need its name: " + err.Error())
	}
}

func (s *survey) take(ctx context.Context, f rendered.File, err error) {
	r := fileResult{File: f}
	if err == nil {
		s.folder.Take(f)
		err = s.work(ctx, s.folder, &r)
	}
	s.report(r, err)
}

func (s *survey) report(r fileResult, err error) {
	r.Failure = front.Failed(err)
	s.result.Files = append(s.result.Files, r)
	s.result.Error = cmp.Or(s.result.Error, r.Error)
}

func (s *survey) takeOwn(ctx context.Context) error {
	const foreign = "was not added or rendered in this folder"
	index, err := s.folder.Documents.List(ctx)
	if err != nil {
		return err
	}
	// In a fresh clone nothing says which files are the project's, and a check must not pass for that.
	checksAll := !s.writes && s.record.IsEmpty()
	for _, doc := range index.Documents {
		if strings.Contains("/"+doc.Name, "/.") { // it may be a host's settings
			s.leaveOut(doc.Name, "is hidden")
			continue
		}
		f, err := s.folder.Compare(ctx, doc.Name)
		switch {
		case s.record.Has(f), err != nil && !isAboutFile(err), checksAll && f.State == rendered.Current:
			s.take(ctx, f, err)
		case err == nil && (checksAll || f.IsBehind()):
			drifted := refusal.Drifted.New("%s is %s, but %s", f.Path, f.State, foreign).
				WithHint("If it belongs here, run: %s", s.command(f.Name))
			s.report(fileResult{File: f}, drifted)
		default:
			s.leaveOut(doc.Name, foreign)
		}
	}
	return nil
}

// isAboutFile tells what is wrong with one file or document from a failure to reach the office.
func isAboutFile(err error) bool {
	code := refusal.From(err).Code
	return code == refusal.FileUnreadable || code == refusal.BadDocumentName || code == refusal.ContentErased
}

func (s *survey) leaveOut(name, why string) {
	s.result.LeftOut = append(s.result.LeftOut, leftOut{name, why, s.command(name)})
}

// command renders one document. A seat chose its name, so that is quoted for a shell.
func (s *survey) command(name string) string {
	if strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	line := "saipost doc render " + front.ShellWord(name) + " --space " + s.space
	if s.dir != "." {
		line += " --dir " + front.ShellWord(s.dir)
	}
	return line
}

// isOwnFile reports whether a write makes a document's file the project's: its text came from that
// very file, or it adds Markdown, which no tool runs. A Makefile that is given as text does not.
func isOwnFile(name, source string, isNew bool) bool {
	from, errFrom := os.Stat(source)
	own, errOwn := os.Stat(name)
	if errFrom == nil && errOwn == nil && os.SameFile(from, own) {
		return true
	}
	return isNew && strings.HasSuffix(strings.ToLower(name), ".md")
}

// writeOwnFile is Write for a document whose file in the working folder becomes the project's.
func (a *app) writeOwnFile(ctx context.Context, l client.Ledger, e client.Edit) (document.Document, error) {
	space, errSpace := l.Space(ctx)
	folder, err := rendered.Open(".", l.Documents())
	if err != nil {
		return l.Documents().Write(ctx, e) // a text can be added from a folder that cannot be read
	}
	defer folder.Close()
	record, err := folder.Record(space)
	err = cmp.Or(errSpace, err)
	if err == nil && e.Base == 0 {
		err = folder.CheckUnshared(ctx, e.Name)
	}
	if err != nil {
		return document.Document{}, err
	}
	written, err := folder.Documents.Write(ctx, e)
	if err != nil {
		return written, err
	}
	if err := folder.CheckInside(written.Name); err != nil {
		a.Remark(refusal.From(err).Message + ", so it is not rendered here")
	} else {
		a.recordFile(record, written.Name)
	}
	return written, nil
}
