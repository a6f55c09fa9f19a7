package home

import (
	"testing"

	"github.com/saipost/saipost/internal/storage/disk"
)

func TestAHomeWhoseOfficeIsInADatabasePassesItsCheck(t *testing.T) {
	h := On(disk.OS{}, t.TempDir())
	if err := h.PublishDatabase(); err != nil {
		t.Fatal(err)
	}
	if err := h.Check(); err != nil {
		t.Fatal(err)
	}
}
