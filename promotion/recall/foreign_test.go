package recall_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion/recall"
)

func TestTooManyMemoriesAreRefusedWithoutBeingDecoded(t *testing.T) {
	const most, memory = 100_000, `{"text":"a"}`
	list := "[" + strings.Repeat(memory+",", most/2) + memory + "]"
	for shape, text := range map[string]string{
		"lines":      strings.Repeat(memory+"\n", most+1),
		"two arrays": list + list,
		"a snapshot": `{"items":[` + strings.Repeat(memory+",", most) + memory + "]}",
	} {
		data := []byte(text)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := recall.ReadForeign(data)
		runtime.ReadMemStats(&after)
		testrig.Refused(t, err, refusal.ContentOversize)
		testrig.Equal(t, shape+" cost less than their size", after.TotalAlloc-before.TotalAlloc < uint64(len(data)), true)
	}
	memories, err := recall.ReadForeign([]byte(strings.Repeat(memory+"\n", most)))
	testrig.Must(t, err)
	testrig.Equal(t, "memories at the limit", len(memories), most)
}

func TestEveryShapeOfImportGivesTheOldestFirst(t *testing.T) {
	for _, text := range []string{
		`{"text":"a"}` + "\r\n\r\n" + `{"text":"b"}`,
		`[{"text":"a"}, {"text":"b"}]`,
		`[] [{"text":"a"}] {"text":"b","items":"not a list"}`,
		`{"items":[{"text":"b"},{"text":"a"}]}`,
		`{"items":[]} [{"items":[{"text":"b"},{"text":"a"}]}]`,
	} {
		memories, err := recall.ReadForeign([]byte(text))
		testrig.Must(t, err)
		testrig.Equal(t, text, len(memories) == 2 && memories[0].Text == "a" && memories[1].Text == "b", true)
	}
}
