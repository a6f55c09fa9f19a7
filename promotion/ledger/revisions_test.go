package ledger

import (
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/document"
)

// unchecked submits what a client's own gate may have refused.
func (r *rig) unchecked(write act) error {
	d := draft("bob", "main")
	write(d)
	submission, _ := d.Submission()
	_, err := r.submit(submission, nil)
	return err
}

func allowing(write act) act {
	return func(d *promotion.Draft) {
		d.AllowSecret = "made up"
		write(d)
	}
}

func TestTheOfficeJudgesOnlyWhatARevisionAdds(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		other := strings.ReplaceAll(credential, "aB3", "cD4")
		testrig.Refused(t, r.unchecked(changed("A.md", 0, credential)), refusal.SecretFound)
		r.write("bob", allowing(changed("A.md", 0, credential+"\n")))
		testrig.Must(t, r.unchecked(changed("A.md", 1, "moved\r\n"+credential+"\r\n")))

		err := r.unchecked(changed("A.md", 2, credential+"\n"+other))
		testrig.Refused(t, err, refusal.SecretFound)
		testrig.Equal(t, "where", refusal.From(err).Message, "the document A.md has github-token on line 2")
		testrig.Refused(t, r.unchecked(changed("B.md", 0, credential)), refusal.SecretFound)
		testrig.Equal(t, "copies of what was refused", r.copies([]byte(other)), 0)

		testrig.Refused(t, r.unchecked(allowing(changed("A.md", 1, other))), refusal.StaleWrite)
		conflict := must[Listing[document.Change]](t)(r.OpenChanges("main", 0, 0)).Items[0]
		testrig.Must(t, r.unchecked(func(d *promotion.Draft) {
			revise(d, "A.md", 2, other)
			verdict(promotion.Resolve, conflict.Entry)(d)
		}))
		testrig.Refused(t, r.unchecked(changed("A.md", 3, credential)), refusal.SecretFound) // it had been taken out

		memory := r.write("bob", allowing(func(d *promotion.Draft) { remember(d, credential) }))
		update := func(base int64, text string) act {
			return func(d *promotion.Draft) { version(d, memory.Entry, base, text, nil) }
		}
		testrig.Must(t, r.unchecked(update(1, "still "+credential)))
		testrig.Refused(t, r.unchecked(update(2, other)), refusal.SecretFound)
		r.intact()
	})
}
