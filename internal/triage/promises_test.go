package triage

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/envelope"
	"github.com/saipost/saipost/envelope/sailang"
	"github.com/saipost/saipost/internal/refusal"
	"github.com/saipost/saipost/internal/testrig"
)

func sources(t *testing.T) (files []*ast.File) {
	t.Helper()
	paths, err := filepath.Glob("*.go")
	testrig.Must(t, err)
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			testrig.Must(t, err)
			files = append(files, file)
		}
	}
	testrig.Equal(t, "found the sources", len(files) > 0, true)
	return files
}

// A record or its fields may be a parameter and nothing else: no result, member or variable, and none is built.
func TestNoTypeLeadsFromAFrameToARecord(t *testing.T) {
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncType:
			if node.Results != nil {
				ast.Inspect(node.Results, visit)
			}
			return false
		case *ast.SelectorExpr:
			if name := types.ExprString(node); slices.Contains([]string{"sailang.Record", "sailang.Fields", "sailang.Build"}, name) {
				t.Errorf("%s is used outside a list of parameters", name)
			}
		}
		return true
	}
	for _, file := range sources(t) {
		ast.Inspect(file, visit)
	}
}

func TestAFrameNeitherIsNorNamesItsRecord(t *testing.T) {
	one := record(t, sailang.Fields{Claim: "CRASH", Source: "TEST:unit", Evidence: []envelope.Hash{earlier}})
	two := record(t, sailang.Fields{Claim: "CRASH", Source: "HUMAN:ada", Evidence: []envelope.Hash{one.ID()}})
	results := sift(t, sailang.DefaultProfile(), sailang.Interest{}, one.Bytes(), two.Bytes())
	testrig.Equal(t, "two records, one frame", results[0], results[1])
	text, err := WriteBatch(sailang.DefaultProfile(), []sailang.Record{one, two}, true)
	testrig.Must(t, err)
	testrig.Equal(t, "holds an id", strings.Contains(string(text), one.ID().Hex()), false)
	for _, summary := range [][]byte{[]byte(results[0].Frame), text} {
		_, err := sailang.Parse(summary)
		testrig.Refused(t, err, refusal.BadMarker)
	}
}

// Hooks start the program on every tool call.
func TestNothingRunsAtStartUp(t *testing.T) {
	for _, file := range sources(t) {
		for _, decl := range file.Decls {
			if function, ok := decl.(*ast.FuncDecl); ok && function.Name.Name == "init" {
				t.Error("there is an init function")
			}
			if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.VAR {
				for _, spec := range group.Specs {
					if variable := spec.(*ast.ValueSpec); len(variable.Values) > 0 {
						t.Errorf("%s has an initialiser", variable.Names[0])
					}
				}
			}
		}
	}
}
