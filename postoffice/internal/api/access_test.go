package api

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice/internal/op"
)

// The callers. All that the table asks for is erin's, or in her space.
const (
	owner      = "erin"
	operator   = "operator"
	otherSeat  = "carol" // of erin's space
	otherSpace = "bob"
	sender     = "alice" // of erin's mail
	retired    = "erin, retired"

	nobody      = "no login"
	revoked     = "erin's revoked key"
	replaced    = "erin's replaced key"
	otherOffice = "erin's token from another office"
	challenged  = "erin's challenge as a token"
	edited      = "carol's token, made out to erin"
)

var (
	shutOut  = []string{nobody, revoked, replaced, otherOffice, challenged, edited}
	loggedIn = []string{owner, operator, otherSeat, otherSpace, sender, retired}
)

// refusals says who is refused, and how. Anyone else is answered.
type refusals map[string]refusal.Code

func (r refusals) and(code refusal.Code, callers ...string) refusals {
	more := refusals{}
	maps.Copy(more, r)
	for _, caller := range callers {
		more[caller] = code
	}
	return more
}

var (
	anyone        = refusals{}
	anyLogin      = anyone.and(refusal.LoginRequired, shutOut...)
	operatorOnly  = anyLogin.and(refusal.Forbidden, owner, otherSeat, otherSpace, sender, retired)
	seatOnly      = anyLogin.and(refusal.Forbidden, otherSeat, otherSpace, sender) // and the operator, as for the next three
	membersOnly   = anyLogin.and(refusal.NotAMember, otherSpace, sender)
	bothEnds      = anyLogin.and(refusal.UnknownEnvelope, otherSeat, otherSpace)
	jobParties    = anyLogin.and(refusal.UnknownJob, otherSeat, otherSpace, sender)
	inboxOnly     = bothEnds.and(refusal.UnknownEnvelope, sender)
	recipientOnly = inboxOnly.and(refusal.SeatRequired, operator)
	signerOnly    = anyone.and(refusal.SenderKeyNotAccepted, nobody, otherOffice, challenged, edited, operator, otherSeat, otherSpace, sender).
			and(refusal.KeyRevoked, revoked).and(refusal.KeyReplaced, replaced).and(refusal.SeatRetired, retired)
)

// access is one row of the table.
type access struct {
	request  string
	body     string
	refusals refusals // from the declaration
	except   refusals // where the operation has its own code, or a rule more
	ownOnly  bool     // it names nothing of erin's, so each login gets its own

	signed      func(envelope.SigningKey) string // a body that proves itself, in place of body
	replay      refusal.Code                     // of the rightful request, sent again
	recorded    bool                             // each time, so that a replay does add something
	quarantines bool                             // what it refuses
	shows       string                           // a secret that its answer gives to every login
	itemised    bool                             // its refusals are in an answer that succeeds
}

// refusedBy says what each value of op.Who means.
var refusedBy = map[op.Who]refusals{
	op.Anyone:    anyone,
	op.LoggedIn:  anyLogin,
	op.Operator:  operatorOnly,
	op.Members:   membersOnly,
	op.Signer:    signerOnly,
	op.Author:    seatOnly.and(refusal.Forbidden, operator).and(refusal.SeatRetired, retired),
	op.Owner:     anyLogin.and(refusal.SeatRequired, operator),
	op.OwnSeat:   seatOnly,
	op.BothEnds:  bothEnds,
	op.Readers:   bothEnds.and(refusal.SeatRequired, operator),
	op.Inbox:     inboxOnly,
	op.Recipient: recipientOnly,

	op.JobParties: jobParties,
	op.JobAuthor:  jobParties.and(refusal.SeatRetired, retired),
	op.Worker:     jobParties.and(refusal.SeatRetired, retired).and(refusal.SeatRequired, operator),
}

// table has a row or more for each operation, and takes its refusals from the declaration.
// An operation that has no example is asked about erin, her mail and her space.
func (w *world) table() (rows []access) {
	examples, declared := append(w.jobExamples(), w.examples()...), map[string]op.Who{}
	examples = append(w.askingExamples(), examples...)
	examples = append(w.reservationExamples(), examples...)
	for _, o := range op.All() {
		declared[o.Route] = o.Who
		if !slices.ContainsFunc(examples, func(row access) bool { return w.routeOf(row.request) == o.Route }) {
			request := strings.NewReplacer("{seat}", owner, "{id}", w.mail).Replace(o.Route)
			query := sampleQuery(o, "space=research&policy=v5&id="+w.claimID)
			row := access{request: strings.TrimSuffix(request+"?"+query, "?")}
			if o.TakesBody() {
				row.body = "{}"
			}
			rows = append(rows, row)
		}
	}
	rows = append(rows, examples...)
	for i, row := range rows {
		who := declared[w.routeOf(row.request)]
		if row.ownOnly {
			who = op.LoggedIn
		}
		rows[i].refusals = maps.Clone(refusedBy[who])
		maps.Copy(rows[i].refusals, row.except)
	}
	return rows
}

