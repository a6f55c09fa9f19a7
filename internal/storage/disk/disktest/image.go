package disktest

import (
	"bytes"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Image is a tree of files by their slashed paths. A folder's path ends in a slash. Its bytes are shared, and never changed.
type Image map[string][]byte

// Crash returns what power loss could leave now. Each unsynced sector, size and change
// of a name survives with the chance keep, whatever became of the others. It may be called from a Hook.
func (d *Disk) Crash(random *rand.Rand, keep float64) Image {
	d.mu.Lock()
	defer d.mu.Unlock()
	folders := map[*node]map[string]*node{}
	namesOf := func(folder *node) map[string]*node {
		if folders[folder] == nil {
			folders[folder] = maps.Clone(folder.stableNames)
		}
		return folders[folder]
	}
	for _, change := range d.unsynced {
		if random.Float64() < keep {
			change.apply(namesOf)
		}
	}
	image := Image{}
	var walk func(prefix string, folder *node)
	walk = func(prefix string, folder *node) {
		names := namesOf(folder)
		for _, name := range slices.Sorted(maps.Keys(names)) {
			if n := names[name]; n.names == nil {
				image[prefix+name] = n.afterCrash(random, keep)
			} else {
				image[prefix+name+"/"] = nil
				walk(prefix+name+"/", n)
			}
		}
	}
	walk("", d.top)
	return image
}

// ReadImage returns the folders and plain files under dir.
func ReadImage(dir string) (Image, error) {
	image, tree := Image{}, os.DirFS(dir)
	return image, fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir():
			image[name+"/"] = nil
		case entry.Type().IsRegular():
			image[name], err = fs.ReadFile(tree, name)
		}
		return err
	})
}

// Write puts the image in dir, on the real file system.
func (image Image) Write(dir string) error {
	for name, data := range image {
		to := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o700)
		switch {
		case err != nil || strings.HasSuffix(name, "/"):
		case bytes.Count(data, []byte{0}) < len(data):
			err = os.WriteFile(to, data, 0o600)
		default: // a hole is far cheaper
			if err = os.WriteFile(to, nil, 0o600); err == nil {
				err = os.Truncate(to, int64(len(data)))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tree returns the image's top folder, with everything synced.
func (image Image) tree() *node {
	top := newFolder()
	for name, data := range image {
		folder, parts := top, strings.Split(name, "/")
		for i, part := range parts {
			if part != "" && folder.names[part] == nil {
				n := newFolder()
				if i == len(parts)-1 {
					n = newFile(data)
				}
				folder.names[part], folder.stableNames[part] = n, n
			}
			folder = folder.names[part]
		}
	}
	return top
}
