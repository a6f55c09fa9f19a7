package cli_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

// shedsTheSeat finds words that say how to stop being a seat, or that doing so makes one the operator.
var shedsTheSeat = regexp.MustCompile(`(?i)(unset|clear|remove|without|env -u) \W?SAIPOST_SEAT|SAIPOST_SEAT=(\s|""|'')|` +
	`(leave out|leaving out|without|drop|omit|with no) \W?--as\b|leave \W?--as\W? out|default: the operator`)

// TestNoTextSaysHowToBecomeTheOperator reads every string and page in the source, so that it
// covers the catalogue, each hint that replaces one of its, the help, advice and the MCP tools.
func TestNoTextSaysHowToBecomeTheOperator(t *testing.T) {
	texts := 0
	judge := func(where, text string) {
		texts++
		if found := shedsTheSeat.FindString(text); found != "" {
			t.Errorf("%s says %q; say whom to ask", where, found)
		}
	}
	err := filepath.WalkDir(testrig.Repository("."), func(path string, _ fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case strings.HasSuffix(path, ".html"):
			judge(path, string(testrig.Read(t, path)))
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			testrig.Must(t, err)
			for node := range ast.Preorder(file) {
				if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
					judge(path, literal.Value)
				}
			}
		}
		return nil
	})
	testrig.Must(t, err)
	testrig.Equal(t, "the source was read", texts > len(refusal.Codes()), true)
}

// TestTheCatalogueHandsASeatOnlyItsOwnCommands fails for a hint that names a new command, until that is
// either listed here as one that a seat may run, or in the package refusal as the operator's.
func TestTheCatalogueHandsASeatOnlyItsOwnCommands(t *testing.T) {
	command := regexp.MustCompile("`saipost ([^`]+)`")
	seatsOwn := regexp.MustCompile(`^(job|list|init|send|scan|open|wait|keep|dismiss|reply|thread|status|outbox|interest|promote|` +
		`recall|remember|memory|record|legacy|ledger|decision|pin|serve|deliver|audit|trace|sweep( --dry-run)?$|space list|` +
		`doc (get|list|log|add|write|patch|show|render|resolve|conflicts|pending|approve|reject|drift)|` +
		`seat (list|card|rotate|keygen|keys|custody|set))`)
	for _, code := range refusal.Codes() {
		for _, found := range command.FindAllStringSubmatch(code.New("").ForSeat().Hint, -1) {
			if !seatsOwn.MatchString(found[1]) {
				t.Errorf("%s hands a seat %s", code, found[0])
			}
		}
	}
}
