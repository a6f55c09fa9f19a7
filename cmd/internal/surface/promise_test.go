package surface

import (
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/saipost/saipost/internal/testrig"
)

const clientPath = modulePath + "postoffice/client"

// companions are what else a caller of the client needs: the names that its comments send one to, and untyped values of its fields.
var companions = map[string][]string{
	"envelope":           {"MaxPayload"},
	"envelope/roster":    {"MainSpace"},
	"legacy":             {"Build", "Fields", "Packet", "Topic"},
	"promotion":          {"Draft"},
	"promotion/document": {"Everything"},
	"promotion/ledger":   {"CheckReceipt", "ReadLines", "Verify"},
	"promotion/recall":   {"Episodic", "Semantic"},
}

// promise is the Go names that programs may rely on: the client, the types that
// it takes and gives, and the constants and constructors of those types.
type promise map[types.Object]bool

func promiseOf(t *testing.T, m module) promise {
	p := promise{}
	for _, object := range exportedBy(t, m, clientPath) {
		p.reach(object.Type())
		p[object] = true
		for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
			if method.Obj().Exported() {
				p.reach(method.Type())
			}
		}
	}
	for path, names := range companions {
		for _, object := range exportedBy(t, m, modulePath+path) {
			if slices.Contains(names, object.Name()) {
				p.reach(object.Type())
				p[object] = true
			}
		}
	}
	for path := range m.packages {
		if !isPublic(path) {
			continue
		}
		for _, object := range exportedBy(t, m, path) {
			if p.makesAValue(object) {
				p[object] = true
			}
		}
	}
	return p
}

func exportedBy(t *testing.T, m module, path string) (objects []types.Object) {
	pkg, err := m.Import(path)
	testrig.Must(t, err)
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			objects = append(objects, object)
		}
	}
	return objects
}

// reach adds every type of this module that a caller meets in t.
func (p promise) reach(t types.Type) {
	switch t := t.(type) {
	case *types.Alias:
		p.reachNamed(t.Obj(), t)
	case *types.Named:
		for argument := range t.TypeArgs().Types() {
			p.reach(argument)
		}
		p.reachNamed(t.Obj(), t.Origin())
	case *types.Map:
		p.reach(t.Key())
		p.reach(t.Elem())
	case interface{ Elem() types.Type }:
		p.reach(t.Elem())
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			p.reach(v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			if field.Exported() {
				p.reach(field.Type())
			} else if field.Embedded() {
				p.reach(field.Type().Underlying())
			}
		}
	}
}

func (p promise) reachNamed(name *types.TypeName, t types.Type) {
	if p[name] || name.Pkg() == nil || !strings.HasPrefix(name.Pkg().Path(), modulePath) {
		return
	}
	p[name] = true
	p.reach(t.Underlying())
}

// makesAValue reports a constant of a promised type, another name for such a type, or a function that returns one.
func (p promise) makesAValue(object types.Object) bool {
	switch object := object.(type) {
	case *types.Const, *types.TypeName:
		return p.has(object.Type())
	case *types.Func:
		results := slices.Collect(object.Signature().Results().Variables())
		return slices.ContainsFunc(results, func(result *types.Var) bool { return p.has(result.Type()) })
	}
	return false
}

func (p promise) has(t types.Type) bool {
	if list, ok := t.(*types.Slice); ok {
		t = list.Elem()
	}
	named, ok := types.Unalias(t).(*types.Named)
	return ok && p[named.Obj()]
}

// checkNameable fails for a type of the client that another module could not spell.
func (p promise) checkNameable(t *testing.T) {
	aliased := map[types.Object]bool{}
	for object := range p {
		if named, ok := types.Unalias(object.Type()).(*types.Named); ok && named.Obj() != object && isPublic(object.Pkg().Path()) {
			aliased[named.Obj()] = true
		}
	}
	for object := range p {
		if !aliased[object] && (!isPublic(object.Pkg().Path()) || !object.Exported()) {
			t.Errorf("the client uses %s.%s, which no other module can name", object.Pkg().Path(), object.Name())
		}
	}
}
