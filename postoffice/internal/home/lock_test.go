package home

import (
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func TestTheLockHasOneHolder(t *testing.T) {
	h, err := At(t.TempDir())
	testrig.Must(t, err)
	unlock, err := h.Lock()
	testrig.Must(t, err)
	_, err = h.Lock()
	testrig.Refused(t, err, refusal.OfficeBusy)
	testrig.Must(t, unlock())
	unlock, err = h.Lock()
	testrig.Must(t, err)
	testrig.Must(t, unlock())
}
