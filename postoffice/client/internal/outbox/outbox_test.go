package outbox

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
)

func TestAnOutboxRefusesDamageAndExcess(t *testing.T) {
	box := In(disk.OS{}, t.TempDir(), []string{"https://office.example"}, "ann")
	unlock, _, err := box.Lock(t.Context(), true)
	testrig.Must(t, err)
	defer unlock()
	parcel := Parcel{ID: envelope.HashOf([]byte("mail")), To: "ben", Container: []byte("mail")}
	testrig.Must(t, box.Add(parcel, time.Now()))
	slots, err := box.Slots()
	testrig.Must(t, err)
	file := filepath.Join(box.dir, slots[0].name)

	testrig.Must(t, os.Truncate(file, 10))
	_, err = box.Read(slots[0])
	testrig.Refused(t, err, refusal.OutboxDamaged)
	testrig.Must(t, os.Truncate(file, maxBytes)) // a hole, which takes no room
	testrig.Refused(t, box.Add(parcel, time.Now()), refusal.OutboxFull)
}
