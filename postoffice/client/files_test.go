package client_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/postoffice"
	"github.com/saipost/saipost/postoffice/client"
)

// piece is how much of a file one part has, by spec/teams.md.
const piece = 255 << 10

func randomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.Read(data) // never fails
	return data
}

func withFile(name string, content io.ReaderAt) client.Letter {
	return client.Letter{To: []string{"bob"}, Attachments: []client.Attachment{{Name: name, Content: content}}}
}

func folderAt(t *testing.T, dir string) *os.Root {
	folder := must(os.OpenRoot(dir))
	t.Cleanup(func() { testrig.Must(t, folder.Close()) })
	return folder
}

func TestFilesOfEverySizeArriveWhole(t *testing.T) {
	options, ctx := newOffice(t), t.Context()
	alice, bob := connect(t, options, "alice"), connect(t, options, "bob")
	for _, size := range []int{0, 1, piece - 1, piece, piece + 1, 3 * piece} {
		data, dir := randomBytes(size), t.TempDir()
		sent := must(alice.Send(ctx, withFile("data.bin", bytes.NewReader(data))))
		opened := must(bob.Fetch(ctx, sent[0].ID.Hex()))
		testrig.Must(t, bob.SaveFiles(ctx, opened.Files, folderAt(t, dir)))
		saved := must(os.ReadFile(filepath.Join(dir, "data.bin")))
		testrig.Equal(t, fmt.Sprint("saved of ", size), bytes.Equal(saved, data), true)
		testrig.Equal(t, "files in the folder", len(must(os.ReadDir(dir))), 1)

		reader := bob.ReadFile(ctx, opened.Files[0])
		must(reader.Seek(int64(size/2), io.SeekStart))
		testrig.Equal(t, fmt.Sprint("the end of ", size), bytes.Equal(must(io.ReadAll(reader)), data[size/2:]), true)
	}
}

// zeros is a file of that size, which notes the most memory that was live while it was read.
type zeros struct {
	size, reads int64
	peak        uint64
}

