package markdown

import "strings"

var delimiterRow = lazy(`^\s*\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)*\|?\s*$`)

func startsTable(header, next string) bool {
	return strings.Contains(header, "|") && strings.Contains(next, "|") && delimiterRow().MatchString(next)
}

// cells splits a row at each bar that has no backslash before it.
func cells(row string) []string {
	const escaped = "\x00" // which no file has
	row = strings.ReplaceAll(strings.TrimSpace(row), `\|`, escaped)
	all := strings.Split(strings.TrimSuffix(strings.TrimPrefix(row, "|"), "|"), "|")
	for i, cell := range all {
		all[i] = strings.ReplaceAll(strings.TrimSpace(cell), escaped, "|")
	}
	return all
}

// rows makes each row a bullet, in which every cell follows the name of its column.
func (f *file) rows(header line, rows []line) (bullets []block) {
	columns, named := cells(header.text), map[int]bool{}
	for _, row := range rows {
		var parts []string
		for i, cell := range cells(row.text) {
			if cell == "" {
				continue
			}
			if i < len(columns) && columns[i] != "" {
				cell, named[i] = columns[i]+": "+cell, true
			}
			if !f.spend(len(cell)) {
				return nil
			}
			parts = append(parts, cell)
		}
		blocks := joined(prose, []line{{strings.Join(parts, "; "), row.number}, {"", header.number}})
		bullets = append(bullets, holding(bullet, blocks)...)
	}
	for i, name := range columns {
		if name != "" && !named[i] {
			f.omit(lines{header.number, header.number}, EmptyColumn)
			break
		}
	}
	return bullets
}