// sampleQuery keeps those of a query's parameters that an operation takes.
func sampleQuery(o *op.Info, query string) string {
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !slices.ContainsFunc(o.Parameters(), func(p op.Parameter) bool { return p.Name == name && !p.InPath })
	}), "&")
}

// examples are the requests that cannot be made up from a declaration.
func (w *world) examples() []access {
	mail, space := "/v1/messages/"+w.mail, "?space=research"
	notRetired := anyone.and(refusal.SeatRetired, retired)
	strangers := []string{operator, otherSeat, otherSpace, sender}
	return []access{
		{request: "POST /v1/challenges", body: `{"seat":"erin"}`},
		{request: "POST /v1/logins", signed: w.answer, replay: refusal.LoginRefused, except: anyone.and("", retired).
			and(refusal.LoginRefused, nobody, otherOffice, challenged, edited).and(refusal.LoginRefused, strangers...)},
		{request: "POST /v1/envelopes", signed: w.letter, quarantines: true},
		{request: "POST /v1/batches", signed: w.letter, quarantines: true, itemised: true},
		{request: "POST /v1/sends", body: w.send, quarantines: true},
		{request: "GET /v1/sends/" + w.sendKey},

		{request: "POST /v1/seats", body: w.card("frank", keyOf("frank"))},
		{request: "POST /v1/seats/frank/placings", body: `{"admit":"research"}`},
		{request: "POST /v1/seats/frank/revocations", body: `{"all":true}`},
		{request: "PATCH /v1/seats/erin/settings", body: `{"ttl_seconds":864000}`, recorded: true},

		{request: "GET /v1/messages?state=all", ownOnly: true},
		{request: "GET /v1/messages?to=erin&state=all"},
		{request: "GET /v1/messages?to=erin&wait_ms=1"},
		{request: "POST " + mail + "/keep", body: `{"until":` + encode(w.t, time.Now().AddDate(0, 1, 0)) + `}`},
		{request: "POST " + mail + "/audit", body: `{"reason":"mail-secret reason"}`, recorded: true},
		{request: "POST /v1/imports", body: `{"quarantine":[{"code":"BAD_VERSION","bytes_b64":"anVuaw=="}]}`},

		{request: "GET /v1/quarantine/" + w.junk},
		{request: "POST /v1/quarantine/retry", body: `{"all":true}`},
		{request: "POST /v1/quarantine/purge", body: `{"all":true}`},

		{request: "POST /v1/legacies", body: w.adoption, except: notRetired},
		{request: "GET /v1/legacies/" + w.legacy, except: anyone.and(refusal.LegacyUnknownEntry, strangers...)},

		// Each member has a position of its own, which this leaves as it is.
		{request: "POST /v1/ledger/briefing", body: `{"space":"research"}`, except: anyone.and(refusal.SeatRequired, operator)},
		{request: "POST /v1/ledger/entries", body: w.entries, except: anyone.and(refusal.NotAllowed, strangers...)},
		{request: "GET /v1/ledger/export", ownOnly: true},
		{request: "GET /v1/ledger/export" + space},
		{request: "GET /v1/ledger/decision" + space + "&id=" + w.decision},
		{request: "GET /v1/ledger/document" + space + "&name=space-secret.md"},
		{request: "GET /v1/ledger/change" + space + "&id=" + w.change},
		{request: "GET /v1/ledger/history" + space + "&id=" + w.decision},
		{request: "GET /v1/ledger/recorded-recalls" + space + "&id=" + w.decision},
		{request: "POST /v1/ledger/copies", body: `{"space":"research","targets":[]}`},
		{request: "POST /v1/ledger/recalls", body: `{"space":"research"}`},
		{request: "POST /v1/ledger/unembedded", body: `{"space":"research","limit":9}`},

		// Last, as it ends the owner's login.
		{request: "POST /v1/seats/erin/rotations", body: w.rotation, replay: refusal.LoginRequired, except: notRetired},
	}
}

// TestWhoMayDoWhat makes each request of the table as each caller.
func TestWhoMayDoWhat(t *testing.T) {
	w := newWorld(t)
	table := w.table()
	for _, row := range table {
		for _, caller := range slices.Concat(shutOut, []string{otherSeat, otherSpace, sender}) {
			w.try(row, caller)
		}
		if row.refusals[operator] != "" {
			w.try(row, operator)
		}
	}

	w.call(operator, "POST /v1/seats/erin/placings", `{"retired":true}`, "")
	for _, row := range table {
		w.try(row, retired)
	}
	w.call(operator, "POST /v1/seats/erin/placings", `{"retired":false}`, "")
	table = w.table() // with new jobs, as retiring erin cancelled hers

	// The control: each request was a good one, and each secret is there to be disclosed.
	var answers []byte
	for _, row := range table {
		rightful := owner
		if row.refusals[owner] != "" {
			rightful = operator
		}
		body := w.bodyOf(row, rightful)
		answers = append(answers, w.call(rightful, row.request, body, "")...)
		before := w.stored("activity")
		if w.call(rightful, row.request, body, row.replay); !row.recorded {
			w.unchanged(row.request+", replayed", before, "activity")
		}
		if row.refusals[operator] == "" && row.replay == "" {
			w.call(operator, row.request, body, "")
		}
	}
	for _, secret := range slices.Concat(w.mailSecrets, w.spaceSecrets, w.officeSecrets) {
		testrig.Equal(t, "the rightful callers see "+secret, bytes.Contains(answers, []byte(secret)), true)
	}
	t.Logf("%d routes, %d rows, %d callers", len(op.All()), len(table), len(shutOut)+len(loggedIn))
}

