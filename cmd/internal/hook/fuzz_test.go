package hook

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/client"
)

func FuzzEvent(f *testing.F) {
	f.Add(`{"hook_event_name":"Stop","session_id":"../s","turn_id":"t","stop_hook_active":false,"tool_response":[{"a":null}]}`)
	f.Add("\ufeff" + `{"hook_event_name":"PreCompress","trigger":"auto","transcript_path":"t.json","agent_id":""} and more`)
	f.Add(`{"hook_event_name":"AfterAgent","stop_hook_active":true}`)
	c, err := client.New(client.Options{Home: f.TempDir(), Seat: "bob"})
	testrig.Must(f, err)
	h := Hook{c, "bob"}
	f.Fuzz(func(t *testing.T, text string) {
		e, err := readEvent(strings.NewReader(text))
		if !testrig.Accepted(t, err) {
			return
		}
		written, err := json.Marshal(e)
		testrig.Must(t, err)
		again, err := readEvent(bytes.NewReader(written))
		testrig.Must(t, err)
		testrig.Equal(t, "written back", again, e)
		testrig.Equal(t, "the folder of a session's file", filepath.Dir(h.memoryOf(e.Session).path), filepath.Dir(h.memoryOf("s").path))
		if e.carriesNotice() && e.Continuing {
			testrig.Equal(t, "keeps an agent from stopping again", e.wrap("mail").Decision, "")
		}
	})
}
