package mcp

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/saipost/saipost/cmd/internal/project"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/secrets"
	"github.com/saipost/saipost/promotion"
)

// A host runs this server outside its sandbox, and asks its user nothing about the files that a tool reads.
// So a tool reads only the project's own files, and none that is hidden or holds a credential.

const (
	maxPath      = 4096
	pasteInstead = "Give the path of a file in the project, or the lines themselves."
)

var (
	// pathForm is what would be taken for a path although no such file is there.
	pathForm = regexp.MustCompile(`^(?:` +
		`[^\s:]*\.[A-Za-z]\w{0,7}(?:[:#]L?\d+(?:-L?\d+)?)*` + // test.log, main.go:42, a.log#L3-L9
		`|[\w.~-]*[A-Za-z.~][\w.~-]*(?:[/\\][\w.-]*)+` + // logs/today
		`|(?:\$\{?\w+\}?|%\w+%)[/\\][^\s:]*` + // $HOME/notes
		`|(?:/|[A-Za-z]:[/\\])[^\s:]*` + // /var/log/syslog
		`|(?:[.~]{0,2}/|[A-Za-z]:[/\\])[^:\n]*\.[A-Za-z]\w{0,7}` + // ./my logs/a.txt
		`)$`)
	// pointer is a path in a Markdown link, or after a word that only points to it.
	pointer = regexp.MustCompile(`^(?:\[[^\]\n]*\]\(([^)\s]+)\)|(?i:see|file:|path:) +(\S+?)\.?)$`)
	// seatKeys is in a key file, wherever that was copied to. See spec/keys.md.
	seatKeys        = regexp.MustCompile(`"(?:ed25519_seeds|x25519_privates)"\s*:\s*\[`)
	noEvidenceWords = []string{"", "none", "null", "n/a", "-"}
)

// evidenceOf reads an evidence argument: the text itself, or the paths of files. It also says which files it took.
func (s *server) evidenceOf(given string) (exhibits []promotion.Exhibit, took string, err error) {
	if given == "" {
		return nil, "", nil
	}
	if slices.Contains(noEvidenceWords, strings.ToLower(strings.TrimSpace(given))) {
		return nil, "", refusal.EmptyInput.New("the evidence says nothing").WithHint("Leave evidence out if there is none.")
	}
	paths := pathsIn(given)
	if paths == nil {
		return []promotion.Exhibit{promotion.ExhibitOf([]byte(given))}, "", nil
	}
	room := promotion.MaxContent
	for _, path := range paths {
		data, err := readProjectFile(path, s.client.Home(), room)
		if err != nil {
			return nil, "", err
		}
		room -= len(data)
		exhibits = append(exhibits, promotion.ExhibitOf(data))
		took += "Its evidence is the content of " + refusal.Quote(path) + ".\n"
	}
	return exhibits, took, nil
}

// exhibitOf is evidenceOf where one piece is taken. It returns nil for none.
func (s *server) exhibitOf(given string) (exhibit *promotion.Exhibit, took string, err error) {
	exhibits, took, err := s.evidenceOf(given)
	switch {
	case err != nil || len(exhibits) == 0:
		return nil, "", err
	case len(exhibits) > 1:
		return nil, "", refusal.Usage.New("this takes one piece of evidence").WithHint("Make one call for each.")
	}
	return &exhibits[0], took, nil
}