// try demands the table's answer. A refusal changes and discloses nothing; nor does an answer to a stranger, who gets only its own.
func (w *world) try(row access, caller string) {
	w.t.Helper()
	want, what := row.refusals[caller], row.request+" as "+caller
	mayChange := ""
	if want == "" {
		mayChange = "activity"
	} else if row.quarantines && want != refusal.LoginRequired && want != refusal.Forbidden {
		mayChange = "quarantine"
	}
	body := w.bodyOf(row, caller)
	before := w.stored(mayChange)
	status := want
	if row.itemised {
		status = ""
	}
	answer := w.call(caller, row.request, body, status)
	testrig.Equal(w.t, what+" gives "+string(want), bytes.Contains(answer, []byte(want)), true)
	if want != "" || caller != retired {
		w.unchanged(what, before, mayChange)
	}
	secrets := slices.Clone(w.officeSecrets)
	if want != "" || caller != retired && caller != sender {
		secrets = append(secrets, w.mailSecrets...)
	}
	if want != "" || caller != retired && caller != otherSeat {
		secrets = append(secrets, w.spaceSecrets...)
	}
	for _, secret := range secrets {
		if bytes.Contains(answer, []byte(secret)) && !strings.Contains(row.request+body+row.shows, secret) {
			w.t.Errorf("%s discloses %s: %s", what, secret, answer)
		}
	}
	if want != "" { // nor does the code tell what exists from what does not
		absent := row.request
		for _, id := range []string{w.mail, w.junk, w.claimID, w.decision, w.change} {
			absent = strings.ReplaceAll(absent, id, envelope.Hash{9}.Hex())
		}
		if absent = strings.Replace(absent, "=research", "=nowhere", 1); absent != row.request {
			w.call(caller, absent, body, want)
		}
	}
}

func (w *world) bodyOf(row access, caller string) string {
	if row.signed == nil {
		return row.body
	}
	key, held := w.keys[caller]
	if !held {
		key = keyOf("a stranger")
	}
	return row.signed(key)
}

// stored returns the office's files, less one folder and the indexes, which are written in their own time.
func (w *world) stored(except string) map[string]string {
	files := map[string]string{}
	testrig.Must(w.t, fs.WalkDir(os.DirFS(w.home.Dir()), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == "derived" || name == except:
			return fs.SkipDir
		case strings.HasPrefix(name, "activity/seen-"): // any request of a seat's counts, even one that is refused
		case err == nil && entry.Type().IsRegular() && entry.Name() != "reserve":
			files[name] = string(testrig.Read(w.t, filepath.Join(w.home.Dir(), name)))
		}
		return err
	}))
	return files
}

func (w *world) unchanged(what string, before map[string]string, except string) {
	w.t.Helper()
	after := w.stored(except)
	maps.DeleteFunc(after, func(name, data string) bool {
		was, existed := before[name]
		delete(before, name)
		return existed && was == data
	})
	if maps.Copy(after, before); len(after) > 0 {
		w.t.Errorf("%s changed %q", what, slices.Sorted(maps.Keys(after)))
	}
}

func TestAnEntryIsNotReplayedIntoEffect(t *testing.T) {
	w := newWorld(t)
	post := func(as, entries string, want refusal.Code) op.Committed {
		return testrig.Decode[op.Committed](t, w.call(as, "POST /v1/ledger/entries", entries, want))
	}
	written := post(owner, w.entries, "").Entries
	post(owner, w.withdrawal(written[len(written)-1].Entry), "")
	elsewhere, wrongKey, oldKey := w.draft(owner, "research"), w.draft(owner, "research"), w.draft(owner, "research")
	elsewhere.Office, wrongKey.Key, oldKey.Key = envelope.Hash{1}, w.keys[revoked], w.keys[replaced]

	before := w.stored("")
	for _, again := range post(owner, w.entries, "").Entries {
		testrig.Equal(t, "added once withdrawn", again.Added, false)
	}
	post(owner, w.memory(elsewhere), refusal.BadEntry)
	post(owner, w.memory(wrongKey), refusal.KeyRevoked)
	post(owner, w.memory(oldKey), refusal.KeyReplaced)
	post(otherSpace, w.memory(w.draft(otherSpace, "research")), refusal.NotAMember)
	w.call(otherSpace, "GET /v1/ledger/subject?id="+w.claimID, "", refusal.UnknownEntry)
	w.unchanged("a replayed entry", before, "")

	w.call(operator, "POST /v1/seats/erin/placings", `{"expel":"research"}`, "")
	post(owner, w.entries, refusal.NotAMember)
	w.call(owner, "GET /v1/ledger/log?space=research", "", refusal.NotAMember)
}
