package client_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/internal/testrig/modelrig"
	"github.com/saipost/saipost/postoffice/client"
	"github.com/saipost/saipost/promotion"
	"github.com/saipost/saipost/promotion/ledger"
	"github.com/saipost/saipost/promotion/recall"
)

// embedded is an office beside an endpoint, which is not named until use is called.
type embedded struct {
	*testing.T
	model                *modelrig.Server
	options              client.Options
	operator, alice, bob client.Ledger
}

func newEmbedded(t *testing.T) embedded {
	t.Parallel()
	options := newOffice(t)
	options.State = t.TempDir()
	as := func(seat string) client.Ledger { return connect(t, options, seat).Ledger("") }
	return embedded{t, modelrig.Start(t), options, as(""), as("alice"), as("bob")}
}

func (e embedded) use(model string) {
	_, err := connect(e.T, e.options, "").UseEmbeddings(e.Context(), client.Embeddings{URL: e.model.URL, Model: model})
	testrig.Must(e, err)
}

func (e embedded) remember(text string) recall.Item {
	item, err := e.alice.Remember(e.Context(), client.Memory{Text: text})
	testrig.Must(e, err)
	return item
}

// load enters many memories in two commits.
func (e embedded) load(texts ...string) {
	var memories []recall.Foreign
	for _, text := range texts {
		memories = append(memories, recall.Foreign{Origin: envelope.HashOf([]byte(text)), Text: text, Class: recall.Episodic})
	}
	_, err := e.operator.ImportMemories(e.Context(), memories)
	testrig.Must(e, err)
	_, err = e.alice.ReleaseImports(e.Context(), "")
	testrig.Must(e, err)
}

func (e embedded) ask(q recall.Query) recall.Result {
	result, err := e.bob.Recall(e.Context(), q)
	testrig.Must(e, err)
	return result
}

func (e embedded) texts(query string) (texts []string) {
	for _, item := range e.ask(recall.Query{Text: query}).Items {
		texts = append(texts, item.Text)
	}
	return texts
}

func (e embedded) finds(query string, want ...string) {
	e.Helper()
	if got := e.texts(query); !slices.Equal(got, want) {
		e.Fatalf("%s: got %q, want %q", query, got, want)
	}
}

func (e embedded) fills(as client.Ledger, how client.Filling, embedded, lacking int) {
	e.Helper()
	filled, err := as.Fill(e.Context(), how)
	testrig.Must(e, err)
	testrig.Equal(e, "embedded and lacking", [2]int{filled.Embedded, filled.Lacking}, [2]int{embedded, lacking})
}

func (e embedded) verifies() {
	e.Helper()
	report, err := e.operator.Verify(e.Context(), ledger.Expected{})
	testrig.Must(e, err)
	testrig.Equal(e, fmt.Sprint(report.Problem), report.Status, ledger.Intact)
}

// files counts those of the office that hold a vector.
func (e embedded) files() int {
	return len(testrig.FilesHolding(e, e.options.Home, []byte("SAIPOST-EMBEDDING-1")))
}

func TestMeaningFollowsAMemoryThroughItsLife(t *testing.T) {
	e := newEmbedded(t)
	e.use("toy")
	memory := e.remember("the car broke")
	e.finds("automobile", "the car broke")
	e.finds("zebra")
	testrig.Equal(t, "by meaning only", e.ask(recall.Query{Text: "automobile"}).Items[0].Nearness.Only, true)
	testrig.Equal(t, "by a word too", e.ask(recall.Query{Text: "car"}).Items[0].Nearness.Only, false)
	testrig.Equal(t, "by words alone", len(e.ask(recall.Query{Text: "automobile", WordsOnly: true}).Items), 0)
	testrig.Equal(t, "a repeat", e.remember("the car broke").Repeat, true)

	_, err := e.alice.Update(t.Context(), memory.ID, 0, client.Memory{Text: "the doctor came"})
	testrig.Must(t, err)
	e.finds("automobile")
	testrig.Must(t, os.RemoveAll(filepath.Join(e.options.Home, "derived")))
	e.finds("physician", "the doctor came")

	own := make([]float32, modelrig.Dimensions)
	own[0] = 1
	testrig.Equal(t, "compared with a caller's own vector", e.ask(recall.Query{Vector: own}).Considered, 0)
}

