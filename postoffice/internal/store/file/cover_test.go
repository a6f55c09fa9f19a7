package file

import (
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/storage/disk"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/internal/mail"
	"github.com/saipost/saipost/postoffice/internal/store"
	"github.com/saipost/saipost/postoffice/internal/store/storetest"
)

func TestASweepIsNotOfferedThePartsOfMailThatHasCome(t *testing.T) {
	s, _, _ := filled(t, disk.OS{})
	load := func(ttl envelope.TTL, comes bool) {
		whole := (&mail.Posting{Envelope: storetest.Mail(t, "bob", ttl)}).Arriving(now)
		var messages []store.Carried
		for _, topic := range []string{postoffice.AttachmentTopic, postoffice.CoverTopic(whole.ID)} {
			part := (&mail.Posting{Envelope: storetest.Mail(t, "bob", ttl)}).Arriving(now)
			part.Topic, part.Ref = topic, envelope.Ref(whole.ID.String())
			messages = append(messages, part)
		}
		if comes {
			messages = append(messages, whole)
		}
		_, err := mail.Over(s).Load(t.Context(), messages)
		testrig.Must(t, err)
	}
	offered := func(after time.Duration) (count int) {
		judge := func(_ store.Reader, m store.Message) (store.Message, bool) {
			count++
			return m, false
		}
		sweep := store.Sweep{TTLs: store.TTLs{"bob": 7 * when.Day}, At: now.Add(after), Judge: judge, DryRun: true}
		_, err := s.Sweep(t.Context(), sweep)
		testrig.Must(t, err)
		return count
	}

	load("", true)
	testrig.Equal(t, "of mail that lives on", offered(2*store.OrphanLife), 0)
	testrig.Equal(t, "past the receiver's TTL", offered(8*when.Day), 3)
	load("", false)
	testrig.Equal(t, "with two orphans", offered(2*store.OrphanLife), 2)
	load("1H", true)
	testrig.Equal(t, "and with mail that lives as long as an orphan", offered(2*store.OrphanLife), 5)
}
