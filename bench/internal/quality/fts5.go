package quality

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"unicode"

	"github.com/saipost/saipost/bench/internal/rig"
)

// byFTS5 has the sqlite3 program rank a group's items by bm25() over Porter stems, for any of a question's words.
func byFTS5(ctx context.Context, g *group) (rankings [][]string, err error) {
	var script strings.Builder
	script.WriteString("CREATE VIRTUAL TABLE items USING fts5(id UNINDEXED, text, tokenize='porter unicode61');\n")
	for _, item := range g.items {
		fmt.Fprintf(&script, "INSERT INTO items VALUES (%s, %s);\n", literal(item.ID), literal(item.Text))
	}
	for n, question := range g.questions {
		const query = "SELECT %d, id FROM items WHERE items MATCH %s ORDER BY bm25(items) LIMIT %d;\n"
		fmt.Fprintf(&script, query, n, literal(anyWord(question.Text)), depth)
	}
	cmd := exec.CommandContext(ctx, "sqlite3", "-batch", "-bail", "-list", "-noheader", "-separator", " ", ":memory:")
	cmd.Stdin = strings.NewReader(script.String())
	out, err := rig.Output(cmd)
	if err != nil {
		return nil, err
	}
	rankings = make([][]string, len(g.questions))
	for row := range strings.Lines(string(out)) {
		var n int
		_, err := fmt.Sscan(row, &n)
		if err != nil || n < 0 || n >= len(rankings) {
			return nil, fmt.Errorf("sqlite3 printed %q", row)
		}
		_, id, _ := strings.Cut(strings.TrimSpace(row), " ")
		rankings[n] = append(rankings[n], id)
	}
	return rankings, nil
}

// literal is in hexadecimal, so that nothing in a text is SQL or a command of the program.
func literal(text string) string { return fmt.Sprintf("CAST(x'%x' AS TEXT)", text) }

func anyWord(question string) string {
	var words []string
	parts := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(question), parts) {
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return `"` + strings.Join(words, `" OR "`) + `"`
}