func TestFillingInChangesNoItemAndErasingTakesItsVectors(t *testing.T) {
	e := newEmbedded(t)
	before := e.remember("the car broke down today")
	held := e.remember("the dog bit")
	_, err := e.alice.Mark(t.Context(), held.ID, promotion.Hold, "", "")
	testrig.Must(t, err)
	e.use("toy")
	testrig.Equal(t, "before filling", e.ask(recall.Query{Text: "vehicle"}).WordsOnly.Code, refusal.EmbeddingsFailed)
	e.fills(e.bob, client.Filling{}, 1, 0)
	testrig.Equal(t, "held texts sent", e.model.Heard("dog"), 0)
	after := e.ask(recall.Query{Text: "vehicle"}).Items[0]
	testrig.Equal(t, "who answers for the vector", after.Nearness.EmbeddedBy, "bob")
	after.Nearness, after.Score = nil, before.Score
	testrig.Equal(t, "the item", fmt.Sprint(after), fmt.Sprint(before))

	testrig.Equal(t, "files with a vector", e.files(), 1)
	_, err = e.alice.Erase(t.Context(), before.ID, "private")
	testrig.Must(t, err)
	testrig.Equal(t, "files with a vector", e.files(), 0)
	testrig.Equal(t, "vectors compared", e.ask(recall.Query{Text: "vehicle"}).Compared, 0)
	e.fills(e.operator, client.Filling{Again: true}, 0, 0)
	e.verifies()
}

func TestOnlyTheEntitledReplaceAVector(t *testing.T) {
	e := newEmbedded(t)
	e.remember("the car broke")
	e.use("toy")
	by := func() string { return e.ask(recall.Query{Text: "vehicle"}).Items[0].Nearness.EmbeddedBy }
	e.fills(e.bob, client.Filling{}, 1, 0)
	log, err := e.bob.Log(t.Context(), 0, 0)
	testrig.Must(t, err)
	_, err = e.bob.Withdraw(t.Context(), log.Items[len(log.Items)-1].ID.Hex(), "")
	testrig.Must(t, err)
	e.finds("vehicle")
	e.fills(e.bob, client.Filling{}, 1, 0)
	testrig.Equal(t, "filled in", by(), "bob")
	e.fills(e.alice, client.Filling{Again: true}, 1, 0)
	e.fills(e.bob, client.Filling{Again: true}, 0, 0)
	testrig.Equal(t, "replaced by the author", by(), "")
	e.fills(e.operator, client.Filling{Again: true}, 1, 0)
	e.verifies()
}

func TestModelsOfOneLengthAreNeverCompared(t *testing.T) {
	e := newEmbedded(t)
	e.use("toy")
	e.remember("the car broke")
	compared := func() int { return e.ask(recall.Query{Text: "vehicle"}).Compared }
	e.use("other")
	testrig.Equal(t, "under another name", compared(), 0)
	e.use("TOY:latest")
	testrig.Equal(t, "under another spelling", compared(), 1)
	e.model.Load("other weights")
	testrig.Equal(t, "under the same name", compared(), 0)
	e.fills(e.bob, client.Filling{}, 1, 0)
	e.finds("vehicle", "the car broke")
	e.model.Load("")
	e.finds("vehicle", "the car broke")
}

