package storetest

import (
	"errors"
	"fmt"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/store"
)

// filed describes what a lookup finds.
func filed(rows store.Reader, lookup store.Lookup) (text string) {
	for _, found := range rows.Team(lookup)[0] {
		text += fmt.Sprintf("%s=%s:%s ", found.Name, found.Key, found.Value)
	}
	return text
}

func teamRows(r *rig) {
	t, everything := r.t, store.Lookup{Limit: 100}
	undone := errors.New("undone")
	put := func(want string, result error, rows ...store.TeamRow) {
		t.Helper()
		err := r.Update(t.Context(), store.Scope{Team: store.TeamWork}, func(tx store.Tx) error {
			for _, row := range rows {
				testrig.Must(t, tx.PutTeam(row))
			}
			testrig.Equal(t, "its own writes", filed(tx, everything), want)
			return result
		})
		testrig.Equal(t, "the result", errors.Is(err, result), true)
	}
	put("a=a:1 b=b:2 q/1=b:2 q/2=a:1 ", nil,
		store.TeamRow{Key: "a", Names: []string{"q/2"}, Value: []byte("1")},
		store.TeamRow{Key: "b", Names: []string{"q/1"}, Value: []byte("2")})
	put("b=b:2 q/1=b:2 ", undone, store.TeamRow{Key: "a"})
	put("a=a:3 c=c:4 q/2=a:3 q/3=a:3 ", nil,
		store.TeamRow{Key: "a", Names: []string{"q/2", "q/3"}, Value: []byte("3")},
		store.TeamRow{Key: "b"},
		store.TeamRow{Key: "c", Value: []byte("4")})

	testrig.Must(t, r.Close())
	r.start()
	testrig.Must(t, r.View(t.Context(), func(rows store.Reader) error {
		testrig.Equal(t, "the first", filed(rows, store.Lookup{Prefix: "q/", Limit: 1}), "q/2=a:3 ")
		testrig.Equal(t, "the rest", filed(rows, store.Lookup{Prefix: "q/", After: "q/2", Limit: 9}), "q/3=a:3 ")
		testrig.Equal(t, "by key", filed(rows, store.Lookup{Prefix: "c", Limit: 9}), "c=c:4 ")
		return nil
	}))
	err := r.Update(t.Context(), store.Scope{}, func(tx store.Tx) error { return tx.PutTeam(store.TeamRow{Key: "a"}) })
	testrig.Equal(t, "a write past the scope is refused", err != nil, true)
}
