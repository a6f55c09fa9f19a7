package backup

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/postoffice/internal/home"
)

// Each path in a home is kept, by memberName, or left out, by leftOut. Strays lists those that are neither.

const (
	auditName = "recall-audit.jsonl"
	maxConfig = 1 << 20 // well past what an office reads
)

// folders are kept file by file, as they are.
var folders = []string{"outbox", "pins", "projects"}

// memberName is every name between the label and the digests. None can leave the folder that it is put in.
var memberName = sync.OnceValue(func() *regexp.Regexp {
	return anyOf(
		`config\.(toml|good)`,
		`keys\.sealed`,
		`recall-audit\.jsonl`,
		`mail/(sweeps|index\.jsonl|index\.mark)`,
		`ledger/log\.(jsonl|mark)`,
		`(mail|ledger)/bags/\d{8,19}\.bag`,
		`quarantine/(dropped|\d{10,19}-[0-9a-f]{64})`,
		`(`+strings.Join(folders, "|")+`)(/[A-Za-z0-9][A-Za-z0-9._-]{0,199}){1,4}`,
	)
})

// leftOut is what a backup does without, on purpose.
var leftOut = sync.OnceValue(func() *regexp.Regexp {
	return anyOf(
		`keys/.*`, // sealed, and only on request
		// A restore makes these again.
		`FORMAT`,
		`derived/.*`,
		`(mail|ledger)/(reserve|(index|log)\.mirror(\.mark)?)`,
		// These belong to processes, and to work that they have not finished.
		`(.*/)?(lock|[^/]*\.lock|\.staging)`,
		`daemon\.pid|office\.sock`,
		`(mail|ledger)/(probe|torn/.*|[^/]*\.repaired)`,
		`ledger/erasing-.*`,
		`\.saipost-.*`,
		// Losing these only repeats a notice, or a sweep.
		`(hooks|activity)/.*`,
		// These may hold bytes that have expired or were erased.
		`(damaged|before-migrate-[^/]*)/.*`,
		`config\.published`, // of a database that the office has left
		`embeddings\.toml`,  // the machine's own, as no restore may choose where texts are sent
	)
})

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(` + strings.Join(patterns, "|") + `)$`)
}

// Strays lists the files in an office's folder that are no part of an office, and so in no backup.
func Strays(dir string) (strays []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		known := leftOut().MatchString(name) || memberName().MatchString(name)
		if err == nil && !entry.IsDir() && !known {
			strays = append(strays, name)
		}
		return nil // a folder that cannot be read, such as lost+found, is not ours
	})
	return strays
}

// copyFolder copies a folder of the home with all below it. It takes no lock, as each file is replaced whole.
func copyFolder(ctx context.Context, h home.Home, w *writer, folder string) error {
	seen := map[string]bool{}
	for again := true; again; {
		again = false
		entries, err := os.ReadDir(filepath.Join(h.Dir(), folder))
		if err != nil {
			return disk.IgnoreMissing(err)
		}
		for _, entry := range entries {
			name := folder + "/" + entry.Name()
			switch {
			case seen[name], !memberName().MatchString(name):
			case entry.IsDir():
				err = copyFolder(ctx, h, w, name)
			case entry.Type().IsRegular() && !leftOut().MatchString(name):
				err = copyFile(h, w, name)
			}
			seen[name] = true
			if errors.Is(err, fs.ErrNotExist) { // queued mail that was refused meanwhile has another name
				again, err = true, nil
			}
			if err := errors.Join(err, ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

func copyFile(h home.Home, w *writer, name string) error {
	return disk.Use(h.FS(), filepath.Join(h.Dir(), name), os.O_RDONLY, func(f disk.File) error {
		size, err := f.Size()
		if err != nil {
			return err
		}
		return w.put(name, size, io.NewSectionReader(f, 0, size))
	})
}

// copySettings gives the restored office the settings that are in force here, and any mistake that can be read.
func copySettings(h home.Home, w *writer) error {
	good := h.GoodConfig()
	config, err := disk.ReadFile(h.FS(), h.ConfigPath(), maxConfig)
	edit := h.ReadConfig(good)
	switch {
	case edit.Mistake == nil && errors.Is(err, fs.ErrNotExist):
		return nil
	case edit.Mistake == nil:
		good = edit.Text
	case err != nil && len(good) > 0:
		config, err = bytes.Clone(good), nil
	}
	if err != nil {
		return err
	}
	if err := w.putBytes(home.ConfigName, config); err != nil || len(good) == 0 {
		return err
	}
	return w.putBytes(home.GoodConfigName, good)
}

// restoredParts are the names that a restore may move into a home, in order. Mail is last, as it makes a folder look used.
func restoredParts() []string {
	files := []string{"keys", home.ConfigName, home.GoodConfigName, auditName}
	return slices.Concat(files, folders, []string{"activity", "quarantine", "derived", "ledger", "mail"})
}
