package storetest

import (
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/store"
)

func notes(r *rig) {
	t, ctx := r.t, r.t.Context()
	doing := store.Noted{What: store.Doing("bob"), At: start, Text: "a long line, with ü"}
	wait := store.Noted{What: store.WaitingUntil("bob"), At: start}
	testrig.Must(t, r.PutNotes(ctx, wait, doing))
	testrig.Equal(t, "a text", r.Notes(ctx, doing.What)[doing.What], doing)

	doing.Text, wait.At = "short", time.Time{}
	testrig.Must(t, r.PutNotes(ctx, doing, wait))
	r.Note(ctx, store.Seen("bob"), start)
	r.reopen()
	got := r.Notes(ctx, doing.What, wait.What, store.Seen("bob"), store.Seen("carol"))
	testrig.Equal(t, "a shorter text", got[doing.What], doing)
	testrig.Equal(t, "a time that was cleared", got[wait.What].At.IsZero(), true)
	testrig.Equal(t, "a plain note", got[store.Seen("bob")], store.Noted{What: store.Seen("bob"), At: start})
	testrig.Equal(t, "never noted", got[store.Seen("carol")], store.Noted{})
}
