package keys

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"golang.org/x/text/encoding/unicode"
)

func TestRacingMakersGetTheSameKeys(t *testing.T) {
	dir := In(disk.OS{}, filepath.Join(t.TempDir(), "keys"))
	var group sync.WaitGroup
	var got [8]string
	for i := range got {
		group.Go(func() {
			id, err := dir.EnsureSeatIn("bob", File)
			got[i] = fmt.Sprint(id.Public(), err)
		})
	}
	group.Wait()
	id, err := dir.Seat("BOB")
	testrig.Must(t, err)
	for _, keys := range got {
		testrig.Equal(t, "keys", keys, fmt.Sprint(id.Public(), nil))
	}
	info, err := os.Stat(filepath.Join(dir.path, "bob.json"))
	testrig.Must(t, err)
	testrig.Equal(t, "mode", info.Mode().Perm(), 0o600)
	testrig.Equal(t, "printed", fmt.Sprintf("%v, %+v, %#v", id, id, id), "the keys of bob, the keys of bob, the keys of bob")
	_, err = dir.EnsureSeatIn("Bob", File)
	testrig.Refused(t, err, refusal.SeatNameConflict)
	_, err = dir.EnsureSeatIn("../bob", File)
	testrig.Refused(t, err, refusal.BadSeat)
}

func TestADamagedKeyFileIsNeverReplaced(t *testing.T) {
	dir := In(disk.OS{}, t.TempDir())
	for _, name := range []string{"bob.json", officeFile} {
		testrig.Write(t, filepath.Join(dir.path, name), []byte("{damaged"))
	}
	_, err := dir.EnsureSeatIn("bob", File)
	testrig.Refused(t, err, refusal.BadKeyFile)
	_, err = dir.EnsureOffice()
	testrig.Refused(t, err, refusal.BadKeyFile)
	testrig.Equal(t, "files as they were", len(testrig.FilesHolding(t, dir.path, []byte("{damaged"))), 2)
}

func TestImport(t *testing.T) {
	seed := strings.Repeat("ab", 32)
	clean := `{"ed25519_seed": "` + seed + `"}`
	want, err := ReadImport(strings.NewReader(clean))
	testrig.Must(t, err)
	card, err := json.Marshal(CardOf("bob", want.Public))
	testrig.Must(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean + "\r\n")
	testrig.Must(t, err)
	for _, file := range []string{"\ufeff" + clean, utf16, strings.ToUpper(clean), strings.Replace(clean, "seed", "private", 1), string(card)} {
		got, err := ReadImport(strings.NewReader(file))
		testrig.Must(t, err)
		testrig.Equal(t, "public keys", fmt.Sprint(got.Public), fmt.Sprint(want.Public))
	}
	other, _ := envelope.NewSigningKey(envelope.NewSecret()).Public().MarshalText()
	for _, file := range []string{
		"", "{}", seed, `["` + seed + `"]`, `{"ed25519_seed": "` + seed + `ab"}`, clean + strings.Repeat(" ", maxKeyFile),
		`{"ed25519_seed": "` + seed + `", "ed25519_public": "` + string(other) + `"}`,
	} {
		_, err := ReadImport(strings.NewReader(file))
		testrig.Refused(t, err, refusal.BadKeyFile)
		testrig.Equal(t, "quotes the seed", strings.Contains(err.Error(), "abab"), false)
	}
}
