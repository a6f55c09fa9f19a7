package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
)

// sampleFolder unpacks SAIMAIL's sample, and returns its mail/ and its seats' keys.
func sampleFolder(t *testing.T) (dir string, seats map[string]map[string]string) {
	unzipped, err := gzip.NewReader(bytes.NewReader(testrig.Vector(t, "postoffice/mail.tar.gz")))
	testrig.Must(t, err)
	dir = t.TempDir()
	for archive := tar.NewReader(unzipped); ; {
		file, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return filepath.Join(dir, "mail"), testrig.Decode[struct{ Seats map[string]map[string]string }](t, testrig.Vector(t, "postoffice/keys.json")).Seats
		}
		data, errRead := io.ReadAll(archive)
		testrig.Must(t, errors.Join(err, errRead))
		if file.FileInfo().IsDir() {
			testrig.Must(t, os.MkdirAll(filepath.Join(dir, file.Name), 0o700))
		} else {
			testrig.Write(t, filepath.Join(dir, file.Name), data)
		}
	}
}

func enrol(t *testing.T, home string, seats map[string]map[string]string, private bool) {
	for name, k := range seats {
		file, path := fmt.Sprintf(`{"ed25519_public":%q,"x25519_public":%q}`, k["ed25519_public"], k["x25519_public"]), filepath.Join(t.TempDir(), "keys")
		if private {
			file = fmt.Sprintf(`{"ed25519_seed":%q,"x25519_private":%q}`, k["ed25519_private"], k["x25519_private"])
		}
		testrig.Write(t, path, []byte(file))
		run(t, home, "seat", "import", name, path)
	}
}

func tree(t *testing.T, dir string) (listing string) {
	testrig.Must(t, filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		listing += "\n" + strings.TrimPrefix(path, dir)
		if err == nil && !e.IsDir() {
			listing += " " + envelope.HashOf(testrig.Read(t, path)).Short()
		}
		return err
	}))
	return listing
}

func refusalOf(t *testing.T, home string, args ...string) refusal.Error {
	out, _ := command(home, append(args, "--json")...).Output()
	return testrig.Decode[struct{ Error refusal.Error }](t, out).Error
}

func TestSaimailsSampleMakesTheRoundTrip(t *testing.T) {
	oneAtATime(t)
	home, again := t.TempDir(), filepath.Join(t.TempDir(), "mail")
	sample, seats := sampleFolder(t)
	run(t, home, "init")
	testrig.Equal(t, "names who is lacking", strings.Contains(refusalOf(t, home, "import", "saimail", sample).Hint, "alice, bob, carol"), true)
	enrol(t, home, seats, false)
	for _, want := range []postoffice.Transferred{{Messages: 30, Quarantined: 6, Legacies: 3}, {}} {
		testrig.Equal(t, "added", testrig.Decode[postoffice.Transferred](t, run(t, home, "import", "saimail", sample, "--json")), want)
	}
	testrig.Equal(t, "without the seat's keys", refusalOf(t, home, "export", "saimail", again).Code, refusal.PrivateKeyAbsent)
	enrol(t, home, seats, true)
	mustStart(t, home)
	run(t, home, "check", "--rebuild")
	run(t, home, "export", "saimail", again)
	testrig.Equal(t, "the round trip", tree(t, again), tree(t, sample))
	testrig.Equal(t, "over a folder", refusalOf(t, home, "export", "saimail", again).Code, refusal.OutputFailed)

	items := inbox(t, home)
	for i, want := range testrig.Lines[struct {
		ID         envelope.Hash `json:"envelope_id"`
		Seat       string
		State      postoffice.State
		ReceivedAt time.Time `json:"received_at"`
		Plaintext  []byte    `json:"plaintext_b64"`
	}](t, testrig.Vector(t, "postoffice/expected.jsonl")) {
		got := items[i]
		testrig.Equal(t, "item", fmt.Sprint(got.ID, got.State, got.ReceivedAt, got.Unverified), fmt.Sprint(want.ID, want.State, want.ReceivedAt, want.State == postoffice.Expired))
		if want.State != postoffice.Expired {
			testrig.Equal(t, "payload", string(run(t, home, "open", "--as", want.Seat, want.ID.Hex(), "--raw")), string(want.Plaintext))
		}
	}
	testrig.Equal(t, "unverified accounts", bytes.Count(run(t, home, "legacy", "show", "--as", "bob", "queue-retry", "--json"), []byte(`"unverified":true`)) > 1, true)
}

func TestASpoiltSaimailFolderAddsNothing(t *testing.T) {
	oneAtATime(t)
	home := t.TempDir()
	_, seats := sampleFolder(t)
	run(t, home, "init")
	enrol(t, home, seats, false)
	for _, c := range []struct {
		files, old, replacement string
		want                    refusal.Code
	}{
		{"index.jsonl", `"topic":"`, `"topic":"../`, refusal.IndexCorrupt},
		{"read/*/*/receipt.json", `"2026`, `"2025`, refusal.IndexRowConflict},
		{"read/*/*/envelope.senv", "TOPIC:", "TOPIC:x", refusal.BundleInvalid},
		{"expired/*/*", `"sender":"`, `"sender":"x`, refusal.TombstoneUnbound},
		{"quarantine/*/object.bin", "", "x", refusal.QuarantineMisfit},
		{"legacy/*/*/packet.leg1", "WORKED:", "WORKED:not ", refusal.LegacyEntryCorrupt},
	} {
		sample, _ := sampleFolder(t)
		files, _ := filepath.Glob(filepath.Join(sample, c.files))
		last := files[len(files)-1]
		testrig.Write(t, last, bytes.Replace(testrig.Read(t, last), []byte(c.old), []byte(c.replacement), 1))
		testrig.Equal(t, c.files, refusalOf(t, home, "import", "saimail", sample).Code, c.want)
	}
	testrig.Equal(t, "messages", len(inbox(t, home)), 0)

	// What a crash of SAIMAIL's leaves, and an index that was saved on Windows, are taken.
	sample, _ := sampleFolder(t)
	testrig.Must(t, os.CopyFS(filepath.Join(sample, "inbox"), os.DirFS(filepath.Join(sample, "read"))))
	rows := strings.Split(strings.TrimSpace(string(testrig.Read(t, filepath.Join(sample, "index.jsonl")))), "\n")
	unread, _ := filepath.Glob(filepath.Join(sample, "inbox", "carol", "*"))
	rows = slices.DeleteFunc(rows, func(row string) bool { return strings.Contains(row, filepath.Base(unread[0])) })
	testrig.Write(t, filepath.Join(sample, "index.jsonl"), []byte("\ufeff"+strings.Join(rows, "\r\n\r\n")))
	run(t, home, "import", "saimail", filepath.Dir(sample))
	states := map[postoffice.State]int{}
	for _, item := range inbox(t, home) {
		states[item.State]++
	}
	testrig.Equal(t, "states", fmt.Sprint(states), "map[EXPIRED:8 READ:7 UNREAD:15]")
}
