// Package backuptest lets the program's tests, which cannot import what is internal to the post office, check a home.
package backuptest

import (
	"testing"

	"github.com/saipost/saipost/postoffice/internal/backup"
)

// NoStrays fails the test if the home has a file that backups know nothing of.
func NoStrays(t testing.TB, dir string) {
	if strays := backup.Strays(dir); len(strays) > 0 {
		t.Errorf("a backup neither keeps these, nor leaves them out on purpose: %q", strays)
	}
}
