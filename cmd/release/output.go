package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// output is the folder that receives a release.
type output struct {
	dir  string
	log  io.Writer
	sums []byte
}

// newOutput refuses a folder that holds anything, as SHA256SUMS would not cover that.
func newOutput(dir string, log io.Writer) (*output, error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return nil, fmt.Errorf("%s is not empty", dir)
	}
	return &output{dir: dir, log: log}, os.MkdirAll(dir, 0o755)
}

func (o *output) add(files ...file) error {
	for _, f := range files {
		path := filepath.Join(o.dir, f.name)
		if err := os.WriteFile(path, f.data, 0o644); err != nil {
			return err
		}
		o.sums = fmt.Appendf(o.sums, "%x  %s\n", sha256.Sum256(f.data), f.name)
		fmt.Fprintln(o.log, path)
	}
	return nil
}

// finish writes SHA256SUMS, so a release that has that file is whole.
func (o *output) finish() error { return o.add(file{name: "SHA256SUMS", data: o.sums}) }
