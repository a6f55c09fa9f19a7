package refusal_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

// TestEveryCodeIsDemandedByATest reads the tests of the whole repository. A test that demands a code
// passes only by provoking it, so with those tests green, every code is exercised.
func TestEveryCodeIsDemandedByATest(t *testing.T) {
	repository, demanded := os.DirFS(testrig.Repository("")), map[string]bool{}
	packages := map[string][]*ast.File{}
	testrig.Must(t, fs.WalkDir(repository, ".", func(name string, _ fs.DirEntry, err error) error {
		dir := path.Dir(name)
		switch {
		case strings.HasSuffix(name, ".txtar") && (path.Base(dir) == "both" || path.Base(dir) == "alone"):
			for _, word := range demandsOfScript(string(testrig.Read(t, testrig.Repository(name)))) {
				demanded[word] = true
			}
		case strings.HasSuffix(name, "_test.go"), strings.HasSuffix(name, ".go") && path.Base(dir) == "storetest":
			packages[dir] = append(packages[dir], parse(t, testrig.Read(t, testrig.Repository(name))))
		}
		return err
	}))
	delete(packages, "internal/refusal") // whose own examples provoke nothing
	for _, files := range packages {
		for _, word := range demandsOfTests(files) {
			demanded[word] = true
		}
	}
	names := goNames(t, repository)
	for _, code := range refusal.Codes() {
		if !demanded[string(code)] && !demanded["refusal."+names[code]] {
			t.Errorf("no test demands %s (refusal.%s); provoke it and give it to testrig.Refused, or delete it", code, names[code])
		}
	}
}

func TestAMentionIsNotADemand(t *testing.T) {
	script := "# stderr IN_A_COMMENT\nexits 1 open\nstderr 'OF_A_SCRIPT: '\n! stderr DENIED_BY_A_SCRIPT\nstderr 'THIS_ONE|THAT_ONE'\n-- file --\nstdout IN_A_FILE\n"
	testrig.Equal(t, "of a script", strings.Join(demandsOfScript(script), " "), "OF_A_SCRIPT")
	source := parse(t, []byte(`package p
		var table, unused = map[string]refusal.Code{"x": refusal.InATable}, 1
		var dead = []row{{refusal.InADeadTable}}
		func TestA(t *testing.T) { // refusal.InAComment
			testrig.Refused(t, f(refusal.MadeUp.New("MADE_UP")), refusal.Asserted)
			refuses(table, "AS_TEXT")
			if errors.Is(err, refusal.Tolerated) || slices.Contains([]refusal.Code{refusal.AmongOthers}, code) { t.Fatal("IN_A_FAILURE") }
		}
		func vectors() { testrig.Vector(t, "x") }
		func TestB(t *testing.T) { testrig.Refused(t, vectors(), refusal.OfAVector) }`))
	testrig.Equal(t, "of Go", strings.Join(slices.Sorted(slices.Values(demandsOfTests([]*ast.File{source}))), " "), "AS_TEXT refusal.Asserted refusal.InATable")
}

func parse(t *testing.T, source []byte) *ast.File {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	testrig.Must(t, err)
	return file
}

var (
	codeWord     = regexp.MustCompile(`\b[A-Z][A-Z0-9_]{3,}\b`)
	outputCheck  = regexp.MustCompile(`(?m)^(\[\w+\] )?std(out|err) [^|\n]*$`)
	demandsNone  = regexp.MustCompile(`^(errors|strings|bytes|slices|fmt)\.|^append$|\.(Fatal|Error|Log|Skip)f?$|\.(Run|Add|Setenv)$`)
	makesRefusal = regexp.MustCompile(`\.New$`)
)

// demandsOfScript returns the words in capitals that a script requires of some output.
func demandsOfScript(script string) []string {
	commands, _, _ := strings.Cut(script, "\n-- ")
	return codeWord.FindAllString(strings.Join(outputCheck.FindAllString(commands, -1), "\n"), -1)
}

// demandsOfTests returns the demands of one package's tests, and of all that they use. A test that
// needs the vectors of other implementations is left out, since it is skipped where they are absent.
func demandsOfTests(files []*ast.File) (words []string) {
	declared := map[string][]ast.Node{}
	for _, file := range files {
		for _, declaration := range file.Decls {
			switch d := declaration.(type) {
			case *ast.FuncDecl:
				name := d.Name.Name
				if d.Recv != nil {
					name = "." + name
				}
				declared[name] = append(declared[name], d)
			case *ast.GenDecl:
				for _, spec := range d.Specs {
					if value, ok := spec.(*ast.ValueSpec); ok {
						declared[value.Names[0].Name] = append(declared[value.Names[0].Name], value)
					}
				}
			}
		}
	}
	running := map[string]bool{}
	for name := range declared {
		if strings.HasPrefix(name, "Test") || name == "Run" { // Run is a suite's, which tests elsewhere call
			used := map[string]bool{}
			if use(name, declared, used); !used["testrig.Vector"] {
				maps.Copy(running, used)
			}
		}
	}
	for name := range running {
		for _, node := range declared[name] {
			words = append(words, demandsIn(node)...)
		}
	}
	return words
}

// use adds a name to used, with every name that its declaration leads to.
func use(name string, declared map[string][]ast.Node, used map[string]bool) {
	if used[name] {
		return
	}
	used[name] = true
	for _, node := range declared[name] {
		for n := range ast.Preorder(node) {
			switch n := n.(type) {
			case *ast.Ident:
				use(n.Name, declared, used)
			case *ast.SelectorExpr:
				used[types.ExprString(n)] = true
				use("."+n.Sel.Name, declared, used)
			}
		}
	}
}

// demandsIn returns the codes that are given as what is wanted: to a helper, or in a row of a table.
// A code that a test makes itself, tolerates, or lists among several is not demanded.
func demandsIn(node ast.Node) (words []string) {
	var wanted []ast.Expr
	for n := range ast.Preorder(node) {
		switch n := n.(type) {
		case *ast.CallExpr:
			if f := types.ExprString(n.Fun); !demandsNone.MatchString(f) && !makesRefusal.MatchString(f) {
				wanted = append(wanted, n.Args...)
			}
		case *ast.KeyValueExpr:
			wanted = append(wanted, n.Key, n.Value)
		case *ast.CompositeLit:
			if _, list := n.Type.(*ast.ArrayType); !list {
				wanted = append(wanted, n.Elts...)
			}
		}
	}
	for _, expr := range wanted {
		if literal, ok := expr.(*ast.BasicLit); ok {
			words = append(words, codeWord.FindAllString(literal.Value, -1)...)
		} else if name, ok := expr.(*ast.SelectorExpr); ok && types.ExprString(name.X) == "refusal" {
			words = append(words, types.ExprString(name))
		}
	}
	return words
}

// goNames returns the name of each code's variable.
func goNames(t *testing.T, repository fs.FS) map[refusal.Code]string {
	names := map[refusal.Code]string{}
	files, err := fs.Glob(repository, "internal/refusal/*.go")
	testrig.Must(t, err)
	for _, file := range files {
		for _, match := range regexp.MustCompile(`(\w+) += \w+\(("[A-Z0-9_]+")`).FindAllSubmatch(testrig.Read(t, testrig.Repository(file)), -1) {
			code, _ := strconv.Unquote(string(match[2]))
			names[refusal.Code(code)] = string(match[1])
		}
	}
	return names
}
