package glob

// Budget is how many steps comparisons may still take. A pair takes at most about the product of its lengths.
type Budget int

// Spent reports whether the steps have run out. What was answered since then means nothing.
func (b *Budget) Spent() bool { return *b < 0 }

func (b *Budget) pay(steps int) bool {
	*b -= Budget(steps)
	return !b.Spent()
}

// Overlap reports whether some file matches both patterns. A file also overlaps what starts in a folder of its name,
// as a name that does not exist yet may become either.
func (b *Budget) Overlap(p, q Pattern) bool {
	if !b.pay(1 + min(p.fixed, q.fixed)/8) {
		return false
	}
	for i := range min(p.fixed, q.fixed) {
		if p.names[i].text != q.names[i].text {
			return false
		}
	}
	return p.isFile() && q.startsWith(p) || q.isFile() && p.startsWith(q) || b.namesOverlap(p.names, q.names)
}

// Covers reports whether inner is outer itself, is a file that outer matches, or starts in the folder that outer names.
func (b *Budget) Covers(outer, inner Pattern) bool {
	switch {
	case !b.pay(1 + outer.fixed/8):
		return false
	case outer.isFile() || outer.isFolder():
		return inner.startsWith(outer) || Unescape(inner.text) == Unescape(outer.text)
	case inner.isFile():
		return b.namesOverlap(outer.names, inner.names)
	}
	return Unescape(inner.text) == Unescape(outer.text)
}

// namesOverlap walks both patterns at once. A cell says that some path can use up p[:i] and q[:j].
func (b *Budget) namesOverlap(p, q []name) bool {
	if !b.pay((len(p) + 1) * (len(q) + 1)) {
		return false
	}
	width := len(q) + 1
	reached := make([]bool, (len(p)+1)*width)
	reached[0] = true
	for cell := range reached {
		i, j := cell/width, cell%width
		if !reached[cell] {
			continue
		}
		bothGoOn := i < len(p) && j < len(q)
		deep := i < len(p) && p[i].isDeep || j < len(q) && q[j].isDeep
		if deep && i < len(p) {
			reached[cell+width] = true
		}
		if deep && j < len(q) {
			reached[cell+1] = true
		}
		if !deep && bothGoOn && b.nameOverlaps(p[i], q[j]) {
			reached[cell+width+1] = true
		}
	}
	return reached[len(reached)-1]
}

// nameOverlaps also lets a glob such as [id].tsx stand for the plain name that is spelt like it.
func (b *Budget) nameOverlaps(p, q name) bool {
	if p.text == q.text || p.isPlain && q.isPlain {
		return p.text == q.text
	}
	return b.pay((len(p.text)+1)*(len(q.text)+1)) && tokensOverlap(p.tokens, q.tokens)
}

// spelt is a set of what a name can be so far. Only aName is one that a file can have.
type spelt uint8

const (
	nothing spelt = 1 << iota
	oneDot
	twoDots
	aName
)

// then adds a character that is in both sets.
func (s spelt) then(a, b set) (next spelt) {
	for both := range a.within(b) {
		if both != (span{'.', '.'}) {
			return aName
		}
		next = s<<1&(oneDot|twoDots|aName) | s&aName
	}
	return next
}

// tokensOverlap is namesOverlap for the characters of one name.
func tokensOverlap(p, q []token) bool {
	width := len(q) + 1
	reached := make([]spelt, (len(p)+1)*width)
	reached[0] = nothing
	for cell := range reached {
		i, j, sofar := cell/width, cell%width, reached[cell]
		if sofar == 0 {
			continue
		}
		starInP, starInQ := i < len(p) && p[i].isStar, j < len(q) && q[j].isStar
		switch {
		case starInP && starInQ:
			reached[cell+width] |= aName
			reached[cell+1] |= aName
		case starInP:
			reached[cell+width] |= sofar
			if j < len(q) {
				reached[cell+1] |= sofar.then(q[j].set, anyCharacter)
			}
		case starInQ:
			reached[cell+1] |= sofar
			if i < len(p) {
				reached[cell+width] |= sofar.then(p[i].set, anyCharacter)
			}
		case i < len(p) && j < len(q):
			reached[cell+width+1] |= sofar.then(p[i].set, q[j].set)
		}
	}
	return reached[len(reached)-1]&aName != 0
}
