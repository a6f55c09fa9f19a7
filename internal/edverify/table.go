package edverify

import (
	"encoding/binary"
	"sync"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"
)

// scalarBits leaves room for the last carry: a reduced scalar has 253 bits.
const scalarBits = 255

// affine is a point (x, y) as y+x, y-x and 2dxy.
type affine struct{ plus, minus, product field.Element }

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
		m.plus.Add(y, x)
		m.minus.Subtract(y, x)
		m.product.Multiply(m.product.Multiply(x, y), twoD())
	}
	return t
}

// addMultiple takes the scalar as an integer, as the standard library does, so a point with a small-order part gives the same sum.
func (t *table) addMultiple(sum *extended, scalar *edwards25519.Scalar) {
	var digits [34]byte
	copy(digits[:], scalar.Bytes())
	half, carry := 1<<(t.window-1), 0
	for row, bit := 0, 0; row < len(t.multiples); row, bit = row+half, bit+t.window {
		digit := carry + int(binary.LittleEndian.Uint16(digits[bit/8:])>>(bit%8))&(2*half-1)
		if carry = 0; digit > half {
			digit, carry = digit-2*half, 1
		}
		if digit != 0 {
			sum.add(&t.multiples[row+max(digit, -digit)-1], digit < 0)
		}
	}
}

// extended is the point (X/Z, Y/Z), with T = XY/Z.
type extended struct{ x, y, z, t field.Element }

func identity() (p extended) {
	p.y.One()
	p.z.One()
	return p
}

// add is the addition of RFC 8032, section 5.1.4, with the second Z being 1. It holds for any two points.
func (p *extended) add(q *affine, negated bool) {
	plus, minus := &q.plus, &q.minus
	if negated {
		plus, minus = minus, plus
	}
	var a, b, c, d, e, f, g, h field.Element
	a.Multiply(a.Subtract(&p.y, &p.x), minus)
	b.Multiply(b.Add(&p.y, &p.x), plus)
	c.Multiply(&p.t, &q.product)
	d.Add(&p.z, &p.z)
	e.Subtract(&b, &a)
	h.Add(&b, &a)
	if negated {
		f.Add(&d, &c)
		g.Subtract(&d, &c)
	} else {
		f.Subtract(&d, &c)
		g.Add(&d, &c)
	}
	p.x.Multiply(&e, &f)
	p.y.Multiply(&g, &h)
	p.t.Multiply(&e, &h)
	p.z.Multiply(&f, &g)
}

func (p *extended) encode() [32]byte {
	var inverse, x, y field.Element
	inverse.Invert(&p.z)
	encoded := [32]byte(y.Multiply(&p.y, &inverse).Bytes())
	encoded[31] |= byte(x.Multiply(&p.x, &inverse).IsNegative() << 7)
	return encoded
}