// pathsIn returns nil unless text is one path, or a list of nothing else.
func pathsIn(text string) []string {
	whole := barePath(text)
	if exists(whole) {
		return []string{whole}
	}
	items, isList := jsonList(text)
	if !isList {
		items = strings.FieldsFunc(unbracketed(text), func(r rune) bool { return r == '\n' || r == ',' })
	}
	if len(items) == 1 && !isPath(barePath(items[0])) {
		items = strings.Fields(items[0])
	}
	if len(items) > promotion.MaxCites {
		return nil
	}
	var paths []string
	for _, item := range items {
		path := barePath(item)
		if path != "" && !isPath(path) {
			return nil
		}
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// barePath takes off what models put around a path.
func barePath(text string) string {
	text = pointer.ReplaceAllString(strings.TrimSpace(text), "$1$2")
	text = strings.Trim(text, "`\"'")
	return strings.TrimPrefix(strings.TrimPrefix(text, "@"), "file://")
}

func isPath(text string) bool {
	return len(text) <= maxPath && (pathForm.MatchString(text) || exists(text))
}

func exists(path string) bool {
	if path == "" || len(path) > maxPath {
		return false
	}
	_, err := os.Lstat(locate(path))
	return err == nil
}

// locate looks for a relative path in the working folder, and then at the top of the project.
func locate(path string) string {
	_, absent := os.Lstat(path)
	if absent == nil || filepath.IsAbs(path) {
		return path
	}
	here, err := project.Find("")
	if err != nil {
		return path
	}
	return filepath.Join(here.Root, path)
}

// checkNotPath refuses a text that is only the name of a file, whose content was meant.
func checkNotPath(field, text string) error {
	path := barePath(text)
	isSentence := pointer.MatchString(strings.TrimSpace(text))
	if isSentence || !exists(path) || !pathForm.MatchString(path) {
		return nil
	}
	return refusal.Usage.New("%s is the path of a file, which would not be read", field).
		WithHint("Give the text itself. To mean the name, put it in a sentence.")
}

func isHidden(name string) bool { return strings.Contains("/"+filepath.ToSlash(name), "/.") }

func holdsCredential(data []byte) bool { return len(secrets.Scan(data)) > 0 || seatKeys.Match(data) }

// openProjectFile opens a plain file that a tool may read, or has refuse say why not.
func openProjectFile(path, office string, refuse func(why string) error) (*os.File, error) {
	here, err := project.Find("")
	if err != nil {
		return nil, err
	}
	name, inside := nameWithin(here.Root, locate(path))
	switch {
	case !inside || filepath.Dir(here.Root) == here.Root:
		return nil, refuse("reads as a path, and names no file inside the project")
	case isHidden(name):
		return nil, refuse("is hidden, or in a hidden folder")
	case isUnder(filepath.Join(here.Root, name), office):
		return nil, refuse("is in the office's folder")
	}
	info, err := os.Lstat(filepath.Join(here.Root, name))
	if err != nil || !info.Mode().IsRegular() {
		return nil, refuse("is not a plain file")
	}
	file, err := os.OpenInRoot(here.Root, name) // which a link that was made meanwhile cannot leave
	if err != nil {
		return nil, refuse("cannot be opened")
	}
	return file, nil
}

func readProjectFile(path, office string, limit int) ([]byte, error) {
	refuse := func(why string) error {
		return refusal.FileUnreadable.New("the evidence %s %s", refusal.Quote(path), why).WithHint(pasteInstead)
	}
	file, err := openProjectFile(path, office, refuse)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	switch {
	case err != nil:
		return nil, refuse("cannot be read")
	case len(data) == 0:
		return nil, refuse("is an empty file")
	case len(data) > limit:
		return nil, refusal.ContentOversize.New("the evidence is over %d MiB", promotion.MaxContent>>20).
			WithHint("Give only the part that matters.")
	case holdsCredential(data):
		return nil, refuse("holds what looks like a credential")
	}
	return data, nil
}

// nameWithin follows every link in path, and reports whether it ends under root.
func nameWithin(root, path string) (name string, inside bool) {
	path, err := project.Resolve(path)
	if err == nil {
		name, err = filepath.Rel(root, path)
	}
	return name, err == nil && filepath.IsLocal(name)
}

// isUnder compares folders and not their names, which may differ in letter case or by a link.
func isUnder(path, folder string) bool {
	want, err := os.Stat(folder)
	for err == nil && path != filepath.Dir(path) {
		path = filepath.Dir(path)
		have, err := os.Stat(path)
		if err != nil || os.SameFile(have, want) {
			return true
		}
	}
	return false
}
