package project

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/saipost/saipost/cmd/internal/userfile"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/text/glob"
	"github.com/saipost/saipost/postoffice"
	"golang.org/x/text/unicode/norm"
)

// Locator gives paths on this machine the names that they have in reservations. A file has the same name in every
// worktree, from any folder, through any link, and before it exists.
//
// A path belongs to the innermost project around it. What is in no project is named from the top of its file system.
type Locator struct {
	registry Registry
	dir      string
}

// NewLocator reads relative paths from dir, or if that is empty from the working folder. home is the office's folder.
func NewLocator(home, dir string) (Locator, error) {
	registry, err := ReadRegistry(home)
	if err != nil {
		return Locator{}, err
	}
	dir, err = userfile.RealPath(dir)
	if err != nil {
		return Locator{}, refusal.FileUnreadable.New("cannot find the working folder: %v", err)
	}
	return Locator{registry, dir}, nil
}

// tree is a folder that patterns start from.
type tree struct {
	top  string
	name string // the same for all worktrees
}

func (t tree) isProject() bool { return filepath.Dir(t.top) != t.top }

// treeOf returns the tree that a real path is in.
func (l Locator) treeOf(path string) (tree, error) {
	for !isFolder(path) && filepath.Dir(path) != path {
		path = filepath.Dir(path)
	}
	p, err := Find(path)
	if err != nil {
		return tree{}, err
	}
	if p.isRepository() {
		return tree{p.Root, nameForReservations(folderOf(p.Key))}, nil
	}
	top := filepath.VolumeName(path) + string(filepath.Separator)
	if binding, found := l.registry.Around(p); found {
		top = binding.Folder()
	}
	return tree{top, nameForReservations(top)}, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// nameForReservations has the folder's inode, as containers and machines that share an office often have
// different projects at one path.
func nameForReservations(folder string) string {
	var inode uint64
	if info, err := os.Stat(folder); err == nil {
		inode = userfile.Inode(info)
	}
	return fmt.Sprintf("%s#%d", oneSpelling(filepath.ToSlash(folder)), inode)
}

// oneSpelling folds what the system's usual file systems take for the same name.
func oneSpelling(text string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return norm.NFC.String(strings.ToLower(text))
	}
	return text
}

// path names a real path of t, followed by the names of a glob.
func (t tree) path(resolved string, rest []string) (postoffice.Path, error) {
	below, err := filepath.Rel(t.top, resolved)
	if err != nil {
		return postoffice.Path{}, err
	}
	names := append([]string{glob.Escape(filepath.ToSlash(below))}, rest...)
	if len(rest) == 0 && isFolder(resolved) {
		names = append(names, "")
	}
	text := strings.TrimPrefix(strings.Join(names, "/"), "./")
	if text == "" {
		text = "."
	}
	pattern, err := glob.Parse(oneSpelling(text))
	return postoffice.Path{Project: t.name, Pattern: pattern.String()}, err
}

// Here is the whole project that the folder is in, or if it is in none the folder itself.
func (l Locator) Here() (postoffice.Path, error) {
	t, err := l.treeOf(l.dir)
	if err != nil {
		return postoffice.Path{}, err
	}
	if t.isProject() {
		return t.path(t.top, nil)
	}
	return t.path(l.dir, nil)
}

// File names one file. No character of its path is special.
func (l Locator) File(path string) (postoffice.Path, error) {
	_, named, err := l.locate(l.absolute(path), nil)
	return named, err
}

func (l Locator) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(l.dir, path)
}

func (l Locator) locate(path string, rest []string) (tree, postoffice.Path, error) {
	resolved, err := userfile.RealPath(path)
	if err != nil {
		return tree{}, postoffice.Path{}, refusal.BadPath.New("cannot follow %s: %v", refusal.Quote(path), err)
	}
	t, err := l.treeOf(resolved)
	if err != nil {
		return tree{}, postoffice.Path{}, err
	}
	named, err := t.path(resolved, rest)
	return t, named, err
}

