package words_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion/internal/words"
)

func finds(query, text string) bool {
	filed, asked := words.Index(text), words.Query(query)
	return len(asked) > 0 && !slices.ContainsFunc(asked, func(term string) bool { return !slices.Contains(filed, term) })
}

func TestWhatATextIsFoundBy(t *testing.T) {
	long := strings.Repeat("я", 100)
	for _, c := range []struct{ text, hits, misses string }{
		{"Le café", "cafe CAFÉ cafe\u0301", "caf"},
		{"cafe\u0301 l’école Łódź", "café ecole l'ecole lodz", ""},
		{"Straße ΟΔΌΣ İzmir", "STRASSE οδος izmir", ""},
		{"Ёлка, новый узел и очередь", "елка очереди новая", "очерк"},
		{"The user's retries", "retry users user's", "s"},
		{"我们使用数据库保存消息", "数据库 消息 库 保存", "数学 息消"},
		{"用Redis做缓存。", "redis 缓存", ""},
		{"サーバーを再起動する", "サーバー ｻｰﾊﾞｰ 起動", "サーハー"},
		{"ฉันชอบกินข้าว", "ข้าว กิน", "ขาว"},
		{"서울에서 हिन्दी", "서울 हिन्दी", "हद"},
		{"self.retry_queue.push(x)", "retry_queue retry queue self.retry_queue", "queue_retry"},
		{"retry the queue", "retries", "retry_queue retryQueue"},
		{"retryQueue parseHTTPReply URLs", "retryqueue retryQueue retry queue http reply urls", "ls"},
		{"src/pkg/file.go:12 a.foo.bar", "pkg/file.go file.go file pkg foo.bar bar", "file.rs"},
		{"_stress_ on 10.0.0.1, re\u00adtry", "stress 10.0.0.1 retry", "10"},
		{long + "а", long + "а", long + "б"},
	} {
		for query := range strings.FieldsSeq(c.hits) {
			testrig.Equal(t, query+" finds "+c.text, finds(query, c.text), true)
		}
		for query := range strings.FieldsSeq(c.misses) {
			testrig.Equal(t, query+" finds "+c.text, finds(query, c.text), false)
		}
	}
}

func TestAQueryAsksForWholeWordsOnce(t *testing.T) {
	for query, want := range map[string]string{
		"retry_queue": "retry_queue", "Retry retries": "retri", "数据库": "数据 据库", "库": "库", "?! _ 🙂": "",
	} {
		testrig.Equal(t, query, strings.Join(words.Query(query), " "), want)
	}
}

func TestFoldKeepsAllButCaseAndAccent(t *testing.T) {
	testrig.Equal(t, "folded", words.Fold("Café, STRAẞE: Ёж Йод ＡＢ が retries"), "cafe, strasse: еж йод ab が retries")
}

func FuzzATextIsFoundByItself(f *testing.F) {
	f.Add("a.retry_maxAge 数据库 ข้าว Ёж's \xff\x00" + strings.Repeat("é", 70))
	f.Fuzz(func(t *testing.T, text string) {
		filed := map[string]bool{}
		for _, term := range words.Index(text) {
			if term == "" || len(term) > 64 || filed[term] || !utf8.ValidString(term) || strings.ContainsAny(term, "\x00 ") {
				t.Fatalf("bad term %q", term)
			}
			filed[term] = true
		}
		for _, term := range words.Query(text) {
			testrig.Equal(t, term+" is filed", filed[term], true)
		}
	})
}

func BenchmarkIndexOfAMebibyte(b *testing.B) {
	for _, unit := range []string{"the retries of a queue ", "数据库", "a", "a.", "aB", "a_", "1,", " ", "\u0301", "\u093e", "a\u093e.", "🇩🇪", "🏻"} {
		text := "a." + strings.Repeat(unit, 1<<20/len(unit))
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				words.Index(text)
			}
		})
	}
}
