package mcp

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/roster"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/text/inert"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/sainote"
)

// Headers and claims are shown as lines of lower-case words, which cost a model fewer tokens than JSON, frames or capitals.

// line is some words, of which the empty ones are left out.
type line []string

func (l line) String() string {
	return strings.Join(slices.DeleteFunc(slices.Clone(l), func(word string) bool { return word == "" }), " ")
}

func only(applies bool, word string) string {
	if applies {
		return word
	}
	return ""
}

func labelled(label, value string) string { return only(value != "", label+" "+value) }

// header leaves out what is usual.
func (s *server) header(item postoffice.Item) string {
	return inert.Line(line{
		item.ID.Short(), "from", item.From, s.unusual(item), when.Rough(time.Since(item.ReceivedAt)),
		only(item.State != postoffice.Unread, strings.ToLower(string(item.State))), sainote.VerdictWord(item.Verdict),
	}.String())
}

// unusual is what sets a header apart from that of plain mail to this seat.
func (s *server) unusual(item postoffice.Item) string {
	const leastID = 8 // digits: enough to know a parent by, and to name it
	parent, refers := envelope.ParseHash(string(item.Ref))
	isJob := item.To == roster.JobsInbox // which is no seat that a model could write to
	return line{
		only(item.Unverified, "(unverified)"),
		only(item.KeyRevoked, "(signed by a revoked key: it may be forged)"),
		only(!item.AuditedAt.IsZero(), "(read in an audit)"),
		only(!isJob && !strings.EqualFold(item.To, s.seat), "to "+item.To),
		only(isJob, "(a job)"),
		only(item.Urgent, "urgent"),
		only(item.Kind != client.DefaultKind && item.JobEnded == "", strings.ToLower(string(item.Kind))),
		only(item.Topic != client.DefaultTopic, "on "+item.Topic),
		cmp.Or(sainote.JobNews(item), only(refers, "re "+parent.Hex()[:leastID])),
	}.String()
}

var typeWords = map[string]string{"OBS": "observed", "MEM": "remembered", "INT": "inferred"}

// wholeClaim gives every field of a record. Free text is quoted or comes last, so that it cannot pass for another field.
func wholeClaim(id envelope.Hash, f sailang.Fields, sender string) string {
	return line{
		f.Kind.Word(), id.Short(), f.Rung, typeWords[f.Type], f.Created.Format(time.DateTime),
		only(f.Source != "AGENT:"+sender, "source "+strconv.Quote(f.Source)),
		labelled("evidence", shortHashes(f.Evidence)), noEvidence(f),
		labelled("directness", strings.ToLower(f.Directness)), labelled("independence", strings.ToLower(f.Independence)),
		labelled("integrity", strings.ToLower(f.Integrity)), labelled("freshness", f.Freshness), labelled("interests", shortHashes(f.InterestRefs)),
		relation("conflicts with", f.Conflicts), relation("refutes", f.Refutes), relation("supports", f.Supports),
		only(f.Falsify != "", "false if "+strconv.Quote(f.Falsify)), labelled("about", f.Subject),
	}.String() + ": " + f.Claim
}

// shortClaim is enough of a record to decide whether to open it.
func shortClaim(f sailang.Fields) string {
	return line{f.Kind.Word(), f.Rung, noEvidence(f), labelled("about", f.Subject)}.String() + ": " + f.Claim
}

func noEvidence(f sailang.Fields) string {
	return only(f.Rung != "" && len(f.Evidence) == 0, "no evidence")
}

func relation(label string, target *envelope.Hash) string {
	if target == nil {
		return ""
	}
	return label + " " + target.Short()
}

func shortHashes(hashes []envelope.Hash) string {
	var short line
	for _, hash := range hashes {
		short = append(short, hash.Short())
	}
	return short.String()
}
