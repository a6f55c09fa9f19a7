package faults

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk/disktest"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/backup"
	"github.com/saipost/saipost/postoffice/internal/home"
)

// restores returns machines that have only the backup and keys of a finished workload, and are
// about to restore it: into a new folder, and into one that has the keys already.
func restores(t *testing.T, w *workload, last disktest.Image) (machines []cut) {
	testrig.Must(t, boot(t.Context(), w.scratch, last, func(s *site) error { return w.noteBackup(s, facts{}) }))
	everything := facts{}
	for _, a := range w.beforeBackup().acknowledged {
		for _, effect := range a.effects {
			maps.Copy(everything, effect)
		}
	}
	maps.DeleteFunc(everything, func(_, value string) bool { return value == "" }) // what has ended is no sign of a restore
	for _, keys := range []string{"keys", officeDir + "/keys"} {
		image := disktest.Image{backupFile: last[backupFile]}
		for name, data := range last {
			if file, ok := strings.CutPrefix(name, officeDir+"/keys/"); ok {
				image[keys+"/"+file] = data
			}
		}
		restore := &act{name: "restore with " + keys, effects: []facts{everything}, do: func(s *site) error { return s.restore(keys) }}
		machines = append(machines, cut{image: image, history: history{[]*act{takeBackup()}, []*act{restore}}})
	}
	return machines
}

// restore does what the manual says about whatever an earlier try has left.
func (s *site) restore(keys string) error {
	left, _ := os.ReadDir(s.home.Dir())
	if _, err := os.Stat(filepath.Join(s.home.Dir(), "FORMAT")); err == nil {
		return initOffice().do(s)
	}
	for _, entry := range left {
		if strings.HasPrefix(entry.Name(), home.RestorePrefix) {
			if err := initOffice().do(s); !errors.Is(err, refusal.NoOffice) {
				return refusal.Usage.New("init took half a restore for an office: %s", fmt.Sprint(err))
			}
		}
	}
	for _, entry := range left {
		if entry.Name() != "keys" {
			if err := os.RemoveAll(filepath.Join(s.home.Dir(), entry.Name())); err != nil {
				return err
			}
		}
	}
	return errorOf(backup.Restore(s.ctx, s.home, s.path(backupFile), postoffice.RestoreOptions{Keys: s.path(keys)}))
}
