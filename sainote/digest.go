package sainote

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
)

// listed is the most lines in one list of a digest.
const listed = 20

// Digest sums up the mail received since a time. It keeps counts and a few items, however many are added.
type Digest struct {
	Since         time.Time `json:"since"`
	Messages      int       `json:"messages"`
	Unread        int       `json:"unread"`
	Read          int       `json:"read"`
	Expired       int       `json:"expired"`
	ExpiredUnread int       `json:"expired_unread"`
	Urgent        int       `json:"urgent"`
	KeyRevoked    int       `json:"key_revoked"` // signed by a key that has since been revoked

	routes, kinds, topics, backlogs, urgentBacklogs, suspects tally

	latest []postoffice.Item
}

// Add counts one message. Messages come oldest first.
func (d *Digest) Add(item postoffice.Item) {
	d.Messages++
	switch item.State {
	case postoffice.Unread:
		d.Unread++
		d.backlogs.add(item.To)
		if item.Urgent {
			d.urgentBacklogs.add(item.To)
		}
	case postoffice.Read:
		d.Read++
	default:
		d.Expired++
		if item.OpenedAt.IsZero() {
			d.ExpiredUnread++
		}
	}
	if item.Urgent {
		d.Urgent++
	}
	if item.KeyRevoked {
		d.KeyRevoked++
		d.suspects.add(item.From)
	}
	d.routes.add(item.From + " -> " + item.To)
	d.kinds.add(string(item.Kind))
	d.topics.add(item.Topic)
	d.latest = append(d.latest[max(0, len(d.latest)+1-listed):], item)
}

// Render writes the digest.
func (d *Digest) Render(o Options) string {
	var b strings.Builder
	title, heading, bullet := "", "", "  "
	if o.Markdown {
		title, heading, bullet = "# ", "## ", "- "
	}
	fmt.Fprintf(&b, "%sSAINOTE digest since %s\n\n", title, when.Stamp(d.Since))
	fmt.Fprintf(&b, "Received: %d. Unread: %d. Read: %d. Expired: %d, of which unread: %d.\n", d.Messages, d.Unread, d.Read, d.Expired, d.ExpiredUnread)
	section := func(name string, lines []string, more int) {
		if more > 0 {
			lines = append(lines, fmt.Sprintf("and %d more", more))
		}
		if len(lines) > 0 {
			fmt.Fprintf(&b, "\n%s%s\n%s%s\n", heading, name, bullet, strings.Join(lines, "\n"+bullet))
		}
	}
	counted := func(name string, t tally) { section(name, t.top(o), len(t)-listed) }
	counted("Signed by a revoked key, and so perhaps not from", d.suspects)
	counted("Urgent, and still unread by", d.urgentBacklogs)
	counted("Who wrote to whom", d.routes)
	counted("Kinds", d.kinds)
	counted("Topics", d.topics)
	counted("Still unread by", d.backlogs)
	var latest []string
	for _, item := range slices.Backward(d.latest) {
		state := strings.ToLower(string(item.State))
		if item.Urgent {
			state += ", urgent"
		}
		if item.KeyRevoked {
			state += ", signed by a revoked key"
		}
		latest = append(latest, fmt.Sprintf("%s %s: %s sent %s %s on %s (%s)", when.Stamp(item.ReceivedAt), o.name(item.ID.Short()),
			o.name(item.From), o.name(item.To), kindInWords[item.Kind], o.name(item.Topic), state))
	}
	section("Newest first", latest, d.Messages-listed)
	return b.String()
}

type tally map[string]int

func (t *tally) add(name string) {
	if *t == nil {
		*t = tally{}
	}
	(*t)[name]++
}

func (t tally) top(o Options) (lines []string) {
	names := slices.SortedFunc(maps.Keys(t), func(a, b string) int { return cmp.Or(t[b]-t[a], strings.Compare(a, b)) })
	for _, name := range names[:min(len(names), listed)] {
		lines = append(lines, fmt.Sprintf("%s: %d", o.name(name), t[name]))
	}
	return lines
}
