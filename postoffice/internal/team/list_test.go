package team

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/store/file"
)

func TestWritingToTheStoreJoinsNobodyToAList(t *testing.T) {
	dir := t.TempDir()
	testrig.Must(t, file.Create(disk.OS{}, dir))
	s, err := file.Open(disk.OS{}, dir, slog.New(slog.DiscardHandler), file.Spares{})
	testrig.Must(t, err)
	defer func() { testrig.Must(t, s.Close()) }()
	key := envelope.NewSigningKey(envelope.Secret{1})
	founding, err := roster.Found(key, time.Now())
	testrig.Must(t, err)
	c := Call{Now: time.Now(), Key: func() (envelope.SigningKey, error) { return key, nil }}
	c.Seats, err = roster.Verify([]roster.Statement{founding})
	testrig.Must(t, err)

	rules := Over(s)
	_, err = rules.ChangeList(t.Context(), c, roster.MainSpace, "crew", postoffice.ListChange{})
	testrig.Must(t, err)
	testrig.Must(t, rules.Check(t.Context(), c))

	testrig.Must(t, rules.update(t.Context(), store.Scope{Team: store.TeamBans}, func(rows writer) error {
		signed, _ := get[signedList](rows.reader, "list/main/crew")
		signed.Text = strings.Replace(signed.Text, `"members":null`, `"members":["intruder"]`, 1)
		rows.put(signed)
		return nil
	}))
	_, err = rules.Members(t.Context(), c, roster.MainSpace, "crew")
	testrig.Refused(t, err, refusal.BadStatement)
	testrig.Refused(t, rules.Check(t.Context(), c), refusal.BadStatement)
}
