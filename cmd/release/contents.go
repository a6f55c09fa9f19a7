package main

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

//go:embed systemd debian
var assets embed.FS

// file is a member of an archive or of the output.
type file struct {
	name       string // with forward slashes
	data       []byte
	executable bool
}

// release is what every target's packages hold besides the program.
type release struct {
	stamp
	docs, manuals, completions, systemd []file
}

func gather(source fs.FS, s stamp) (r release, err error) {
	r.stamp = s
	r.docs, err = readFiles(source, "README.md", "ARCHITECTURE.md", "CHANGELOG.md", "docs", "spec")
	if err != nil {
		return r, err
	}
	if r.systemd, err = readFiles(assets, "systemd"); err != nil {
		return r, err
	}
	if r.manuals, err = manuals(s); err != nil {
		return r, err
	}
	r.completions, err = completions()
	return r, err
}

// packages returns t's archive, and for Linux its Debian package too.
func (r release) packages(t target, program []byte) (packages []file, err error) {
	top := fmt.Sprintf("saipost_%s_%s_%s", strings.TrimPrefix(r.version, "v"), t.os, t.arch)
	files := slices.Concat(r.docs, under("completions", r.completions))
	if t.os == "windows" {
		data, err := zipped(under(top, append(files, file{"saipost.exe", program, true})), r.date)
		return []file{{name: top + ".zip", data: data}}, err
	}
	files = append(slices.Concat(files, under("man/man1", r.manuals)), file{"saipost", program, true})
	if t.os == "linux" {
		deb, err := r.debian(t.arch, program)
		if err != nil {
			return nil, err
		}
		files, packages = append(files, r.systemd...), []file{deb}
	}
	data, err := tarball("", under(top, files), r.date)
	return append(packages, file{name: top + ".tar.gz", data: data}), err
}

// readFiles reads the files at and under each root, but for hidden ones such as an editor leaves.
func readFiles(source fs.FS, roots ...string) (files []file, err error) {
	for _, root := range roots {
		err := fs.WalkDir(source, root, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.Contains(name, "/.") {
				return err
			}
			data, err := fs.ReadFile(source, name)
			files = append(files, file{name: name, data: data})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func under(dir string, files []file) []file {
	files = slices.Clone(files)
	for i := range files {
		files[i].name = path.Join(dir, files[i].name)
	}
	return files
}
