package client_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/text/when"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/postoffice/internal/home"
	"github.com/saipost/saipost/postoffice/internal/op"
	"github.com/saipost/saipost/postoffice/internal/team"
)

// withCover delivers a message from alice to bob that has one piece of a file, and this cover, sealed as
// spec/teams.md says and without the client's checks. In the cover, PIECE stands for that piece's id.
func withCover(t *testing.T, options client.Options, cover string) (id string) {
	keys := must(home.At(options.Home)).Keys()
	signer, to := must(keys.Seat("alice")).Signers()[0], must(keys.Seat("bob")).Public().Sealing[0]
	header := envelope.Header{From: "alice", To: "bob", Kind: client.DefaultKind, Created: time.Now()}
	seal := func(topic, payload string) envelope.Parsed {
		header.Topic = topic
		return must(envelope.Seal(header, []byte(payload), signer, to))
	}
	whole := seal("general", "the words")
	header.Ref = envelope.Ref(whole.ID().String())
	piece := seal("saipost.attachment-part", "SAIPOST-FILE1\ntext")
	cover = strings.ReplaceAll(cover, "PIECE", piece.ID().String())
	sealed := seal(postoffice.CoverTopic(whole.ID()), "SAIPOST-COVER1\n"+cover)
	for _, d := range must(connect(t, options, "").Deliver(t.Context(), piece.Bytes(), sealed.Bytes(), whole.Bytes())) {
		testrig.Must(t, d.Err())
	}
	return whole.ID().Hex()
}

func TestACoverIsHeldToItsRules(t *testing.T) {
	options, ctx := newOffice(t), t.Context()
	bob := connect(t, options, "bob")
	hash := envelope.HashOf([]byte("text")).String()
	const sound = `{"to":["bob","carol"],"files":[{"name":"a.txt","size":4,"sha256":"HASH","parts":["PIECE"]}]}`
	open := func(old, changed string) client.Opened {
		cover := strings.ReplaceAll(strings.Replace(sound, old, changed, 1), "HASH", hash)
		opened := must(bob.Fetch(ctx, withCover(t, options, cover)))
		testrig.Equal(t, "the payload", string(opened.Payload), "the words")
		return opened
	}
	opened := open("", "")
	testrig.Equal(t, "the file", string(must(io.ReadAll(bob.ReadFile(ctx, opened.Files[0])))), "text")

	// A seat that it names, and the office lacks, stops no reply.
	replies := must(bob.Send(ctx, client.Letter{ReplyTo: opened.ID.Hex(), ReplyAll: true}))
	testrig.Equal(t, "the replies", fmt.Sprint(replies[0].Status, " ", replies[1].Status), "ACCEPTED SKIPPED")

	for changed, old := range map[string]string{
		"../a.txt": "a.txt", `a\u001b`: "a.txt", "@all": "carol", ":-4": ":4", ":67108865": ":4", "[]": `["PIECE"]`, "": "{",
	} {
		opened := open(old, changed)
		testrig.Refused(t, opened.CoverError, refusal.AttachmentDamaged)
		testrig.Equal(t, "what is shown of "+changed, len(opened.Files)+len(opened.AlsoTo), 0)
	}

	other := envelope.HashOf(nil).String()
	for want, change := range map[string][2]string{
		`part 1 of 1 of "a.txt" is missing, or has expired`:     {"PIECE", other},
		`part 1 of 1 of "a.txt" is not what its sender listed`:  {":4", ":3"},
		`"a.txt" does not have the hash that its sender listed`: {"HASH", other},
	} {
		dir := t.TempDir()
		err := bob.SaveFiles(ctx, open(change[0], change[1]).Files, folderAt(t, dir))
		testrig.Refused(t, err, refusal.AttachmentDamaged)
		testrig.Equal(t, "the message", refusal.From(err).Message, want)
		testrig.Equal(t, "files left in the folder", len(must(os.ReadDir(dir))), 0)
	}
}

