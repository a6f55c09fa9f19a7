package keys

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

func FuzzKeyFilesCardsAndBundles(f *testing.F) {
	secret := strings.Repeat("5e", 32)
	sealed := `{"scheme":"` + vaultScheme + `","passes":1,"memory_kib":8192,"lanes":1,"salt":"0123456789abcdef","nonce":"` + strings.Repeat("A", 32) + `","sealed":"` + strings.Repeat("A", 24) + `"}`
	for _, seed := range []string{
		`{"seat":"bob","ed25519_public":"PUBLIC","x25519_public":"PUBLIC"}`, `{"ed25519_seed":"SECRET","x25519_private":" SECRET"}`,
		`{"custody":"file","ed25519_seeds":["SECRET"],"x25519_privates":["SECRET"]}`, sealed,
		`{"custody":"keyring","public":{"ed25519":["PUBLIC"]},"keyring_entries":["bob/` + strings.Repeat("A", 26) + `"]}`,
		`{"custody":"passphrase","public":{"x25519":["PUBLIC"]},"vault":` + sealed + `}`,
	} {
		f.Add(seed)
	}
	spelled := strings.NewReplacer("SECRET", secret, "PUBLIC", strings.Repeat("09", 32))
	f.Fuzz(func(t *testing.T, text string) {
		text = spelled.Replace(text)
		accepted := func(err error) bool {
			testrig.Equal(t, "a refusal holds a key", strings.Contains(fmt.Sprint(err), secret[:12]), false)
			return testrig.Accepted(t, err)
		}
		if in, err := ReadImport(strings.NewReader(text)); accepted(err) {
			card, err := json.Marshal(CardOf(in.Seat, in.Public))
			testrig.Must(t, err)
			again, err := ReadImport(bytes.NewReader(card))
			testrig.Must(t, err)
			testrig.Equal(t, "its card", reflect.DeepEqual(CardOf(again.Seat, again.Public), CardOf(in.Seat, in.Public)), true)
			testrig.Equal(t, "private keys on its card", again.Private.keys.count(), 0)
		}
		if file, err := (keyFile{}).holding([]byte(text)); accepted(err) && len(text) < maxKeyFile/2 {
			again, err := file.storing(file.stored)
			testrig.Must(t, err)
			testrig.Equal(t, "written back", again.Custody == file.Custody && again.match(file.public()), true)
		}
		// A vault may rightly cost a gigabyte and many seconds to try.
		if v := new(vault); json.Unmarshal([]byte(text), v) != nil || !v.valid() || v.Passes*v.MemoryKiB <= 8<<10 {
			_, err := OpenBundle([]byte(text), "not its passphrase")
			testrig.Equal(t, "a bundle opened without its passphrase", accepted(err), false)
		}
	})
}
