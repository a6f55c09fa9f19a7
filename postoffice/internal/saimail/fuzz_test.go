package saimail

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/legacy"
	"github.com/saipost/saipost/postoffice/internal/mail"
)

type oneKey envelope.PublicKeys

func (k oneKey) Keys(string) envelope.PublicKeys { return envelope.PublicKeys(k) }

// sampleFolder has a file of every sort.
func sampleFolder(t testing.TB) fstest.MapFS {
	signing, opening, at := envelope.NewSigningKey(envelope.Secret{1}), envelope.NewOpeningKey(envelope.Secret{2}), time.Unix(1e9, 0).UTC()
	seats := oneKey{Verifying: []envelope.VerifyingKey{signing.Public()}, Sealing: []envelope.SealingKey{opening.Public()}}
	finding := legacy.Section{Text: "a finding", Evidence: []envelope.Hash{envelope.HashOf(nil)}}
	packet, err := legacy.Build(legacy.Fields{Subject: "dns", Scope: "staging", Created: at, Worked: finding, Failed: finding, Misleading: finding, Watch: finding})
	testrig.Must(t, err)
	sealed, err := envelope.Seal(envelope.Header{From: "ann", To: "ben", Kind: legacy.Kind, Topic: legacy.Topic, Created: at}, packet.Bytes(), signing, opening.Public())
	testrig.Must(t, err)
	verified, err := sealed.Verify(seats)
	testrig.Must(t, err)
	opened, err := verified.Open(seats, opening)
	testrig.Must(t, err)
	proof, err := legacy.Prove(opened)
	testrig.Must(t, err)
	adopted, err := proof.Adopt("ben", legacy.Receipt{ID: sealed.ID(), Header: sealed.Header(), ReceivedAt: at}, at)
	testrig.Must(t, err)

	dir := filepath.Join(t.TempDir(), "mail")
	w, err := NewWriter(dir)
	testrig.Must(t, err)
	w.Message(mail.Moved{ID: sealed.ID(), Header: sealed.Header(), ReceivedAt: at, Read: true, Container: sealed.Bytes()})
	w.Message(mail.Moved{ID: envelope.HashOf(nil), Header: sealed.Header(), ReceivedAt: at, ExpiredAt: at.Add(time.Hour), Life: 3600})
	w.Held(mail.MovedHeld{Code: refusal.BadSignature, Bytes: []byte("forged")})
	w.Legacy("ben", adopted)
	testrig.Must(t, w.Publish(nil))
	files := fstest.MapFS{}
	testrig.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			files[name] = &fstest.MapFile{Data: testrig.Read(t, filepath.Join(dir, name))}
		}
		return err
	}))
	return files
}

// The input is an edit to one file of a folder, which each process seals anew.
func FuzzFolder(f *testing.F) {
	sample := sampleFolder(f)
	names := slices.Sorted(maps.Keys(sample))
	original, err := Read(sample)
	testrig.Must(f, err)
	for i, name := range names {
		f.Add(uint8(i), uint16(0), uint16(0), []byte("\ufeff"))
		for _, at := range regexp.MustCompile(`2001-[^"]*`).FindAllIndex(sample[name].Data, -1) {
			for _, time := range []string{"2026-03-01T09:30:00+02:00", "9999-12-31T23:59:59-05:00", "0000-01-01T00:00:00+05:00"} {
				f.Add(uint8(i), uint16(at[0]), uint16(at[1]-at[0]), []byte(time))
			}
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, at, cut uint16, put []byte) {
		files, name := maps.Clone(sample), names[int(which)%len(names)]
		files[name] = &fstest.MapFile{Data: testrig.Edit(sample[name].Data, at, cut, put)}
		folder, err := Read(files)
		if !testrig.Accepted(t, err) {
			return
		}
		testrig.Equal(t, "nothing is lost or made up", len(folder.Messages) == len(original.Messages) && len(folder.Held) == 1 && len(folder.Legacies) == 1, true)
		testrig.Equal(t, "the account", folder.Legacies[0].ID(), original.Legacies[0].ID())
		for _, m := range folder.Messages {
			m, err := folder.Whole(m)
			testrig.Must(t, cmp.Or(err, m.Check()))
			testrig.Equal(t, "a body has its id", !m.ExpiredAt.IsZero() || envelope.HashOf(m.Container) == m.ID, true)
			_, err = json.Marshal(m) // as it is on its way to the office
			testrig.Must(t, err)
		}
	})
}