func liveBytes() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func (z *zeros) ReadAt(p []byte, offset int64) (int, error) {
	if z.reads++; z.reads%64 == 0 {
		z.peak = max(z.peak, liveBytes())
	}
	n := int(max(0, min(int64(len(p)), z.size-offset)))
	clear(p[:n])
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func TestFilesAreStreamedUpToTheirLimit(t *testing.T) {
	options, ctx := newOffice(t), t.Context()
	alice, bob := connect(t, options, "alice"), connect(t, options, "bob")
	letter := withFile("most", &zeros{size: client.MaxAttached})
	letter.Attachments = append(letter.Attachments, client.Attachment{Name: "more", Content: strings.NewReader("x")})
	_, err := alice.Send(ctx, letter)
	testrig.Refused(t, err, refusal.ContentOversize)
	_, err = alice.Send(ctx, withFile("endless", &zeros{size: 1 << 50}))
	testrig.Refused(t, err, refusal.ContentOversize)

	file, before := &zeros{size: client.MaxAttached}, liveBytes()
	sent := must(alice.Send(ctx, withFile("most", file)))
	reader := bob.ReadFile(ctx, must(bob.Fetch(ctx, sent[0].ID.Hex())).Files[0])
	testrig.Equal(t, "bytes read", must(io.Copy(io.Discard, reader)), client.MaxAttached)
	if peak := max(file.peak, liveBytes()); peak > before+client.MaxAttached/4 {
		t.Errorf("%d MiB more were held", (peak-before)>>20)
	}
	runtime.KeepAlive(reader)
}

func TestNamesThatAreNoPlainFilesAreRefused(t *testing.T) {
	options, ctx := newOffice(t), t.Context()
	alice, bob := connect(t, options, "alice"), connect(t, options, "bob")
	sent := must(alice.Send(ctx, withFile("résumé 1.txt", strings.NewReader("text"))))
	files := must(bob.Fetch(ctx, sent[0].ID.Hex())).Files
	for _, name := range []string{
		"", ".", "..", "../up", "/etc/x", `..\up`, "a/b", "a\nb", "a\x00", "a\u202etxt.exe", "\xff", strings.Repeat("n", 256),
	} {
		_, err := alice.Send(ctx, withFile(name, strings.NewReader("text")))
		testrig.Refused(t, err, refusal.BadAttachment)
		files[0].Name = name
		testrig.Refused(t, bob.SaveFiles(ctx, files, folderAt(t, t.TempDir())), refusal.BadAttachment)
	}
}

// changing is a file that is written to once it has been read to its end.
type changing struct{ data, next []byte }

func (c *changing) ReadAt(p []byte, offset int64) (int, error) {
	n, err := bytes.NewReader(c.data).ReadAt(p, offset)
	if err != nil {
		c.data = c.next
	}
	return n, err
}

func TestAFileThatChangesMeanwhileIsNotSent(t *testing.T) {
	options, ctx := newOffice(t), t.Context()
	alice, bob := connect(t, options, "alice"), connect(t, options, "bob")
	sent := must(alice.Send(ctx, withFile("log", &changing{[]byte("one"), []byte("two")})))
	testrig.Refused(t, sent[0].Err(), refusal.FileUnreadable)
	testrig.Equal(t, "messages", len(must(bob.Scan(ctx, postoffice.Query{})).Items), 0)

	sent = must(alice.Send(ctx, withFile("log", &changing{[]byte("one"), []byte("one, two")})))
	grown := bob.ReadFile(ctx, must(bob.Fetch(ctx, sent[0].ID.Hex())).Files[0])
	testrig.Equal(t, "a log that grew", string(must(io.ReadAll(grown))), "one")
}

// damagePart changes a byte of the stored ciphertext of the last part that has this in its topic.
func damagePart(t *testing.T, home, topic string) {
	mark := []byte("\nTOPIC:" + topic)
	bags := testrig.FilesHolding(t, home, mark)
	testrig.Equal(t, "files with such a part", len(bags), 1)
	data := must(os.ReadFile(bags[0]))
	at := bytes.LastIndex(data, mark)
	data[at+bytes.Index(data[at:], []byte("CIPHERTEXT:"))+20] ^= 1
	testrig.Must(t, os.WriteFile(bags[0], data, 0o600))
}

func TestADamagedPartIsRefusedByName(t *testing.T) {
	options, ctx := newOffice(t), t.Context()
	alice, bob := connect(t, options, "alice"), connect(t, options, "bob")
	letter := withFile("sound.txt", strings.NewReader("text"))
	large := client.Attachment{Name: "large.bin", Content: bytes.NewReader(randomBytes(piece + 100))}
	letter.Attachments, letter.Payload = append(letter.Attachments, large), []byte("the words")
	id, dir := must(alice.Send(ctx, letter))[0].ID.Hex(), t.TempDir()

	damagePart(t, options.Home, postoffice.AttachmentTopic)
	err := bob.SaveFiles(ctx, must(bob.Fetch(ctx, id)).Files, folderAt(t, dir))
	testrig.Refused(t, err, refusal.AttachmentDamaged)
	testrig.Equal(t, "the message", refusal.From(err).Message, `part 2 of 2 of "large.bin" has been changed`)
	testrig.Equal(t, "files left in the folder", len(must(os.ReadDir(dir))), 0)

	// Without its cover the message still opens, and says what it lacks.
	damagePart(t, options.Home, "saipost.cover.")
	opened := must(bob.Fetch(ctx, id))
	testrig.Equal(t, "the payload", string(opened.Payload), "the words")
	testrig.Refused(t, opened.CoverError, refusal.AttachmentDamaged)
	_, err = bob.Send(ctx, client.Letter{ReplyTo: id, ReplyAll: true})
	testrig.Refused(t, err, refusal.AttachmentDamaged)
}

func TestQueuedMailKeepsItsFilesAndRecipients(t *testing.T) {
	var l link
	ctx, local := t.Context(), newOffice(t)
	alice, bob := connect(t, l.to(t, local), "alice"), connect(t, local, "bob")
	data := randomBytes(2*piece + 1)
	letter := withFile("data.bin", bytes.NewReader(data))
	letter.To, letter.Queue = []string{"@all", "alice"}, true

	l.down.Store(true)
	_, err := alice.Send(ctx, letter)
	testrig.Refused(t, err, refusal.OfficeUnreachable)
	testrig.Equal(t, "queued for a list that is not known", len(must(alice.Outbox(ctx))), 0)

	l.down.Store(false)
	l.losesAnswers.Store(true)
	sent := must(alice.Send(ctx, letter))
	testrig.Equal(t, "to bob", sent[0].To+" "+string(sent[0].Status), "bob QUEUED")
	l.losesAnswers.Store(false)
	testrig.Equal(t, "flushed", len(must(alice.Flush(ctx))), 2)
	opened := must(bob.Fetch(ctx, sent[0].ID.Hex()))
	testrig.Equal(t, "the others", fmt.Sprint(opened.AlsoTo), "[alice]")
	testrig.Equal(t, "the file", bytes.Equal(must(io.ReadAll(bob.ReadFile(ctx, opened.Files[0]))), data), true)
}

func TestListsAndCoversTakeFewRequests(t *testing.T) {
	w, ctx := watch(t), t.Context()
	requests := func() int { return strings.Count(w.heard(), " /v1/") }
	must(w.bob.Status(ctx)) // each logs in
	plain := must(w.alice.Send(ctx, client.Letter{To: []string{"bob"}}))
	w.heard()
	covered := must(w.alice.Send(ctx, client.Letter{To: []string{"@all", "alice"}}))
	testrig.Equal(t, "requests to send to a list", requests(), 2)

	must(w.bob.Fetch(ctx, plain[0].ID.Hex()))
	usual := requests()
	testrig.Equal(t, "the others", fmt.Sprint(must(w.bob.Fetch(ctx, covered[0].ID.Hex())).AlsoTo), "[alice]")
	testrig.Equal(t, "requests to open with a cover", requests(), usual)
}
