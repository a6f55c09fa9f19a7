package glob

import (
	"fmt"
	"math"
	"math/big"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func mustParse(t *testing.T, text string) Pattern {
	t.Helper()
	p, err := Parse(text)
	testrig.Must(t, err)
	return p
}

func overlap(p, q Pattern) bool { return new(Budget(math.MaxInt)).Overlap(p, q) }

// sequences returns every way to join 1 to most of the parts.
func sequences(parts []string, between string, most int) []string {
	all, longest := slices.Clone(parts), parts
	for range most - 1 {
		var longer []string
		for _, start := range longest {
			for _, part := range parts {
				longer = append(longer, start+between+part)
			}
		}
		all, longest = append(all, longer...), longer
	}
	return all
}

// matches is the plain reading of a pattern, by the standard library and by trying every split.
func matches(pattern, file []string) bool {
	switch {
	case len(pattern) == 0 || len(file) == 0:
		return len(pattern) == 0 && len(file) == 0
	case len(pattern) == 1 && (pattern[0] == "**" || pattern[0] == ""):
		return true
	case pattern[0] == "**":
		return matches(pattern[1:], file) || matches(pattern, file[1:])
	}
	matched, _ := path.Match(pattern[0], file[0])
	return matched && matches(pattern[1:], file[1:])
}

// agreeWithBruteForce demands of each pair of patterns that they overlap just if one of the files matches both.
func agreeWithBruteForce(t *testing.T, texts, files []string) {
	patterns, matched := make([]Pattern, len(texts)), make([]big.Int, len(texts))
	for i, text := range texts {
		patterns[i] = mustParse(t, text)
		for k, file := range files {
			if matches(strings.Split(text, "/"), strings.Split(file, "/")) {
				matched[i].SetBit(&matched[i], k, 1)
			}
		}
	}
	becomesFolder := func(file, other string) bool {
		return !strings.ContainsAny(file, "*?[") && strings.HasPrefix(other, file+"/")
	}
	var both big.Int
	overlapping := 0
	for i, a := range texts {
		for j, b := range texts {
			want := both.And(&matched[i], &matched[j]).Sign() != 0 || becomesFolder(a, b) || becomesFolder(b, a)
			if overlap(patterns[i], patterns[j]) != want {
				t.Fatalf("%s and %s overlap: want %v", a, b, want)
			}
			if want {
				overlapping++
			}
		}
	}
	t.Logf("%d of %d pairs overlap, over %d files", overlapping, len(texts)*len(texts), len(files))
}

// A shortest witness has no more characters or names than the two patterns have between them, stars aside.
func TestOverlapAgreesWithBruteForce(t *testing.T) {
	t.Run("names", func(t *testing.T) {
		isNoName := func(text string) bool { return text == "." || text == ".." }
		texts := sequences([]string{"a", ".", "*", "?", "[ab]", "[^a]", "[.-0]"}, "", 3)
		files := sequences([]string{"a", "b", ".", "0"}, "", 5)
		texts = slices.DeleteFunc(texts, func(text string) bool { return isNoName(text) || text == "**" })
		agreeWithBruteForce(t, texts, slices.DeleteFunc(files, isNoName))
	})
	t.Run("paths", func(t *testing.T) {
		texts := sequences([]string{"a", "b", "*", "a*", "*b", "**"}, "/", 3)
		for _, text := range slices.Clone(texts) {
			texts = append(texts, text+"/")
		}
		agreeWithBruteForce(t, texts, sequences([]string{"a", "b", "ab"}, "/", 7))
	})
}

func TestOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"**/*.go", "**/*.md", false},
		{"**/*.go", "README.md", false},
		{"**/*.go", "docs/", true},
		{"src/", "src2/a.go", false},
		{"src/*", "src/deep/a.go", false},
		{"new", "new/a.go", true},
		{"*", ".env", true},
		{"?.go", "é.go", true},
		{"[!a-c]", "b", false},
		{"[]x]", "]", true},
		{"a[", "a[", true},
		{`\*.go`, "a.go", false},
		{"app/[id]/*.tsx", Escape("app/[id]/page.tsx"), true},
		{Escape("app/[id]/page.tsx"), "app/i/page.tsx", false},
	} {
		a, b := mustParse(t, c.a), mustParse(t, c.b)
		testrig.Equal(t, c.a+" and "+c.b, [2]bool{overlap(a, b), overlap(b, a)}, [2]bool{c.want, c.want})
	}
}

func TestCovers(t *testing.T) {
	held := []string{"src/", "src/a.go", "src/*.go", "src/[id].ts", "src2/a.go", "**/*.md"}
	for outer, want := range map[string]string{
		"**":            strings.Join(held, " "),
		"src":           "src/ src/a.go src/*.go src/[id].ts",
		"src/a.go":      "src/a.go",
		"src/*.go":      "src/a.go src/*.go",
		`src/\[id\].ts`: "src/[id].ts",
		"README.md":     "",
	} {
		covered := slices.DeleteFunc(slices.Clone(held), func(inner string) bool {
			return !new(Budget(1000)).Covers(mustParse(t, outer), mustParse(t, inner))
		})
		testrig.Equal(t, outer, strings.Join(covered, " "), want)
	}
}

func TestSpelling(t *testing.T) {
	for typed, want := range map[string]string{
		"./src//a.go": "src/a.go", "src/**": "src/", "src/.": "src/", ".": "**", "**/": "**", `a\-b`: "a-b", "{x}": `\{x\}`,
	} {
		testrig.Equal(t, typed, mustParse(t, typed).String(), want)
	}
	for _, bad := range []string{
		"", " ", "/etc", "../a", "*/../a", "[.]", `src\a.go`, "a.go\r", "\xff", "[z-a]", "[[:digit:]]",
		strings.Repeat("a", MaxBytes+1),
	} {
		_, err := Parse(bad)
		testrig.Refused(t, err, refusal.BadPath)
	}
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		"{a,b/c}.{x,y}": "[a.x a.y b/c.x b/c.y]", "a{,{b,c}}": "[a ab ac]",
		"{{name}}/{a": "[{{name}}/{a]", `\{a,b}`: `[\{a,b}]`,
	} {
		got, err := Expand(text)
		testrig.Must(t, err)
		testrig.Equal(t, text, fmt.Sprint(got), want)
	}
	_, err := Expand(strings.Repeat("{a,b}", 200))
	testrig.Refused(t, err, refusal.BadPath)
}

func TestTheWorstPairsTakeFewSteps(t *testing.T) {
	for _, part := range []string{"*a", "**/a*/", "[!b]*"} {
		stem := strings.Repeat(part, (MaxBytes-1)/len(part))
		a, b := mustParse(t, stem+"x"), mustParse(t, stem+"y")
		enough, little := Budget(2*MaxBytes*MaxBytes), Budget(1000)
		testrig.Equal(t, part+" overlaps", enough.Overlap(a, b), false)
		little.Overlap(a, b)
		testrig.Equal(t, part+" spends", [2]bool{enough.Spent(), little.Spent()}, [2]bool{false, true})
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`src/**/[!a-c]?\*{x,y}.go`)
	f.Fuzz(func(t *testing.T, text string) {
		texts, _ := Expand(text)
		for _, text := range texts {
			p, err := Parse(text)
			if !testrig.Accepted(t, err) {
				continue
			}
			again := mustParse(t, p.String())
			testrig.Equal(t, "its spelling", again.String(), p.String())
			testrig.Equal(t, "it overlaps itself", overlap(p, again), true)
		}
	})
}