// Patterns names files, folders and globs as a user typed them.
func (l Locator) Patterns(typed []string) (paths []postoffice.Path, err error) {
	here, err := l.treeOf(l.dir)
	if err != nil {
		return nil, err
	}
	for _, each := range typed {
		texts, err := glob.Expand(filepath.ToSlash(each))
		if err != nil {
			return nil, err
		}
		for _, text := range texts {
			path, err := l.pattern(here, text)
			if err != nil {
				return nil, err
			}
			paths = append(paths, path)
		}
		if len(paths) > postoffice.MaxPaths { // the office refuses these, and says why
			break
		}
	}
	return paths, nil
}

// pattern refuses a path that leaves the project here for none, as /src/a.go would for src/a.go.
func (l Locator) pattern(here tree, text string) (postoffice.Path, error) {
	if isGone(l.absolute(text)) {
		text = strings.Trim(text, " \ufeff") // as in {a, b}, or the first line of a saved list
	}
	if text == "" {
		return postoffice.Path{}, refusal.BadPath.New("a path is empty")
	}
	if below, found := strings.CutPrefix(text, "~/"); found {
		home, err := os.UserHomeDir()
		if err != nil {
			return postoffice.Path{}, refusal.BadPath.New("%v", err)
		}
		text = glob.Escape(filepath.ToSlash(home)) + "/" + below
	}
	if l.looksLikeSeveral(text) {
		return postoffice.Path{}, refusal.BadPath.New("%s does not exist, and looks like several paths", refusal.Quote(text)).
			WithHint("Give each path by itself. If it is one, write ? for its comma or space.")
	}
	start, rest := l.split(text)
	t, path, err := l.locate(start, rest)
	typedWithin := strings.HasPrefix(start, here.top+string(filepath.Separator))
	if err == nil && here.isProject() && !t.isProject() && !typedWithin {
		return path, refusal.BadPath.New("%s is outside the project in %s, and in no other", refusal.Quote(text), here.top)
	}
	return path, err
}

// looksLikeSeveral reports a list in one argument, which would reserve none of its files.
func (l Locator) looksLikeSeveral(text string) bool {
	if !strings.ContainsAny(text, ", ") {
		return false
	}
	missing := ""
	for path := l.absolute(glob.Unescape(text)); isGone(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
		missing = "/" + filepath.Base(path) + missing
	}
	return regexp.MustCompile(`,|/ |\.[A-Za-z]+ `).MatchString(missing)
}

// split parts a pattern before its first name that is not plain. One with brackets is plain if it exists,
// as in app/[id]/page.tsx.
func (l Locator) split(text string) (start string, rest []string) {
	names := strings.Split(text, "/")
	upTo := func(n int) string {
		return l.absolute(filepath.FromSlash(glob.Unescape(strings.Join(names[:n], "/") + "/")))
	}
	for i, name := range names {
		if name == "" && i < len(names)-1 || name == "." || name == ".." || glob.IsPlain(name) {
			continue
		}
		if name != "" && !strings.ContainsAny(name, "*?") && !isGone(upTo(i+1)) {
			continue
		}
		if i == 0 {
			return l.dir, names
		}
		return upTo(i), names[i:]
	}
	return upTo(len(names)), nil
}

// Show writes a path for somebody in the project here: from its top, or in full if it is not of that project.
func Show(path, here postoffice.Path) string {
	if path.Project == here.Project && here.Pattern == "**" {
		return path.Pattern
	}
	below, found := strings.CutPrefix(path.Pattern, here.Pattern)
	if found && below != "" && path.Project == here.Project {
		return below
	}
	folder := path.Project
	if i := strings.LastIndexByte(folder, '#'); i >= 0 {
		folder = folder[:i]
	}
	return strings.TrimSuffix(folder, "/") + "/" + path.Pattern
}
