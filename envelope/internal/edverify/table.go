package edverify

import (
	"encoding/binary"
	"sync"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"
	fp "github.com/cloudflare/circl/math/fp25519"
)

// scalarBits leaves room for the last carry: a reduced scalar has 253 bits.
const scalarBits = 255

// affine is a point (x, y) as y+x, y-x and 2dxy.
type affine struct{ plus, minus, product fp.Elt }

// table holds j * 2^(window*i) times a point, for each i and for j from 1 to half a window's range.
// Any multiple is then one addition for each window, and no doubling.
type table struct {
	window    int
	multiples []affine
}

// twoD is twice the curve's constant, -121665/121666.
var twoD = sync.OnceValue(func() *field.Element {
	one := new(field.Element).One()
	d := new(field.Element).Mult32(one, 121666)
	return d.Negate(d.Mult32(d.Invert(d), 2*121665))
})

func tableOf(point *edwards25519.Point, window int) *table {
	half, rows := 1<<(window-1), (scalarBits+window-1)/window
	points := make([]edwards25519.Point, rows*half)
	for i := range points {
		switch first := i - i%half; i {
		case 0:
			points[i].Set(point)
		case first:
			points[i].Add(&points[i-1], &points[i-1])
		default:
			points[i].Add(&points[i-1], &points[first])
		}
	}
	// One inversion serves all: before[i] is the product of the earlier Zs.
	before, all := make([]field.Element, len(points)), new(field.Element).One()
	for i := range points {
		_, _, z, _ := points[i].ExtendedCoordinates()
		before[i].Set(all)
		all.Multiply(all, z)
	}
	all.Invert(all)
	t := &table{window, make([]affine, len(points))}
	for i := len(points) - 1; i >= 0; i-- {
		x, y, z, _ := points[i].ExtendedCoordinates()
		inverse, m := before[i].Multiply(&before[i], all), &t.multiples[i]
		all.Multiply(all, z)
		x.Multiply(x, inverse)
		y.Multiply(y, inverse)
		m.plus = fp.Elt(z.Add(y, x).Bytes())
		m.minus = fp.Elt(z.Subtract(y, x).Bytes())
		m.product = fp.Elt(z.Multiply(z.Multiply(x, y), twoD()).Bytes())
	}
	return t
}

// term is a multiple that is to be added, or taken away.
type term struct {
	*affine
	negated bool
	touched byte // only so that sumOf's first reads are not compiled away
}

// appendTerms takes the scalar as an integer, as the standard library does, so a point with a small-order part gives the same sum.
func (t *table) appendTerms(terms []term, scalar *edwards25519.Scalar) []term {
	var digits [36]byte
	copy(digits[:], scalar.Bytes())
	half, carry := 1<<(t.window-1), 0
	for row, bit := 0, 0; row < len(t.multiples); row, bit = row+half, bit+t.window {
		digit := carry + int(binary.LittleEndian.Uint32(digits[bit/8:])>>(bit%8))&(2*half-1)
		carry = (digit + half - 1) >> t.window
		if digit -= carry << t.window; digit != 0 {
			terms = append(terms, term{affine: &t.multiples[row+max(digit, -digit)-1], negated: digit < 0})
		}
	}
	return terms
}

// extended is the point (X/Z, Y/Z), with T = XY/Z.
type extended struct{ x, y, z, t fp.Elt }

func sumOf(terms []term) extended {
	for i := range terms { // the tables outgrow the processor's cache, and so the waits for memory overlap
		q := &terms[i]
		q.touched = q.plus[0] ^ q.product[fp.Size-1]
	}
	p := extended{y: fp.Elt{1}, z: fp.Elt{1}}
	for i := range terms {
		p.add(&terms[i])
	}
	return p
}

// add is the addition of RFC 8032, section 5.1.4, with the second Z being 1. It holds for any two points.
func (p *extended) add(q *term) {
	var a, b, c, d fp.Elt
	plus, minus, e, f, g, h := &q.plus, &q.minus, &a, &c, &d, &b
	if q.negated {
		plus, minus, f, g = minus, plus, g, f
	}
	fp.AddSub(&p.y, &p.x)
	fp.Mul(&c, &p.t, &q.product)
	fp.Mul(&a, &p.x, minus)
	fp.Mul(&b, &p.y, plus)
	fp.Add(&d, &p.z, &p.z)
	fp.AddSub(&d, &c)
	fp.AddSub(&b, &a)
	fp.Mul(&p.z, f, g)
	fp.Mul(&p.x, e, f)
	fp.Mul(&p.y, g, h)
	fp.Mul(&p.t, e, h)
}

func (p extended) encode() [32]byte {
	var inverse fp.Elt
	fp.Inv(&inverse, &p.z)
	fp.Mul(&p.x, &p.x, &inverse)
	fp.Mul(&p.y, &p.y, &inverse)
	fp.Modp(&p.x)
	fp.Modp(&p.y)
	p.y[31] |= p.x[0] << 7
	return p.y
}
