package surface

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

const modulePath = "github.com/saipost/saipost/"

type listed struct {
	ImportPath, Dir, Export string
	GoFiles                 []string
}

// module is this one's packages, as the compiler describes them.
type module struct {
	types.Importer
	files    *token.FileSet
	packages map[string]listed
}

func load(t *testing.T) module {
	cmd := exec.CommandContext(t.Context(), "go", "list", "-deps", "-export", "-json=ImportPath,Dir,Export,GoFiles", "./...")
	cmd.Dir, cmd.Stderr = testrig.Repository(""), os.Stderr
	out, err := cmd.Output()
	testrig.Must(t, err)
	m := module{files: token.NewFileSet(), packages: map[string]listed{}}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p listed
		testrig.Must(t, decoder.Decode(&p))
		if m.packages[p.ImportPath] = p; strings.HasPrefix(p.ImportPath, modulePath) {
			_, err := os.ReadDir(p.Dir) // so that go test sees an edit there, and does not answer from its cache
			testrig.Must(t, err)
		}
	}
	m.Importer = importer.ForCompiler(m.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(m.packages[path].Export) })
	return m
}

func isPublic(path string) bool {
	return strings.HasPrefix(path, modulePath) && !strings.Contains(path+"/", "/internal/") && !strings.HasPrefix(path, modulePath+"cmd/")
}

// spell writes a type without the names of its parameters, which no caller depends on.
func spell(t types.Type) string {
	if s, ok := t.(*types.Signature); ok {
		t = types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())
	}
	return types.TypeString(t, (*types.Package).Name)
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var variables []*types.Var
	for v := range tuple.Variables() {
		variables = append(variables, types.NewParam(token.NoPos, nil, "", v.Type()))
	}
	return types.NewTuple(variables...)
}

func (f facts) addGoNames(promised promise) {
	for object := range promised {
		if path := object.Pkg().Path(); isPublic(path) {
			f.addObject("go "+strings.TrimPrefix(path, modulePath)+"."+object.Name(), object)
		}
	}
}

func (f facts) addObject(name string, object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		if f.add("%s const %s", name, spell(object.Type())); object.Val().Kind() == constant.String {
			f.add("%s = %s", name, object.Val().ExactString())
		}
	case *types.TypeName:
		f.addType(name, object.Type())
	default:
		f.add("%s %s", name, spell(object.Type()))
	}
}

func (f facts) addType(name string, t types.Type) {
	if s, ok := t.Underlying().(*types.Struct); ok {
		f.add("%s struct", name)
		f.addFields(name, s)
	} else {
		f.add("%s type %s", name, spell(t.Underlying())) // an interface whole, as one more method breaks its implementers
	}
	ofValue := types.NewMethodSet(t)
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if m := method.Obj(); m.Exported() && ofValue.Lookup(m.Pkg(), m.Name()) == nil {
			f.add("%s.%s *%s", name, m.Name(), spell(m.Type()))
		} else if m.Exported() {
			f.add("%s.%s %s", name, m.Name(), spell(m.Type()))
		}
	}
}

func (f facts) addFields(name string, s *types.Struct) {
	for i := range s.NumFields() {
		field := s.Field(i)
		if field.Exported() {
			f.add("%s.%s %s %s", name, field.Name(), spell(field.Type()), s.Tag(i))
		}
		if inner, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			f.addFields(name, inner)
		}
	}
}

// addOutputs lists what --json prints, by the function of the command line that gives it to front.Show or its like.
func (f facts) addOutputs(t *testing.T, m module, promised promise) {
	printers := []string{"Show", "Answer", "Exact"}
	for path, p := range m.packages {
		if !strings.HasPrefix(path, modulePath+"cmd/internal/cli/") {
			continue
		}
		var files []*ast.File
		for _, name := range p.GoFiles {
			file, err := parser.ParseFile(m.files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
			testrig.Must(t, err)
			files = append(files, file)
		}
		info := types.Info{Instances: map[*ast.Ident]types.Instance{}}
		checked, err := (&types.Config{Importer: m}).Check(path, m.files, files, &info)
		testrig.Must(t, err)
		for _, file := range files {
			for _, declaration := range file.Decls {
				function, ok := declaration.(*ast.FuncDecl)
				for node := range ast.Preorder(declaration) {
					name, _ := node.(*ast.Ident)
					if ok && info.Instances[name].TypeArgs != nil && slices.Contains(printers, name.Name) && !slices.Contains(printers, function.Name.Name) {
						f.addJSON("output "+checked.Name()+"."+function.Name.Name+" ", info.Instances[name].TypeArgs.At(0), promised)
					}
				}
			}
		}
	}
}

// addJSON stops at a type that is promised, since its members are among the Go names.
func (f facts) addJSON(at string, t types.Type, promised promise, within ...*types.Named) {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		path := named.Obj().Pkg().Path()
		known := isPublic(path) && promised[named.Obj()] || !strings.HasPrefix(path, modulePath)
		if known || slices.Contains(within, named) {
			f.add("%s %s", strings.TrimSpace(at), spell(named))
			return
		}
		within = append(within, named)
	}
	switch t := t.Underlying().(type) {
	case *types.Pointer:
		f.addJSON(at, t.Elem(), promised, within...)
	case *types.Slice:
		f.addJSON(at+"[]", t.Elem(), promised, within...)
	case *types.Map:
		f.addJSON(at+".*", t.Elem(), promised, within...)
	case *types.Struct:
		for i := range t.NumFields() {
			name, _, _ := strings.Cut(reflect.StructTag(t.Tag(i)).Get("json"), ",")
			if field := t.Field(i); field.Embedded() && name == "" {
				f.addJSON(at, field.Type(), promised, within...)
			} else if field.Exported() && name != "-" {
				f.addJSON(at+"."+cmp.Or(name, field.Name()), field.Type(), promised, within...)
			}
		}
	default:
		f.add("%s %s", strings.TrimSpace(at), spell(t))
	}
}
