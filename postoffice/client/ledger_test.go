package client_test

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion/ledger"
)

func TestAnExportBesideTheAuditCountsOnlyIfBothAreSound(t *testing.T) {
	for _, c := range []struct{ name, audit, firstPage, want string }{
		{"sound", `{}`, "", "EMPTY 1"},
		{"the index was rebuilt", `{"rebuilt":true}`, "", "EMPTY 2"},
		{"the early export is broken", `{}`, `{"lines":[{}]}`, "EMPTY 2"},
		{"the file is damaged", `{"damage":{"status":"BROKEN"}}`, "", "BROKEN 1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("XDG_STATE_HOME", t.TempDir())
			var exports atomic.Int64
			exporting := make(chan struct{})
			options := meddled(t, func(r *http.Response) error {
				var answer string
				switch asked := path.Base(r.Request.URL.Path); {
				case asked == "export" && exports.Add(1) == 1:
					answer = c.firstPage
					close(exporting)
				case asked == "audits":
					<-exporting
					answer = c.audit
				}
				if answer == "" {
					return nil
				}
				defer r.Body.Close()
				r.Body = io.NopCloser(strings.NewReader(answer))
				r.Header.Del("Content-Length")
				return nil
			})
			report, err := connect(t, options, "alice").Ledger("main").Verify(t.Context(), ledger.Expected{})
			testrig.Must(t, err)
			testrig.Equal(t, "verdict, exports", fmt.Sprint(report.Status, " ", exports.Load()), c.want)
		})
	}
}