// rewriting is an office whose answers are changed, for the requests whose path ends so.
func rewriting[T any](t *testing.T, suffix string, change func(*T)) client.Options {
	return meddled(t, func(r *http.Response) error {
		if !strings.HasSuffix(r.Request.URL.Path, suffix) {
			return nil
		}
		var answer T
		if err := errors.Join(json.NewDecoder(r.Body).Decode(&answer), r.Body.Close()); err != nil {
			return err
		}
		change(&answer)
		body, err := json.Marshal(answer)
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.Header.Del("Content-Length")
		return err
	})
}

func TestAnOfficeCannotGiveAMessageAnothersCover(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	var first atomic.Pointer[op.Part]
	options := rewriting(t, "/fetch", func(fetched *op.Fetched) {
		first.CompareAndSwap(nil, fetched.Cover)
		fetched.Cover = first.Load()
	})
	alice, bob, ctx := connect(t, options, "alice"), connect(t, options, "bob"), t.Context()
	sent := must(alice.Send(ctx, withFile("a.txt", strings.NewReader("text"))))
	testrig.Equal(t, "its own files", len(must(bob.Fetch(ctx, sent[0].ID.Hex())).Files), 1)
	opened := must(bob.Fetch(ctx, send(t, options, "no files").ID.Hex()))
	testrig.Refused(t, opened.CoverError, refusal.AttachmentDamaged)
	testrig.Equal(t, "another's files", len(opened.Files), 0)
}

func TestTheMembersOfAListAreHeldToTheirPins(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	options := rewriting(t, "/v1/list", func(members *team.Members) {
		bob := &members.Seats[1]
		bob.Sealing = append(bob.Sealing, envelope.NewOpeningKey(envelope.NewSecret()).Public())
	})
	send(t, options, "this pins bob")
	_, err := connect(t, options, "alice").Send(t.Context(), client.Letter{To: []string{"@all"}})
	testrig.Refused(t, err, refusal.PeerKeysChanged)
}

func TestARetryInTheMiddleOfAFileSendsNoPartTwice(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	var requests atomic.Int64
	options := meddled(t, func(r *http.Response) error {
		if r.Request.URL.Path == "/v1/envelopes" && requests.Add(1) == 2 {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
	bob, ctx, data := connect(t, options, "bob"), t.Context(), randomBytes(3*piece)
	sent := must(connect(t, options, "alice").Send(ctx, withFile("data.bin", bytes.NewReader(data))))
	file := must(bob.Fetch(ctx, sent[0].ID.Hex())).Files[0]
	testrig.Equal(t, "the file", bytes.Equal(must(io.ReadAll(bob.ReadFile(ctx, file))), data), true)
	parts := must(bob.Scan(ctx, postoffice.Query{State: postoffice.AnyState, Topic: postoffice.AttachmentTopic}))
	testrig.Equal(t, "its parts", len(parts.Items), 3)
}

func TestAJobsFilesLastAsLongAsTheJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		options, ctx := newOffice(t), t.Context()
		alice, bob := connect(t, options, "alice"), connect(t, options, "bob")
		pass := func(days int) {
			for range days {
				time.Sleep(when.Day)
				must(bob.Scan(ctx, postoffice.Query{}))
				bob.SweepIfDue(ctx)
			}
		}
		letter := withFile("a.txt", strings.NewReader("text"))
		mail := must(alice.Send(ctx, letter))[0]
		must(alice.Team("").AddJob(ctx, client.NewJob{To: "@all", Text: []byte("read"), Attachments: letter.Attachments}))
		pass(16)
		testrig.Equal(t, "mail of that day", must(bob.Trace(ctx, mail.ID.Hex())).State, postoffice.Expired)

		taken := must(bob.TakeJob(ctx, 0, 0))
		testrig.Equal(t, "the file", string(must(io.ReadAll(bob.ReadFile(ctx, taken.Files[0])))), "text")
		must(bob.FinishJob(ctx, taken.Held(), client.Result{}))
		pass(1)
		_, err := io.ReadAll(bob.ReadFile(ctx, taken.Files[0]))
		testrig.Refused(t, err, refusal.AttachmentDamaged)
	})
}
