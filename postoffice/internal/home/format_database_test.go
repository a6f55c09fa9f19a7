package home

import "testing"

func TestAHomeWhoseOfficeIsInADatabasePassesItsCheck(t *testing.T) {
	h := Home{t.TempDir()}
	if err := h.PublishDatabase(); err != nil {
		t.Fatal(err)
	}
	if err := h.Check(); err != nil {
		t.Fatal(err)
	}
}
