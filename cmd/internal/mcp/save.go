package mcp

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/saipost/saipost/cmd/internal/project"
	"github.com/saipost/saipost/cmd/internal/userfile"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/postoffice/client"
)

// A host asks its user nothing about the files that a tool writes, and their sender chose their names. So they go
// only where nothing reads them unasked: inside the project, in no hidden folder, and beside no other file.

// heededNames are those that a host or git obeys in any folder, in lower case.
var heededNames = []string{
	"agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "skill.md",
	"hooks.json", "mcp.json", "settings.json", "opencode.json", "opencode.jsonc", "head",
}

// harmless returns a name that is neither hidden nor heeded. Some systems ignore dots and spaces at its end.
func harmless(name string) string {
	if strings.HasPrefix(name, ".") || slices.Contains(heededNames, strings.ToLower(strings.TrimRight(name, ". "))) {
		return "attached-" + name
	}
	return name
}

func (s *server) save(ctx context.Context, b bundle, typed string) (string, error) {
	here, err := project.Find("")
	if err != nil {
		return "", err
	}
	folder, err := folderToSaveIn(here.Root, s.client.Home(), barePath(typed))
	if err != nil {
		return "", err
	}
	if namesTheFile(filepath.Join(here.Root, folder), b.files) {
		return "", refusal.Usage.New("save takes a folder, and %s reads as a file's name", refusal.Quote(typed)).
			WithHint("Give a folder, such as attachments. A file keeps its own name there.")
	}
	files := slices.Clone(b.files)
	for i := range files {
		files[i].Name = harmless(files[i].Name)
	}
	top, err := os.OpenRoot(here.Root) // which a link that is made meanwhile cannot leave
	if err != nil {
		return "", refusal.OutputFailed.New("%v", err)
	}
	defer func() { _ = top.Close() }() // it holds no data
	if folder == "." || holdsOthers(top, folder, files) {
		folder = filepath.Join(folder, b.id.Short())
	}
	if err := s.saveUnder(ctx, top, folder, files); err != nil {
		return "", err
	}
	var names []string
	for _, file := range files {
		names = append(names, file.Name)
	}
	list := s.newFrame().around("files "+b.source, fewRows(names))
	return "Saved in " + filepath.Join(here.Root, folder) + ":\n" + list, nil
}

// folderToSaveIn returns where a path leads, from the top of the project.
func folderToSaveIn(root, office, path string) (string, error) {
	refuse := func(why string) error {
		return refusal.Forbidden.New("the folder %s %s", refusal.Quote(path), why).
			WithHint("Give save a new folder in the project, such as attachments.")
	}
	resolved, errPath := userfile.RealPath(path)
	name, err := filepath.Rel(root, resolved)
	switch {
	case errPath != nil || err != nil || !filepath.IsLocal(name) || filepath.Dir(root) == root ||
		strings.HasPrefix(path, "~"):
		return "", refuse("is not inside the project")
	case name != "." && isHidden(name):
		return "", refuse("is hidden, or in a hidden folder")
	case isUnder(filepath.Join(nearestThere(resolved), "file"), office):
		return "", refuse("is in the office's folder")
	}
	return name, nil
}

// namesTheFile reports whether a path that is not there ends as the only file does, and so was meant as its new name.
func namesTheFile(path string, files []client.File) bool {
	ending := filepath.Ext(path)
	return len(files) == 1 && ending != "" && strings.EqualFold(ending, filepath.Ext(files[0].Name)) && !exists(path)
}

// nearestThere returns the longest start of a path that exists.
func nearestThere(path string) string {
	for path != filepath.Dir(path) && !exists(path) {
		path = filepath.Dir(path)
	}
	return path
}

func holdsOthers(top *os.Root, folder string, files []client.File) bool {
	entries, _ := fs.ReadDir(top.FS(), filepath.ToSlash(folder)) // one that is not there holds nothing
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return !slices.ContainsFunc(files, func(f client.File) bool { return f.Name == entry.Name() })
	})
}

func (s *server) saveUnder(ctx context.Context, top *os.Root, name string, files []client.File) error {
	if info, err := top.Lstat(name); err == nil && !info.IsDir() { // such as a link with the message's id for its name
		return refusal.FileExists.New("%s is there, and is not a folder", refusal.Quote(name))
	}
	if err := top.MkdirAll(name, 0o700); err != nil {
		return refusal.OutputFailed.New("%v", err)
	}
	folder, err := top.OpenRoot(name)
	if err != nil {
		return refusal.OutputFailed.New("%v", err)
	}
	defer func() { _ = folder.Close() }() // it holds no data
	return s.client.SaveFiles(ctx, files, folder)
}
