package file

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/saipost/saipost/internal/storage/disk"
)

// sweepsPath names the empty file whose presence says that the office in dir was founded to sweep by itself.
func sweepsPath(dir string) string { return filepath.Join(dir, "mail", "sweeps") }

func (a *activity) sweepsPath() string { return sweepsPath(filepath.Dir(a.dir)) }

func (a *activity) StartSweeping(context.Context) error {
	return disk.Replace(a.fs, a.sweepsPath(), strings.NewReader(""))
}

func (a *activity) SweepsItself(context.Context) (bool, error) {
	_, err := a.fs.Size(a.sweepsPath())
	return err == nil, disk.IgnoreMissing(err)
}
