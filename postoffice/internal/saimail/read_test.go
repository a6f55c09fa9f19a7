package saimail

import (
	"path"
	"testing"
	"testing/fstest"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/mail"
)

func TestFilesThatDisagreeAreRefused(t *testing.T) {
	noon := time.Date(2026, 5, 4, 12, 0, 0, 0, time.UTC)
	sealed, err := envelope.Seal(envelope.Header{From: "ann", To: "ben", Kind: envelope.Warning, Topic: "ci", Created: noon}, nil,
		envelope.NewSigningKey(envelope.Secret{1}), envelope.NewOpeningKey(envelope.Secret{2}).Public())
	testrig.Must(t, err)
	live := mail.Moved{ID: sealed.ID(), Header: sealed.Header(), ReceivedAt: noon}
	gone, late := live, live
	gone.ID, gone.ExpiredAt, late.ReceivedAt = envelope.Hash{1}, noon, noon.Add(time.Hour)
	rows, junk := string(line(rowOf(live)))+string(line(rowOf(gone))), quarantineID([]byte("junk"))
	receiptPath, tombstonePath, held := path.Join(bundleOf(live), receiptFile), "expired/ben/"+gone.ID.Hex()+".json", "quarantine/"+junk.Hex()+"/"
	read := func(name, text string) error {
		folder := fstest.MapFS{
			indexFile:                                {Data: []byte(rows)},
			path.Join(bundleOf(live), containerFile): {Data: sealed.Bytes()},
			receiptPath:                              {Data: line(receipt{live.ID, noon, 1})},
			tombstonePath:                            {Data: line(tombstoneOf(gone))},
			held + objectFile:                        {Data: []byte("junk")},
			held + reasonFile:                        {Data: line(reason{junk, "JUNK", 1})},
		}
		if folder[name] = (&fstest.MapFile{Data: []byte(text)}); text == "" {
			delete(folder, name)
		}
		_, err := Read(folder)
		return err
	}
	testrig.Must(t, read(indexFile, rows))
	testrig.Refused(t, read(indexFile, rows+"{}\n"), refusal.IndexCorrupt)
	testrig.Refused(t, read(indexFile, rows+rows), refusal.IndexDuplicate)
	testrig.Refused(t, read(indexFile, string(line(rowOf(late)))), refusal.IndexRowConflict)
	testrig.Refused(t, read(indexFile, string(line(rowOf(live)))), refusal.TombstoneUnbound)
	testrig.Refused(t, read(tombstonePath, ""), refusal.IndexBodyMissing)
	testrig.Refused(t, read(tombstonePath, "{}"), refusal.TombstoneCorrupt)
	testrig.Refused(t, read(receiptPath, "{}"), refusal.ReceiptCorrupt)
	testrig.Refused(t, read(held+objectFile, "other junk"), refusal.QuarantineMisfit)
	_, err = Read(fstest.MapFS{"notes.txt": {}})
	testrig.Refused(t, err, refusal.NotSaimail)
}
