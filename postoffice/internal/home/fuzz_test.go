package home

import (
	"testing"
	"time"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/office"
)

func FuzzConfig(f *testing.F) {
	f.Add("ttl = \"14d\" # long\r\nquarantine_mib = 0x20\n'inbox_mib' = 1_000\nrecall_audit = true\n")
	f.Add("sends_per_hour = 1\nreplies_per_hour = 2\ninbox_unread = 3\nrecall_max_age = '''2 weeks'''\n")
	f.Add("[table.a]\nx = [{y = 1979-05-27}]\n[[list]]\n")
	h, err := At(f.TempDir())
	testrig.Must(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		testrig.Write(t, h.path("config.toml"), []byte(text))
		p, err := h.Policy()
		testrig.Must(t, err)
		if testrig.Accepted(t, p.Mistake) {
			testrig.Must(t, office.CheckTTL(int64(p.TTL/time.Second)))
			testrig.Equal(t, "within its range", p.QuarantineBytes > 0 && p.QuarantineBytes <= maxQuarantineMiB<<20, true)
			testrig.Equal(t, "nothing is negative", min(p.SendsPerHour, p.RepliesPerHour, p.InboxUnread, p.InboxBytes, int64(p.RecallMaxAge)) >= 0, true)
		}
	})
}
