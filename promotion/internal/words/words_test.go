package words_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/saipost/saipost/internal/testrig"
	"github.com/saipost/saipost/promotion/internal/words"
)

func filedUnder(text string) map[string]int {
	times := map[string]int{}
	for _, count := range words.Index(text).Terms {
		times[count.Term] = count.Times
	}
	return times
}

// finds reports whether a text has every word of a query, or of an identifier the whole or every run.
func finds(query, text string) bool {
	filed := filedUnder(text)
	var runs []bool
	for _, term := range words.Ask(query).Terms {
		if term.Role == words.Word && filed[term.Text] == 0 {
			return false
		}
		if term.Role == words.Word || term.Role == words.Run {
			runs = append(runs, filed[term.Text] > 0)
		}
	}
	return len(runs) > 0 && runs[0] || len(runs) > 1 && !slices.Contains(runs[1:], false)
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
		{"Set max-retry-count", "max_retry_count maxRetryCount MAX.RETRY.COUNT maxretrycount retry_count", "max_count"},
		{"POOL_SIZE_LIMIT getUserById", "pool_size poolSize size-limit getUser UserById user_by_id", "pool_limit"},
		{"std::io::Error C:\\Users\\bin sha-256", "io::Error io.error users/bin sha256 SHA_256", "std::Error"},
		{"node v18.17.1, go1.26.0", "18.17.1 v18.17.1 18.17 V18.17 v18 18 1.26 go", "18.1 17.1 18.17.2 17"},
		{"jackson-databind-2.9.10.jar 3.14", "2.9.10 v2.9 databind 3.14", "3 14 3.1"},
		{"ports 1-2, 1,000", "1-2 1_2 1,000", "12 000"},
		{"JWTs, EC2s and CPUs, listPRsByUser", "JWT jwt jwts EC2 cpu cpus PR prs", ""},
		{"a JWT, an SDK, over HTTP", "JWTs jwts SDKs", "https"},
		{"The children went and bought indices", "child go buy buying index", ""},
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

func TestWhatAQueryAsksFor(t *testing.T) {
	for query, want := range map[string]string{
		"Retry retries":              "retri:1",
		"数据库":                        "数据:1 据库:1",
		"库":                          "库:1",
		"?! _ 🙂":                     "",
		"Why doesn't it have a CPU?": "cpu:1",
		"who is it":                  "who:1 is:1 it:1",
		"in the US":                  "us:1",
		"pool_size":                  "=pool_size:0.25 poolsiz:0.75 pool:0.5 size:0.5",
		"read/write":                 "=read/write:0.25 readwrit:0.25 read:1 write:1",
	} {
		var asked []string
		for _, term := range words.Ask(query).Terms {
			asked = append(asked, fmt.Sprint(term.Text, ":", term.Weight))
		}
		testrig.Equal(t, query, strings.Join(asked, " "), want)
	}
}

func TestATermCountsOnceForEachWordThatHasIt(t *testing.T) {
	const text = "Retry the retries of retry_queue, 队列"
	testrig.Equal(t, "length", words.Index(text).Length, 8)
	testrig.Equal(t, "retry", filedUnder(text)["retri"], 3)
	testrig.Equal(t, "retry_queue", filedUnder(text)["=retry_queue"], 1)
}

func TestFoldKeepsAllButCaseAndAccent(t *testing.T) {
	testrig.Equal(t, "folded", words.Fold("Café, STRAẞE: Ёж Йод ＡＢ が retries"), "cafe, strasse: еж йод ab が retries")
}

func FuzzATextIsFoundByItself(f *testing.F) {
	f.Add("a.retry_maxAge 数据库 ข้าว Ёж's \xff\x00" + strings.Repeat("é", 70))
	f.Fuzz(func(t *testing.T, text string) {
		filed := map[string]bool{}
		for _, count := range words.Index(text).Terms {
			term := count.Term
			if term == "" || len(term) > 64 || filed[term] || !utf8.ValidString(term) || strings.ContainsAny(term, "\x00 ") {
				t.Fatalf("bad term %q", term)
			}
			filed[term] = true
		}
		for _, term := range words.Ask(text).Terms {
			testrig.Equal(t, term.Text+" is filed", filed[term.Text], true)
		}
	})
}

func BenchmarkIndexOfAMebibyte(b *testing.B) {
	for _, unit := range []string{"the retries of a queue ", "数据库", "a", "a.", "aB", "a_", "a-", "1.", "1a", "1,", " ", "\u0301", "\u093e", "a\u093e.", "🇩🇪", "🏻"} {
		text := "a." + strings.Repeat(unit, 1<<20/len(unit))
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				words.Index(text)
			}
		})
	}
}