func TestFusion(t *testing.T) {
	e := newEmbedded(t)
	e.load("the turbine failed and nobody knows why")
	e.use("toy")
	texts := []string{"disk full", "ERR_4021", "after a long night on call we saw ERR_4012 in the logs of two hosts"}
	for i := range 70 {
		texts = append(texts, fmt.Sprintf("storage ticket %c%c was filed late and then closed again", 'a'+i/26, 'a'+i%26))
	}
	e.load(texts...)
	if got := e.texts("storage exhausted"); !slices.Contains(got, "disk full") {
		t.Errorf("the answer that shares no word is not among %q", got)
	}
	testrig.Equal(t, "an identifier", e.texts("ERR_4012")[0], texts[2])
	testrig.Equal(t, "an identifier in a question", e.texts("what is ERR_4012?")[0], texts[2])
	testrig.Equal(t, "an item with no vector", e.texts("turbine storage")[0], "the turbine failed and nobody knows why")

	var paged, whole []string
	for offset := 0; offset < 80; offset += 10 {
		for _, item := range e.ask(recall.Query{Text: "storage exhausted", Offset: offset}).Items {
			paged = append(paged, item.Text)
		}
	}
	for _, item := range e.ask(recall.Query{Text: "storage exhausted", Limit: 80}).Items {
		whole = append(whole, item.Text)
	}
	testrig.Equal(t, "pages", strings.Join(paged, "\n"), strings.Join(whole, "\n"))
}

func TestFillGoesOnWhereItStoppedAndPastABadText(t *testing.T) {
	e := newEmbedded(t)
	texts := []string{"poison"}
	for i := range 40 {
		texts = append(texts, fmt.Sprint("note number ", i))
	}
	e.load(texts...)
	e.use("toy")
	e.fills(e.operator, client.Filling{Limit: 3}, 3, 38)
	refuse := func(status int) {
		e.model.Override(func(w http.ResponseWriter, _ *http.Request, inputs []string) bool {
			if slices.Contains(inputs, "poison") {
				w.WriteHeader(status)
			}
			return slices.Contains(inputs, "poison")
		})
	}
	for _, step := range [][2]int{{http.StatusServiceUnavailable, 7}, {http.StatusInternalServerError, 1}} {
		refuse(step[0])
		filled, err := e.operator.Fill(t.Context(), client.Filling{})
		testrig.Equal(t, "failed", errors.Is(err, refusal.EmbeddingsFailed), true)
		testrig.Equal(t, "left", filled.Lacking, step[1])
	}
	testrig.Equal(t, "times that a finished text was sent", e.model.Heard("note number 20"), 1)
}

func TestAStuckEndpointLosesNothingAndIsWaitedForOnce(t *testing.T) {
	e := newEmbedded(t)
	settings := fmt.Sprintf("url = %q\nmodel = 'toy'\ntimeout = '20ms'", e.model.URL)
	testrig.Must(t, os.WriteFile(filepath.Join(e.options.Home, "embeddings.toml"), []byte(settings), 0o600))
	e.model.Override(func(_ http.ResponseWriter, r *http.Request, _ []string) bool {
		<-r.Context().Done()
		return true
	})
	var told error
	ctx := client.OnUnembedded(t.Context(), func(why *refusal.Error) { told = why })
	_, err := e.alice.Remember(ctx, client.Memory{Text: "the car broke"})
	testrig.Must(t, err)
	testrig.Equal(t, "told", errors.Is(told, refusal.EmbeddingsFailed), true)
	result, err := e.alice.Recall(ctx, recall.Query{Text: "which car"})
	testrig.Must(t, err)
	testrig.Equal(t, "hits", len(result.Items), 1)
	testrig.Equal(t, "says why", strings.Contains(result.WordsOnly.Message, "did not answer within 20ms"), true)
	testrig.Equal(t, "queries sent", e.model.Heard("which car"), 0)
}

func TestNoCredentialReachesTheEndpoint(t *testing.T) {
	e := newEmbedded(t)
	e.use("toy")
	token := "ghp_" + strings.Repeat("aB3xZ9", 6)
	memory := client.Memory{Text: "the car opens with " + token}
	_, err := e.alice.Remember(t.Context(), memory)
	testrig.Equal(t, "refused", errors.Is(err, refusal.SecretFound), true)
	testrig.Equal(t, "a query", e.ask(recall.Query{Text: memory.Text}).WordsOnly.Code, refusal.SecretFound)
	testrig.Equal(t, "refused texts sent", e.model.Heard("car"), 0)
	e.alice.AllowSecret = "an example"
	e.remember(memory.Text)
	e.finds("vehicle", memory.Text)
	testrig.Equal(t, "tokens sent", e.model.Heard("aB3xZ9"), 0)
}
